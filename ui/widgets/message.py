"""A message in the flow of a page, with at most one thing to do about it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from ..state.messages import Message
from ..theme import GAP
from .controls import button, icon_button
from .frames import Glyph, restyle
from .layout import row
from .text import Label, literal

_LONGEST = 700


class InlineMessage(QFrame):
    """Hidden until it is given a message."""

    def __init__(self, *, closable: bool = True) -> None:
        super().__init__()
        self.message: Message | None = None
        self._glyph = Glyph("info", 18)
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = button("", self._act)
        close = icon_button("close", "Dismiss", lambda: self.show_message(None))
        box = row(self._glyph, self.label, self.button, close, grow=self.label)
        box.setContentsMargins(GAP * 3 // 2, GAP * 3 // 4, GAP, GAP * 3 // 4)
        self.setLayout(box)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._closable = closable
        close.setVisible(closable)
        self.button.hide()
        self.hide()

    def show_message(self, message: Message | None) -> None:
        self.message = message
        if message:
            restyle(self, "role", message.kind)
            self._glyph.set_icon(message.kind, "accent" if message.kind == "info" else message.kind)
            text = message.text
            self.label.setText(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")
            self.button.setText(literal(message.action))
            self.button.setVisible(bool(message.action))
        self.setVisible(message is not None)

    def _act(self) -> None:
        message = self.message
        if self._closable:
            self.show_message(None)
        if message and message.on_action:
            message.on_action()
