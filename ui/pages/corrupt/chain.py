"""A condition as a chain of steps, each with a slider in its corruption's own unit."""

import math
from functools import partial
from itertools import groupby

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFrame, QMenu, QWidget

from robustlab.corruptions import CORRUPTIONS, Condition, Corruption, Step
from robustlab.images import Shape

from ...overrides import guarded
from ...theme import GAP
from ...widgets.controls import PRESSES, icon_button, menu_button, slider
from ...widgets.frames import restyle
from ...widgets.layout import STRETCH, clear, column, row
from ...widgets.text import ElidedLabel, tooltip


def level_box(corruption: Corruption, shape: Shape, name: str) -> QDoubleSpinBox:
    step = corruption.slider(shape).step
    box = QDoubleSpinBox(singleStep=step)
    box.setKeyboardTracking(False)
    box.setDecimals(max(0, -round(math.log10(step))))
    box.setRange(*corruption.limits)
    box.setAccessibleName(name)
    return box


def strongest(step: Step, shape: Shape) -> float:
    """The step's level or, of a range, the end that is further from no change."""
    return max(step.span(shape), key=lambda level: abs(level - step.corruption.neutral))


def opening_step(corruption: Corruption, shape: Shape) -> Step:
    """Strong enough to be seen at once."""
    level, size = corruption.level_at(5, shape), corruption.slider(shape).step
    return Step(corruption.name, level=round(round(level / size) * size, 6))


class ChainEditor(QWidget):
    changed = Signal()
    """The condition, or which of its steps is active."""
    grown = Signal()
    """A step has been added at the end, and laid out."""

    def __init__(self, condition: Condition) -> None:
        super().__init__()
        self._shape: Shape = (28, 28, 1)
        self.editors: list[StepEditor] = []
        self._active = 0
        self._list = column()
        self.add_button = menu_button("Add a corruption", self._fill_menu)
        self.setLayout(column(self._list, self.add_button))
        self.set_condition(condition, len(condition.steps) - 1)

    @property
    def condition(self) -> Condition:
        return Condition(tuple(editor.step for editor in self.editors))

    @property
    def active(self) -> Step | None:
        """The step touched last, which the gallery and the severities change."""
        return self.editors[self._active].step if self.editors else None

    def set_shape(self, shape: Shape) -> None:
        self._shape = shape
        self.set_condition(self.condition, self._active)

    def set_condition(self, condition: Condition, active: int = 0) -> None:
        # Otherwise the focus would leave with the editor that has it.
        if any(editor.isAncestorOf(self.focusWidget() or self) for editor in self.editors):
            self.add_button.setFocus()
        clear(self._list)
        self.editors = [StepEditor(step, self._shape) for step in condition.steps]
        for place, editor in enumerate(self.editors):
            self._list.addWidget(editor)
            editor.earlier.setVisible(place > 0)
            editor.touched.connect(partial(self._activate, place))
            editor.removed.connect(partial(self._remove, place))
            editor.raised.connect(partial(self._move_up, place))
        self._activate(min(active, len(self.editors) - 1))

    def replace_active(self, condition: Condition) -> None:
        steps = list(self.condition.steps)
        steps[self._active : self._active + 1] = condition.steps
        self.set_condition(Condition(tuple(steps)), self._active)

    def append(self, corruption: Corruption) -> None:
        steps = (*self.condition.steps, opening_step(corruption, self._shape))
        self.set_condition(Condition(steps), len(steps) - 1)
        QTimer.singleShot(20, self, self.grown.emit)

    def _remove(self, place: int) -> None:
        steps = self.condition.steps
        self.set_condition(Condition(steps[:place] + steps[place + 1 :]), place)

    def _move_up(self, place: int) -> None:
        steps = list(self.condition.steps)
        steps.insert(place - 1, steps.pop(place))
        self.set_condition(Condition(tuple(steps)), place - 1)

    def _activate(self, active: int) -> None:
        self._active = max(0, active)
        for place, editor in enumerate(self.editors):
            restyle(editor, "chosen", len(self.editors) > 1 and place == active)
        self.changed.emit()

    def _fill_menu(self, menu: QMenu) -> None:
        for family, members in groupby(CORRUPTIONS.values(), lambda each: each.family):
            submenu = menu.addMenu(family)
            submenu.setToolTipsVisible(True)
            for corruption in members:
                action = submenu.addAction(corruption.title, partial(self.append, corruption))
                action.setToolTip(tooltip(corruption.description))


@guarded
class StepEditor(QFrame):
    touched = Signal()
    removed = Signal()
    raised = Signal()

    def __init__(self, step: Step, shape: Shape) -> None:
        super().__init__()
        self.setProperty("role", "inset")
        self.step, corruption = step, step.corruption
        self._scale = start, stop, size = corruption.slider(shape)
        self._stride = math.copysign(size, stop - start)
        title = ElidedLabel(corruption.title, "heading")
        title.setToolTip(tooltip(corruption.description))
        self.earlier = icon_button("raise", "Apply it earlier", self.raised.emit)
        self.remove = icon_button("close", f"Remove {corruption.title}", self.removed.emit)
        name = f"{corruption.title}, {corruption.unit}"
        self.slider = slider(name, 0, round(abs(stop - start) / size))
        self.level = level_box(corruption, shape, name)
        self.level.setFixedWidth(self.fontMetrics().horizontalAdvance("00000") + 4 * GAP)
        self.level.setValue(strongest(step, shape))
        self.varied = QCheckBox("Vary by image")
        self.varied.setChecked(len(set(step.span(shape))) > 1)
        self.varied.setToolTip(tooltip("Give each image its own level, from none up to this one."))
        self.varied.setEnabled(corruption.graded)
        unit = ElidedLabel(corruption.unit, "caption")
        box = column(
            row(title, self.earlier, self.remove, gap=0, grow=title),
            row(self.slider, self.level, grow=self.slider),
            row(self.varied, STRETCH, unit),
            gap=GAP // 2,
        )
        box.setContentsMargins(GAP * 3 // 2, GAP * 3 // 4, GAP, GAP)
        self.setLayout(box)
        self._place_slider()
        self.slider.valueChanged.connect(self._on_slid)
        self.level.valueChanged.connect(self._on_level_changed)
        self.varied.toggled.connect(self._on_level_changed)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.touched.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in PRESSES:
            self.touched.emit()
        event.ignore()

    def _on_slid(self, position: int) -> None:
        self.level.setValue(self._scale.start + position * self._stride)

    def _on_level_changed(self) -> None:
        level, corruption = self.level.value(), self.step.corruption
        first = corruption.neutral if self.varied.isChecked() else level
        self.step = Step(corruption.name, level_range=(first, level))
        self._place_slider()
        self.touched.emit()

    def _place_slider(self) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round((self.level.value() - self._scale.start) / self._stride))
