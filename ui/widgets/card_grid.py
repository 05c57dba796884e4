"""Cards side by side, in as many rows as the width calls for."""

from collections.abc import Callable

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from ..overrides import guarded
from ..theme import CARD_GAP

FULL_WIDTH = 10_000
"""As a grid's least width, it gives each card a row of its own."""


@guarded
class CardGrid[CardType: QWidget](QWidget):
    """Cards of one width, in as few and as even rows as `least_width` allows."""

    def __init__(self, make: Callable[[], CardType], least_width: int) -> None:
        super().__init__()
        self._make, self.least_width = make, least_width
        self._made: list[CardType] = []
        self._arrangement = (0, 0)
        self.cards: list[CardType] = []
        self._grid = QGridLayout(self)
        self._grid.setSpacing(CARD_GAP)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def hold(self, count: int) -> list[CardType]:
        """That many cards. They are used again, which is much quicker than making them."""
        for place in range(count):
            self.card(place)
        if count != len(self.cards):
            # While it is hidden, showing a card does not lay out all the others again.
            self.hide()
        self.cards = self._made[:count]
        self._arrange()
        self.setVisible(count > 0)
        return self.cards

    def card(self, place: int) -> CardType:
        """The next new one, or an earlier one. It is out of sight until it is held."""
        if place == len(self._made):
            self._made.append(self._make())
            self._made[-1].setParent(self)
            self._made[-1].hide()
        return self._made[place]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        count = len(self.cards)
        most = max(1, (self.width() + CARD_GAP) // (self.least_width + CARD_GAP))
        rows = max(1, -(-count // most))
        columns = max(1, -(-count // rows))
        if (count, columns) == self._arrangement:
            return
        self._arrangement = count, columns
        for at in range(max(self._grid.columnCount(), columns)):
            self._grid.setColumnStretch(at, int(at < columns))
        for at, card in enumerate(self._made):
            self._grid.removeWidget(card)
            if at < count:
                card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                self._grid.addWidget(card, *divmod(at, columns))
            card.setVisible(at < count)
