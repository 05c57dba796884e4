"""The datasets that open by name, one click each."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from robustlab.data import NAMED_DATASETS, DataRequest, NamedDataset

from ...overrides import guarded
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.frames import Glyph
from ...widgets.layout import column, row
from ...widgets.text import ElidedLabel, tooltip


def availability(dataset: NamedDataset) -> str:
    if dataset.embedded:
        return "Built in"
    size = f"{dataset.download_size / 1e6:.0f} MB"
    return "Downloaded" if dataset.is_available() else f"Download {size}"


class NamedDatasets(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.tiles = {name: _Tile(dataset) for name, dataset in NAMED_DATASETS.items()}
        for name, tile in self.tiles.items():
            tile.clicked.connect(partial(self._open, name))
        self.setLayout(row(*self.tiles.values()))

    def refresh(self) -> None:
        draft = self._state.draft
        for name, tile in self.tiles.items():
            tile.refresh(is_open=draft.dataset is not None and name in draft.study.data.paths)

    def _open(self, name: str, _: bool = False) -> None:
        self._state.messages.clear()
        self._state.draft.open_data(DataRequest(paths=(name,)))


@guarded
class _Tile(QPushButton):
    def __init__(self, dataset: NamedDataset) -> None:
        super().__init__()
        self._dataset = dataset
        self.setProperty("role", "tile")
        self.setCheckable(True)
        self.setAutoDefault(True)
        self.setAccessibleName(dataset.title)
        self.setToolTip(tooltip(f"{dataset.description}\n{dataset.credit}"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._caption = ElidedLabel(role="caption")
        self._arrow = Glyph("download", 16)
        words = column(ElidedLabel(dataset.title, "heading"), self._caption, gap=2)
        self._box = row(words, self._arrow, margin=(CARD_GAP, GAP, CARD_GAP, GAP), grow=words)
        self.setLayout(self._box)

    def refresh(self, *, is_open: bool) -> None:
        self.setChecked(is_open)
        self._caption.setText(availability(self._dataset))
        self._arrow.setVisible(not self._dataset.is_available())

    def sizeHint(self) -> QSize:
        return self._box.sizeHint()
