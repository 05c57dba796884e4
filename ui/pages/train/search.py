"""The search for a learning rate, a batch size and a number of epochs."""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from robustlab.analysis.wording import counted
from robustlab.corruptions import Condition
from robustlab.errors import RobustLabError
from robustlab.models.training.history import Schedule
from robustlab.report.charts.trials import TRIAL_HEADER, trial_cells, trial_chart

from ...charts.view import ChartView
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import Choice, button
from ...widgets.frames import Card, EmptyState, Page
from ...widgets.layout import STRETCH, column, form, panel, row
from ...widgets.text import ElidedLabel, Label, tooltip
from ...widgets.text_table import TextTable

_GRIDS = {"learning_rates": "Learning rates", "batch_sizes": "Batch sizes", "epochs": "Epochs"}
_ABOUT = (
    "Varies one setting at a time and keeps the best. It judges on validation images, never on "
    "the test set, and drops hopeless trials early."
)


class SearchTab(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self._state, self._draft, self._searcher = state, state.draft, state.searcher
        self.model = Choice[str]("Model")
        self.model.chosen.connect(partial(self._edit, "model"))
        self.condition = Choice[Condition]("Judged under")
        self.condition.setToolTip(tooltip("Any of the study's tests, on validation images."))
        self.condition.chosen.connect(partial(self._edit, "condition"))
        self.grids = {name: QLineEdit() for name in _GRIDS}
        for name, field in self.grids.items():
            field.editingFinished.connect(partial(self._read_grid, name))
        self._fields = panel(
            form(
                ("Model", self.model),
                ("Judged under", self.condition),
                *((_GRIDS[name], field) for name, field in self.grids.items()),
            )
        )
        self.start = button("Search", self._start_or_stop)
        about = Label(_ABOUT, "muted", wrap=True)
        settings = Card("", about, self._fields, row(STRETCH, self.start))
        self.table = TextTable("Trials", TRIAL_HEADER, wide=range(len(TRIAL_HEADER)))
        self.chart = ChartView()
        self._empty = EmptyState("Each trial's accuracy appears here.")
        self.winner = ElidedLabel(role="heading")
        self.apply = button("Use for training", self._apply, role="primary")
        trials = Card("", row(self.winner, self.apply, grow=self.winner), self.table)
        plot = Card("", self.chart, self._empty)
        left = panel(column(settings, plot, gap=CARD_GAP, grow=plot))
        left.setFixedWidth(56 * GAP)
        self.body.addLayout(row(left, trials, gap=CARD_GAP, grow=trials))
        state.draft.study_changed.connect(self._on_draft_changed)
        state.draft.data_changed.connect(self._on_draft_changed)
        state.searcher.changed.connect(self.invalidate)
        self._on_draft_changed()

    def refresh(self) -> None:
        searcher = self._searcher
        search, trials = searcher.search, searcher.trials
        best = search.best if search else None
        is_done = search and search.is_complete and search.study.search == self._draft.study.search
        idle_text = "Resume" if trials and not is_done else "Search"
        self.start.setText("Stop" if searcher.is_busy else idle_text)
        can_start = self._draft.dataset is not None and not self._draft.is_loading
        self.start.setEnabled(searcher.is_busy or can_start)
        self._fields.setEnabled(not searcher.is_busy)
        self.table.show_rows(trial_cells(trial, best) for trial in trials)
        if best:
            self.table.set_place(best.number - 1)
        if searcher.is_busy:
            self.table.scrollToBottom()
        verdict = "Best" if is_done else "Best so far"
        self.winner.setText(f"{verdict}: {_spelt(best.schedule)}" if best else "Trials")
        self.apply.setEnabled(best is not None)
        self.chart.setVisible(bool(trials))
        self._empty.setVisible(not trials)
        if trials:
            self.chart.set_chart(trial_chart(trials, best))

    def _on_draft_changed(self) -> None:
        study = self._draft.study
        grid = study.search
        self.model.set_options((recipe.name, recipe.name) for recipe in study.models)
        self.model.set_value(grid.model or study.models[0].name)
        conditions = dict.fromkeys((grid.condition, *study.tests))
        self.condition.set_options((str(condition), condition) for condition in conditions)
        self.condition.set_value(grid.condition)
        for name, field in self.grids.items():
            field.setText(", ".join(f"{value:g}" for value in getattr(grid, name)))
        self._searcher.look_up()
        self.invalidate()

    def _read_grid(self, name: str) -> None:
        if self.grids[name].isModified():
            self._edit(name, self.grids[name].text().replace(",", " ").replace(";", " ").split())

    def _edit(self, name: str, value: object) -> None:
        try:
            self._draft.edit(search={name: value})
        except RobustLabError as error:
            self._state.messages.error(error)
            self._on_draft_changed()

    def _start_or_stop(self) -> None:
        if self._searcher.is_busy:
            self._searcher.stop()
        else:
            self._state.messages.clear()
            self._searcher.start()

    def _apply(self) -> None:
        search = self._searcher.search
        if search and search.best:
            self._draft.edit(training=search.applied_to(self._draft.study).training)
            self._state.messages.info(f"The next study trains with {_spelt(search.best.schedule)}.")


def _spelt(schedule: Schedule) -> str:
    epochs = counted(schedule.epochs, "epoch")
    return f"rate {schedule.learning_rate:g}, batch {schedule.batch_size}, {epochs}"
