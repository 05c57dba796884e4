"""Ticking the tests that matter, by which the verdict ranks the models."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from robustlab.analysis import Results, verdict
from robustlab.analysis.families import by_family
from robustlab.corruptions import Condition
from robustlab.report.charts.labelling import condition_title

from ...theme import GAP
from ...widgets.controls import button
from ...widgets.frames import Dialog
from ...widgets.text import Label

_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class MattersDialog(Dialog):
    def __init__(
        self, parent: QWidget, results: Results, rank_by: Callable[[Sequence[Condition]], object]
    ) -> None:
        """`rank_by` is given no tests if all are ticked, so that later ones will count too."""
        super().__init__(parent, "Tests that matter")
        self._rank_by = rank_by
        self.items: dict[Condition, QTreeWidgetItem] = {}
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setAccessibleName("Tests")
        self.everything, ranked = _group(self.tree, "All tests"), set(verdict(results).tests)
        for family, tests in by_family(results.conditions).items():
            group = _group(self.everything, family)
            for test in tests:
                self.items[test] = item = QTreeWidgetItem(group, [condition_title(test)])
                item.setCheckState(0, _TICKED if test in ranked else _UNTICKED)
        self.rank = button("Rank the models", self._apply)
        advice = "Tick what your images will really meet. A loss on any other test is still named."
        self.lay_out(Label(advice, "muted", wrap=True), self.tree, actions=[self.rank])
        # Rows that were measured before the stylesheet applied would be too low.
        self.ensurePolished()
        self.tree.doItemsLayout()
        self.everything.setExpanded(True)
        self.resize(54 * GAP, 60 * GAP)
        self.tree.itemChanged.connect(self._on_ticked)

    def _on_ticked(self) -> None:
        self.rank.setEnabled(self.everything.checkState(0) != _UNTICKED)

    def _apply(self) -> None:
        ticked = [test for test, item in self.items.items() if item.checkState(0) == _TICKED]
        self._rank_by(ticked if len(ticked) < len(self.items) else [])
        self.accept()


def _group(parent: QTreeWidget | QTreeWidgetItem, title: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [title])
    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsAutoTristate)
    return item
