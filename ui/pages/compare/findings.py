"""The verdict's reasons beside the curves: as many whole sentences as fit, or all on request."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from ...overrides import guarded
from ...theme import CARD_GAP, GAP
from ...widgets.controls import button
from ...widgets.frames import Card
from ...widgets.text import Paragraphs

_MARGINS = (CARD_GAP, GAP, GAP, 0)


@guarded
class FindingsCard(Card):
    grown = Signal()
    """`wanted_height` has changed."""

    def __init__(self) -> None:
        self.text = Paragraphs()
        super().__init__("Why", self.text, grow=self.text)
        self.body.setContentsMargins(*_MARGINS)
        self.body.setSpacing(GAP // 2)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._sentences: Sequence[str] = ()
        self._is_open = False
        self.wanted_height = 0
        """What all the sentences take, once they have been asked for."""
        self.more = button("", self._toggle, role="flat")
        self.header.addWidget(self.more)
        self.title.setFixedHeight(self.more.sizeHint().height())

    def show_sentences(self, sentences: Sequence[str]) -> None:
        self._sentences = sentences
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _toggle(self) -> None:
        self._is_open = not self._is_open
        self._fit()

    def _fit(self) -> None:
        count = len(self._sentences)
        wanted = self._height_with(count) if self._is_open else 0
        while not self._is_open and self._height_with(count) > self.height() and count > 1:
            count -= 1
        left_out = len(self._sentences) - count
        self.more.setText("Show fewer" if self._is_open else f"Show {left_out} more")
        self.more.setVisible(self._is_open or left_out > 0)
        if wanted != self.wanted_height:
            self.wanted_height = wanted
            self.grown.emit()

    def _height_with(self, count: int) -> int:
        """Shows that many sentences, and says how tall the card must be for them."""
        self.text.set_paragraphs(self._sentences[:count])
        left, top, right, _ = _MARGINS
        text = self.text.heightForWidth(self.contentsRect().width() - left - right)
        return top + self.title.maximumHeight() + text + 2 * GAP
