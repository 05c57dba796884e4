"""The Try page: an image or a video of the user's, and every model's prediction as it changes."""

from functools import partial

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QCheckBox

from robustlab.analysis import Results
from robustlab.analysis.single_image import ImagePrediction, ModelCache, Prepared, prepared
from robustlab.images import Image

from ...overrides import guarded
from ...state import AppState, Message
from ...theme import CARD_GAP, GAP
from ...widgets.card_grid import FULL_WIDTH, CardGrid
from ...widgets.layout import column, panel, row
from ...widgets.message import InlineMessage
from ...widgets.result_pages import GUTTER, ResultsPage, scrolled_in_gutter
from ...widgets.text import tooltip
from ...worker import Job, Outcome
from .card import PredictionCard
from .image_input import TryInput, holds_image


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
        live = row(self.input.live, margin=(0, 0, GUTTER, 0))
        cards = scrolled_in_gutter(column(self.predictions))
        right = column(live, cards, notice, grow=cards)
        self.heat_maps = QCheckBox("Heat maps")
        self.heat_maps.setToolTip(tooltip("Show where each model looks. A video must be paused."))
        self.set_content(panel(row(self.input, right, gap=CARD_GAP, grow=right)), self.heat_maps)
        self.setAcceptDrops(True)
        QShortcut(QKeySequence.StandardKey.Paste, self, self.input.paste_image)
        for signal in (self.input.changed, self.input.live.paused, self.heat_maps.toggled):
            signal.connect(self._prepare)
        self.input.canvas.replaced.connect(self._forget_predictions)
        self.comparison.image_offered.connect(self.input.offer)
        state.keras.jobs_changed.connect(self._explain_wait)
        state.runs.switched.connect(self.input.canvas.clear)

    def draw(self, results: Results) -> None:
        self.input.set_run(results.run)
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
        self.state.keras.cancel(self.heat_maps)
        if results := self.results:
            self._show_predictions(results, {})

    def _prepare(self) -> None:
        results, image = self.results, self.input.canvas.image
        if results is None or image is None:
            self._forget_predictions()
            self.input.seen.show_image(None)
            return
        given = self.input
        prepare = partial(
            prepared,
            image,
            results.run,
            given.condition.condition,
            row=given.row,
            angle=given.rotation.value(),
            sigma=given.noise.value(),
            is_live=given.live.is_playing,
        )
        self.state.previews.submit(
            lambda _: prepare(),
            partial(self._predict, results),
            key=self,
            live=True,
        )

    def _predict(self, results: Results, seen: Prepared) -> None:
        if results is not self.results:
            return
        self.input.seen.show_image(seen.shown)
        self.state.keras.cancel(self.heat_maps)
        self._job = self.state.keras.submit(
            partial(self._models.predict, results, seen),
            partial(self._on_predicted, results, seen),
            on_end=self._predict_again_if_dropped,
            key=self,
            live=True,
        )
        self._explain_wait()

    def _on_predicted(
        self, results: Results, seen: Prepared, predictions: dict[str, ImagePrediction]
    ) -> None:
        self._show_predictions(results, predictions)
        if (
            self._wants_heat_maps
            and results is self.results
            and seen.shown is self.input.seen.image
        ):
            self._draw_heat_maps(results, seen)

    @property
    def _wants_heat_maps(self) -> bool:
        return self.heat_maps.isChecked() and not self.input.live.is_playing

    def _draw_heat_maps(self, results: Results, seen: Prepared) -> None:
        """One at a time, so that each appears as soon as it is ready."""
        pairs = zip(self.predictions.cards, results.models, strict=False)
        due = [(card, model) for card, model in pairs if card.lacks_heat_map]
        if not due:
            return
        card, model = due[0]
        found = card.prediction
        assert found and found.probabilities is not None

        def show(image: Image) -> None:
            if card.prediction is found:
                card.heat_map.show_image(image)
                self._draw_heat_maps(results, seen)

        best = int(found.probabilities.argmax())
        work = partial(self._models.explain, results, model, seen, best)
        self.state.keras.submit(work, show, key=self.heat_maps)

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
                card.heat_map.setVisible(self._wants_heat_maps)

    def _explain_wait(self) -> None:
        jobs, text = self.state.keras.jobs, ""
        if self._job in jobs and jobs[0].title:
            text = "The models will predict when training has finished, or been cancelled."
            if self._has_predictions and (results := self.results):
                self._show_predictions(results, {})
        elif self._job in jobs and not self._models.is_ready:
            text = "Loading the models. This takes a few seconds, the first time only."
        self.waiting.show_message(Message(text, "info") if text else None)
