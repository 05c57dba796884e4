"""Training as it happens: the queue, and each model's loss and accuracy."""

from robustlab.report.charts.training_curves import History, training_curves
from robustlab.report.themes import model_style

from ...charts.view import ChartView
from ...state import AppState
from ...theme import GAP
from ...widgets.controls import icon_button
from ...widgets.frames import Card, EmptyState, Page, Throttle
from ...widgets.layout import STRETCH, add, clear, column, row
from ...widgets.text import ElidedLabel, Label
from ...worker import Job

_MOST_LISTED = 4


class Activity(Page):
    """While nothing trains, it shows how the current run was trained."""

    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self._state = state
        self._listed: list[Job] = []
        self._entries = column(gap=0)
        self.queue = Card("Queue", self._entries)
        self.accuracy, self.loss = ChartView(), ChartView(legend=False)
        self._empty = EmptyState("Loss and accuracy appear here as the models learn.")
        self.subject = ElidedLabel(role="muted")
        self.curves = Card("", self.subject)
        add(self.curves.body, self.accuracy, self.loss, self._empty, grow=(1, 1, 1))
        add(self.body, self.queue, self.curves, grow=self.curves)
        self.setFixedWidth(52 * GAP)
        state.trainer.curves_changed.connect(Throttle(self, 500, self.invalidate).ask)
        state.keras.jobs_changed.connect(self.invalidate)
        state.runs.changed.connect(self.invalidate)

    def refresh(self) -> None:
        self._show_queue([job for job in self._state.keras.jobs if job.title])
        trainer, run = self._state.trainer, self._state.runs.current
        study, points, title = trainer.study, trainer.curves, "Training now"
        if run and not trainer.is_busy:
            study, title = run.study, f"Current run: {run.title}"
            points = {model.name: list(model.record.history) for model in reversed(run.models)}
        histories = [
            History(recipe.name, model_style(place), points[recipe.name])
            for place, recipe in enumerate(study.models if study else ())
            if points.get(recipe.name)
        ]
        self.subject.setText(title if histories else "")
        if histories:
            self.accuracy.set_chart(training_curves(histories, "accuracy"))
            self.loss.set_chart(training_curves(histories, "loss"))
        self._empty.setVisible(not histories)
        self.loss.setVisible(bool(histories))
        self.accuracy.setVisible(bool(histories))

    def _show_queue(self, jobs: list[Job]) -> None:
        self.queue.setVisible(bool(jobs))
        if jobs == self._listed:
            return
        self._listed = jobs
        clear(self._entries)
        for place, job in enumerate(jobs[:_MOST_LISTED]):
            title = ElidedLabel(job.title)
            status = Label("waiting", "caption") if place else Label("running", "badge")
            cancel = icon_button("close", f"Cancel: {job.title}", job.cancel)
            self._entries.addLayout(
                row(title, column(STRETCH, status, STRETCH), cancel, grow=title)
            )
        if len(jobs) > _MOST_LISTED:
            self._entries.addWidget(Label(f"and {len(jobs) - _MOST_LISTED} more", "muted"))
