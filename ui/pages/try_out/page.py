"""The Try page: one image of the user's, and every model's prediction as it changes."""

from functools import partial

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent, QShortcut

from robustlab.analysis import Results
from robustlab.analysis.single_image import ImagePrediction, ModelCache, rotated_and_noisy
from robustlab.images import Image
from robustlab.report.charts.labelling import style_of
from robustlab.report.charts.previews import probability_bars

from ...charts.cards import ModelCard
from ...overrides import guarded
from ...state import AppState, Message
from ...theme import CARD_GAP, GAP
from ...widgets.card_grid import FULL_WIDTH, CardGrid
from ...widgets.layout import column, panel, row
from ...widgets.message import InlineMessage
from ...widgets.pictures import Picture
from ...widgets.result_pages import GUTTER, ResultsPage, scrolled_in_gutter
from ...widgets.text import Label, elided, tooltip
from ...worker import Job, Outcome
from .image_input import TryInput, holds_image


class PredictionCard(ModelCard):
    def __init__(self) -> None:
        super().__init__(None)
        self.setMinimumHeight(22 * GAP)
        self.prediction: ImagePrediction | None = None
        self.denoised = Picture(4 * GAP, "After denoising")
        self.denoised.setToolTip(tooltip("What this model sees, after its denoiser."))
        self.view.header.insertWidget(2, self.denoised)
        self.figure.setProperty("role", "title")
        self.detail.setProperty("role", "muted")
        self.figure.setMinimumHeight(self.denoised.height())
        self.problem = Label(role="muted", wrap=True)
        self.body.addWidget(self.problem)

    def show_prediction(
        self, results: Results, model: str, prediction: ImagePrediction | None
    ) -> None:
        self.prediction, style = prediction, style_of(results, model)
        probabilities = prediction.probabilities if prediction else None
        classes = (prediction.classes if prediction else ()) or results.classes
        bars = probability_bars(model, style, classes, probabilities)
        said = elided(prediction.label if prediction else "", self.font(), 11 * GAP)
        self.show_model(model, style, bars, said, prediction.confidence if prediction else "")
        self.denoised.show_image(prediction.denoised if prediction else None)
        self.denoised.setVisible(self.denoised.image is not None)
        self.problem.setText(prediction.problem if prediction else "")
        self.problem.setVisible(bool(self.problem.text()))


@guarded
class TryPage(ResultsPage):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, "Try", by_subset=False)
        self._models = ModelCache()
        self._job: Job | None = None
        self._has_predictions = False
        self.input = TryInput(state)
        self.waiting = InlineMessage(closable=False)
        self.predictions = CardGrid(PredictionCard, FULL_WIDTH)
        notice = row(self.waiting, margin=(0, 0, GUTTER, 0))
        right = column(scrolled_in_gutter(column(self.predictions)), notice)
        self.set_content(panel(row(self.input, right, gap=CARD_GAP, grow=right)))
        self.setAcceptDrops(True)
        QShortcut(QKeySequence.StandardKey.Paste, self, self.input.paste_image)
        self.input.changed.connect(self._prepare)
        self.input.canvas.replaced.connect(self._forget_predictions)
        self.comparison.image_offered.connect(self.input.canvas.show_image)
        state.keras.jobs_changed.connect(self._explain_wait)
        state.runs.switched.connect(self.input.canvas.clear)

    def draw(self, results: Results) -> None:
        self.input.set_spec(results.run.dataset.spec)
        self._show_predictions(results, {})
        self._prepare()

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = min(max(self.height() - 38 * GAP, 40 * GAP), self.width() // 3 + 2 * GAP)
        self.input.setFixedWidth(max(width, self.input.minimumSizeHint().width()))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if holds_image(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if self.input.take(event.mimeData()):
            event.acceptProposedAction()

    def _forget_predictions(self) -> None:
        for worker in (self.state.previews, self.state.keras):
            worker.cancel(self)
        if results := self.results:
            self._show_predictions(results, {})

    def _prepare(self) -> None:
        results, image = self.results, self.input.canvas.image
        if results is None or image is None:
            self._forget_predictions()
            self.input.seen.show_image(None)
            return
        angle, sigma = self.input.rotation.value(), self.input.noise.value()
        self.state.previews.submit(
            lambda _: rotated_and_noisy(image, results.run, angle, sigma),
            partial(self._predict, results),
            key=self,
            live=True,
        )

    def _predict(self, results: Results, seen: Image) -> None:
        if results is not self.results:
            return
        self.input.seen.show_image(seen)
        self._job = self.state.keras.submit(
            partial(self._models.predict, results, seen),
            partial(self._show_predictions, results),
            on_end=self._predict_again_if_dropped,
            key=self,
            live=True,
        )
        self._explain_wait()

    def _predict_again_if_dropped(self) -> None:
        # Cancelling all training empties the queue in which the latest image was waiting.
        if self._job and self._job.outcome is Outcome.CANCELLED:
            self._job = None
            self._prepare()

    def _show_predictions(self, results: Results, predictions: dict[str, ImagePrediction]) -> None:
        if results is self.results:
            self._has_predictions = bool(predictions)
            self.predictions.least_width = 40 * GAP if len(results.models) > 2 else FULL_WIDTH
            cards = self.predictions.hold(len(results.models))
            for card, model in zip(cards, results.models, strict=True):
                card.show_prediction(results, model, predictions.get(model))

    def _explain_wait(self) -> None:
        jobs, text = self.state.keras.jobs, ""
        if self._job in jobs and jobs[0].title:
            text = "The models will predict when training has finished, or been cancelled."
            if self._has_predictions and (results := self.results):
                self._show_predictions(results, {})
        elif self._job in jobs and not self._models.is_ready:
            text = "Loading the models. This takes a few seconds, the first time only."
        self.waiting.show_message(Message(text, "info") if text else None)
