"""The conditions under which the next study tests its models."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QMenu

from robustlab.analysis.wording import counted
from robustlab.corruptions import Condition
from robustlab.study import SUITES

from ...samples import showpiece
from ...state import AppState
from ...theme import GAP
from ...widgets.condition_grid import ConditionGrid
from ...widgets.controls import button, menu_button
from ...widgets.frames import Card

_SIDE = 7 * GAP
_SUITE_TITLES = {
    "default": "Noise and rotation",
    "profile": "Common corruptions at five severities",
    "camera": "Camera faults at five severities",
    "camera-check": "Camera faults in short",
    "noise-by-angle": "Noise by angle",
}


def offer_suites(menu: QMenu, tests: Sequence[Condition], add: Callable[[str], object]) -> None:
    for name, suite in SUITES.items():
        title = f"{_SUITE_TITLES.get(name, name)} ({counted(len(suite()), 'condition')})"
        menu.addAction(title, partial(add, name)).setEnabled(not set(suite()) <= set(tests))


class TestsCard(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__("Tested under")
        self._draft, self._messages = state.draft, state.messages
        self.new_test = QLineEdit(placeholderText="Add one, such as fog@3")
        self.new_test.setAccessibleName("Add a test condition")
        self.new_test.setFixedWidth(self.fontMetrics().horizontalAdvance("n" * 24))
        self.new_test.returnPressed.connect(self._add_typed)
        self.remove = button("Remove", self._remove_current)
        self.sets = menu_button("Sets", self._fill_suites)
        for control in (self.new_test, self.sets, self.remove):
            self.header.addWidget(control)
        self.grid = ConditionGrid("Test conditions", state.previews)
        self.grid.setProperty("role", "small")
        self.grid.set_cells(_SIDE)
        self.grid.setMinimumHeight(self.grid.cell(0).height())
        self.grid.selected.connect(self._enable_remove)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.grid, self.remove.click)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.body.addWidget(self.grid, 1)

    def refresh(self) -> None:
        dataset, tests = self._draft.dataset, self._draft.study.tests
        if dataset:
            captions = [str(test).replace("gaussian-noise", "noise") for test in tests]
            # A few long chains are cut short rather than spread all the others out.
            self.grid.set_cells(_SIDE, sorted(captions, key=len)[: 1 + len(captions) * 4 // 5])
            self.grid.show_conditions(dataset, showpiece(dataset), tests, captions)
        self._enable_remove()

    def _enable_remove(self) -> None:
        self.remove.setEnabled(self.grid.current is not None and len(self._draft.study.tests) > 1)

    def _set_tests(self, tests: Sequence[Condition | str]) -> None:
        self.grid.set_current(None)
        self._draft.edit(tests=tests)

    def _add_typed(self) -> None:
        with self._messages.reporting():
            tests = self._draft.study.tests
            self._set_tests([*tests, Condition.parse(self.new_test.text(), tests)])
            self._messages.clear()
            self.new_test.clear()

    def _remove_current(self) -> None:
        if self.grid.current is not None:
            dropped = self.grid.conditions[self.grid.current]
            self._set_tests([test for test in self._draft.study.tests if test != dropped])

    def _fill_suites(self, menu: QMenu) -> None:
        tests = self._draft.study.tests
        offer_suites(menu, tests, lambda name: self._set_tests([*tests, name]))
        menu.addSeparator()
        menu.addAction("Only clean images", partial(self._set_tests, ["clean"]))
        menu.addAction("Back to the default", partial(self._set_tests, ["default"]))
