"""Rows of plain text under a header."""

from collections.abc import Iterable, Sequence

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from .text import tooltip


class TextTable(QTreeWidget):
    def __init__(self, name: str, header: Sequence[str], *, wide: Sequence[int] = (0, 1)) -> None:
        """The `wide` columns share what room the others leave."""
        super().__init__()
        self.setAccessibleName(name)
        self.setHeaderLabels(header)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.header().setStretchLastSection(False)
        modes = QHeaderView.ResizeMode
        for column in range(len(header)):
            mode = modes.Stretch if column in wide else modes.ResizeToContents
            self.header().setSectionResizeMode(column, mode)

    @property
    def place(self) -> int | None:
        """Of the current row."""
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    def set_place(self, place: int) -> None:
        self.setCurrentIndex(self.model().index(place, 0))

    def show_rows(self, rows: Iterable[Sequence[str]]) -> None:
        items = []
        for cells in rows:
            items.append(item := QTreeWidgetItem(cells))
            for column, text in enumerate(cells):
                item.setToolTip(column, tooltip(text))
        self.clear()
        self.addTopLevelItems(items)
