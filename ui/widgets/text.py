"""Showing users' text as typed. Qt would read tags in labels and tooltips, and & in buttons."""

import html
from collections.abc import Iterable
from typing import Literal

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip

from ..overrides import guarded
from ..theme import GAP

TextRole = Literal["", "title", "lead", "figure", "heading", "muted", "caption", "badge"]

Align = Qt.AlignmentFlag
LEFT = Align.AlignLeft | Align.AlignVCenter
RIGHT = Align.AlignRight | Align.AlignVCenter
CENTRE = Align.AlignCenter
_ONE_LINE = Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip


def tooltip(text: str) -> str:
    """`text` for `setToolTip`: wrapped, and never taken for markup."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def literal(text: str) -> str:
    """`text` for a button, check box, tab or menu item."""
    return text.replace("&", "&&")


def elided(text: str, font: QFont, width: float) -> str:
    """One line. What does not fit leaves the middle, since long names tend to differ at the end."""
    line = text.replace("\n", " ")
    return QFontMetricsF(font).elidedText(line, Qt.TextElideMode.ElideMiddle, width + 1)


def write(
    painter: QPainter, box: QRect | QRectF, text: str, colour: str, align: Align = CENTRE
) -> None:
    painter.setPen(QColor(colour))
    painter.drawText(box, align | _ONE_LINE, elided(text, painter.font(), box.width()))


@guarded
class Label(QLabel):
    def __init__(
        self, text: str = "", role: TextRole = "", *, wrap: bool = False, align: Align = LEFT
    ) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, alignment=align)
        self.setProperty("role", role)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        # One long path must not widen the window.
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), 48), hint.height()) if self.wordWrap() else hint


@guarded
class ElidedLabel(Label):
    """One line that gives way when there is no room, and then shows the rest as a tooltip."""

    def minimumSizeHint(self) -> QSize:
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), 24), hint.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self._shown())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self._shown() != self.text():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def _shown(self) -> str:
        width = self.contentsRect().width() + 1
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, width)


class Paragraphs(QLabel):
    """Plain sentences with a little air between them, which can be selected and copied."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setAlignment(Align.AlignTop)
        self.setMinimumWidth(1)

    def set_paragraphs(self, paragraphs: Iterable[str]) -> None:
        style = f"margin: 0 0 {GAP}px; white-space: pre-wrap"
        self.setText("".join(f'<p style="{style}">{html.escape(text)}</p>' for text in paragraphs))
