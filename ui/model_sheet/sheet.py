"""The data, a card for each model, and one button."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from robustlab.analysis.wording import counted
from robustlab.data import DataRequest, Dataset, absolute, needs_download, summarise
from robustlab.data.named import as_typed
from robustlab.errors import RobustLabError
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.vetting import RUNNABLE_SUFFIXES, is_model
from robustlab.study import Run
from robustlab.study.recipes import named_apart
from robustlab.study.testing import study_of

from .. import dialogs
from ..overrides import guarded
from ..state import AppState, Message
from ..state.run_data import open_for_run, whereabouts
from ..theme import CARD_GAP, GAP
from ..widgets.controls import Choice, button
from ..widgets.frames import Card, Dialog
from ..widgets.layout import STRETCH, column, row, scrolled
from ..widgets.message import InlineMessage
from ..widgets.text import Label, literal
from .model_card import ModelFileCard

_SIZE = QSize(108 * GAP, 80 * GAP)
_TESTS = (
    ("The profile: 28 corruptions", "profile"),
    ("Noise and rotation only", "default"),
)


@guarded
class ModelSheet(Dialog):
    """Starts a new run or, given `run`, adds the models to that."""

    def __init__(self, parent: QWidget, state: AppState, run: Run | None = None) -> None:
        super().__init__(parent, "Add a model" if run else "Test my model")
        self._state, self._run = state, run
        self.dataset: Dataset | None = None
        self._has_data = False
        """Whether any has been asked for, even if it is still opening or was refused."""
        self.cards: list[ModelFileCard] = []
        self.about, self.problem = Label(role="muted", wrap=True), InlineMessage(closable=False)
        self.about.setText("Drop a folder here, with a subfolder of test images for each class.")
        data = Card("Images", self.about, self.problem)
        self._cards = column(gap=CARD_GAP)
        self._hint = Label("Drop a .keras, .h5, .onnx or .tflite file here.", "muted")
        add = row(button("Add a model…", self._choose_model), self._hint, STRETCH)
        self.tests = Choice[str]("Tests", _TESTS, letters=30)
        if run is None:
            data.header.addWidget(button("Choose a folder…", self._choose_folder))
            data.header.addWidget(button("Choose a file…", self._choose_file))
            add.addWidget(self.tests)
        self.start = button("", self._start)
        parts = scrolled(column(data, self._cards, STRETCH, gap=CARD_GAP))
        self.lay_out(parts, add, actions=[self.start])
        self.setAcceptDrops(True)
        self.resize(parent.window().size().boundedTo(_SIZE))
        self.finished.connect(self._stop)
        self._refresh()

    def take(self, paths: Sequence[Path]) -> None:
        """Models and data in any order. With no data among them, the data in view is used."""
        models = [path for path in paths if is_model(path)]
        others = (path for path in paths if path not in models)
        data = tuple(as_typed(str(each)) for each in others if not _goes_with(each, models))
        for path in models:
            self.add_model(path.absolute(), ModelOptions())
        if data and not self._run:
            self._open(absolute(DataRequest(paths=data, train=False)))
        elif not self._has_data and (request := self._data_in_view()):
            self._open(request)

    def add_model(self, path: Path, options: ModelOptions) -> None:
        card = ModelFileCard(self._state, path, options)
        card.changed.connect(self._refresh)
        card.removed.connect(partial(self._remove, card))
        self.cards.append(card)
        self._cards.addWidget(card)
        card.check_on(self.dataset)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        QTimer.singleShot(0, self, partial(self.take, paths))

    def _data_in_view(self) -> DataRequest | None:
        """What the user has opened. Never an example's, which their model was not made for."""
        if self._run:
            return whereabouts(self._run)
        request, current = self._state.draft.study.data, self._state.runs.current
        if request.paths == DataRequest().paths:
            if current is None or current.is_example or needs_download(current.study.data):
                return None
            request = whereabouts(current)
        kept = request.model_dump(include={"paths", "colour", "groups", "decisions", "decided"})
        return DataRequest(**kept, train=False)

    def _open(self, request: DataRequest) -> None:
        known = self._state.run_data.at_hand(self._run) if self._run else None
        self._has_data = True
        self._use(None)
        self.about.setText("Opening the images…")
        self._state.files.submit(
            lambda progress: known or open_for_run(request, progress, may_download=False),
            self._use,
            key=self,
            on_error=self._refuse,
        )

    def _use(self, dataset: Dataset | None) -> None:
        self.dataset = dataset
        self.problem.show_message(None)
        if dataset:
            first, *others = summarise(dataset).sentences
            self.about.setText(" ".join([f"{dataset.name}: {first}", *others]))
        for card in self.cards:
            card.check_on(dataset)
        self._refresh()

    def _refuse(self, error: RobustLabError) -> None:
        self.about.setText("")
        self.problem.show_message(Message(str(error), "error"))

    def _remove(self, card: ModelFileCard) -> None:
        card.stop()
        self.cards.remove(card)
        card.deleteLater()
        self._refresh()

    def _refresh(self) -> None:
        for card in self.cards:
            is_baseline = len(self.cards) > 1 and card is self.cards[0] and not self._run
            card.role.setText(f"{card.path.parent.name}{', the baseline' * is_baseline}")
        self._hint.setVisible(not self.cards)
        models = counted(len(self.cards), "model") if len(self.cards) > 1 else "the model"
        text = f"Test {models} on {self.dataset.name[:40]}" if self.dataset else f"Test {models}"
        self.start.setText(literal(f"Add to “{self._run.title[:40]}”" if self._run else text))
        self.start.setEnabled(bool(self.cards) and all(card.recipe for card in self.cards))

    def _choose_model(self) -> None:
        kinds = f"Models ({' '.join(f'*{each}' for each in RUNNABLE_SUFFIXES)});;All files (*)"
        if path := dialogs.open_file(self, "Add a model", kinds):
            self.add_model(path, ModelOptions())

    def _choose_folder(self) -> None:
        if path := dialogs.open_folder(self, "Choose the test images"):
            self.take([path])

    def _choose_file(self) -> None:
        if path := dialogs.open_file(self, "Choose the test images"):
            self.take([path])

    def _start(self) -> None:
        recipes = [card.recipe for card in self.cards if card.recipe]
        if self._run:
            self._state.extend(models=named_apart(recipes, self._run.study.models), run=self._run)
        elif self.dataset and self.dataset.request:
            tests = None if self.tests.value == "profile" else [self.tests.value]
            study = study_of(recipes, self.dataset.request, tests)
            self._state.trainer.start(study, self.dataset)
        self.accept()

    def _stop(self) -> None:
        self._state.files.cancel(self)
        for card in self.cards:
            card.stop()


def _goes_with(path: Path, models: Sequence[Path]) -> bool:
    """A model's labels, configuration and weights are read from beside it."""
    is_beside = path.parent in {model.parent for model in models}
    return is_beside and path.suffix.lower() in (".txt", ".json", ".data", ".onnx_data", ".bin")
