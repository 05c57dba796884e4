"""Any condition, typed or chosen, with a slider for its severity."""

from dataclasses import replace
from functools import partial
from itertools import groupby

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QMenu

from robustlab.corruptions import CLEAN, CORRUPTIONS, READY_MADE, Condition, Step
from robustlab.errors import RobustLabError

from ...widgets.controls import menu_button, slider
from ...widgets.text import Label, literal, tooltip

_OPENING_SEVERITY = 3


class ConditionField(QObject):
    """Its widgets are laid out by their owner."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.condition = CLEAN
        self.tests: tuple[Condition, ...] = ()
        """The run's own, which are offered too."""
        self.text = QLineEdit(placeholderText="clean")
        self.text.setAccessibleName("Condition")
        self.text.setToolTip(tooltip("Such as fog@3, low-light@2+jpeg=30 or a ready-made name."))
        self.choose = menu_button("Choose", self._fill_menu)
        self.severity = slider("Severity of the last corruption", 1, 5, page=1)
        self.problem = Label(role="caption", wrap=True)
        self.text.editingFinished.connect(self._read)
        self.severity.valueChanged.connect(self._on_slid)
        self.set_condition(CLEAN)

    def set_condition(self, condition: Condition) -> None:
        self.condition = condition
        self.text.setText(str(condition) if condition.steps else "")
        self.text.setCursorPosition(0)
        self.problem.hide()
        severity = condition.steps[-1].severity if condition.steps else None
        self.severity.setEnabled(severity is not None)
        with QSignalBlocker(self.severity):
            self.severity.setValue(severity or 1)
        self.changed.emit()

    def _read(self) -> None:
        try:
            text = self.text.text().strip() or "clean"
            condition = Condition.parse(text, (self.condition, *self.tests))
            if condition.attack:
                raise RobustLabError("An attack is made for one model. Inspect shows its images.")
        except RobustLabError as error:
            self.problem.setText(f"{error} Still showing: {self.condition}.")
            self.problem.show()
        else:
            self.problem.hide()
            if condition != self.condition:
                self.set_condition(condition)

    def _on_slid(self, severity: int) -> None:
        *earlier, last = self.condition.steps
        self.set_condition(Condition((*earlier, replace(last, severity=severity))))

    def _fill_menu(self, menu: QMenu) -> None:
        def offer(into: QMenu, text: str, condition: Condition, tip: str = "") -> None:
            into.setToolTipsVisible(True)
            action = into.addAction(literal(text), partial(self.set_condition, condition))
            action.setToolTip(tooltip(tip))

        offer(menu, "Clean", CLEAN)
        if tests := [each for each in self.tests if each.steps and not each.attack]:
            own = menu.addMenu("This run's tests")
            for test in tests:
                offer(own, str(test), test)
        ready = menu.addMenu("Ready-made")
        for name, made in READY_MADE.items():
            offer(ready, name, Condition.parse(name), made.description)
        menu.addSeparator()
        for family, members in groupby(CORRUPTIONS.values(), lambda each: each.family):
            submenu = menu.addMenu(family)
            for each in members:
                step = Step(each.name, severity=_OPENING_SEVERITY if each.graded else None)
                offer(submenu, each.title, Condition((step,)), each.description)
