"""Buttons and choosers, each with an accessible name."""

from collections.abc import Callable, Iterable
from typing import Literal

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QButtonGroup,
    QComboBox,
    QFrame,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
)

from ..icons import icon
from ..overrides import guarded
from .layout import row
from .text import elided, literal, tooltip

PRESSES = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
_ARROW_AND_PADDING = 38


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    *,
    role: Literal["", "primary", "flat", "segment", "page"] = "",
    tip: str = "",
) -> QPushButton:
    made = QPushButton(literal(text))
    made.setAutoDefault(True)  # Enter presses it, as well as Space.
    made.setProperty("role", role)
    made.setToolTip(tooltip(tip))
    # A click leaves no focus ring, and so has to end an edit by itself.
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.pressed.connect(finish_editing)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def finish_editing() -> None:
    """Take in what has been typed but not yet entered, before anything acts on it."""
    field = QApplication.focusWidget()
    if isinstance(field, QLineEdit | QAbstractSpinBox):
        field.clearFocus()


def menu_button(text: str, fill: Callable[[QMenu], object], *, tip: str = "") -> QPushButton:
    """A button whose menu is filled afresh each time it opens."""
    made = button(text, tip=tip)
    made.setProperty("menu", True)
    made.setMenu(refilled(QMenu(made), fill))
    return made


def refilled(menu: QMenu, fill: Callable[[QMenu], object]) -> QMenu:
    def refill() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        fill(menu)

    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(refill)
    return menu


@guarded
class _IconButton(QToolButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in PRESSES:
            self.click()
        else:
            super().keyPressEvent(event)


def icon_button(name: str, purpose: str, on_click: Callable[[], object]) -> QToolButton:
    made = _IconButton()
    made.setProperty("role", "flat")
    made.setIcon(icon(name))
    made.setAccessibleName(purpose)
    made.setToolTip(tooltip(purpose))
    made.clicked.connect(lambda: on_click())
    return made


def slider(name: str, lowest: int, highest: int, *, page: int = 10) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(lowest, highest)
    made.setPageStep(page)
    made.setAccessibleName(name)
    return made


@guarded
class Choice[Value](QComboBox):
    """A drop-down list of values. `chosen` is sent for the user's choices only."""

    chosen = Signal(object)

    def __init__(
        self, name: str, options: Iterable[tuple[str, Value]] = (), *, letters: int = 10
    ) -> None:
        super().__init__(maxVisibleItems=20, minimumContentsLength=letters)
        self._values: list[Value] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.set_options(options)
        self.activated.connect(lambda: self.chosen.emit(self.value))

    @property
    def value(self) -> Value:
        return self._values[self.currentIndex()]

    def set_value(self, value: Value) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def set_options(self, options: Iterable[tuple[str, Value]]) -> None:
        """Replace the (text, value) pairs, keeping the choice if it is still there."""
        before = [self.value] if self._values else []
        pairs = list(options)
        self._values = [value for _, value in pairs]
        self.clear()
        self.addItems([text for text, _ in pairs])
        for value in before:
            self.set_value(value)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt would cut a long name off in mid-letter.
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        room = self.width() - _ARROW_AND_PADDING
        option.currentText = elided(self.currentText(), self.font(), room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling a page past it must not change it.
        event.ignore()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 32, 640))
        super().showPopup()


class Segments[Value](QFrame):
    """A few values side by side, one of them chosen. `chosen` is sent for the user's choices."""

    chosen = Signal(object)

    def __init__(self, name: str, options: Iterable[tuple[str, Value]]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = {value: button(text, role="segment") for text, value in options}
        self._group = QButtonGroup(self)
        for number, each in enumerate(self.buttons.values()):
            each.setCheckable(True)
            each.setChecked(number == 0)
            self._group.addButton(each, number)
        self._group.idClicked.connect(lambda: self.chosen.emit(self.value))
        self.setLayout(row(*self.buttons.values(), gap=0, margin=2))

    @property
    def value(self) -> Value:
        return list(self.buttons)[self._group.checkedId()]

    def set_value(self, value: Value) -> None:
        self.buttons[value].setChecked(True)
