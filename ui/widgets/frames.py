"""What pages are made of: a header, cards, and what stands in when there is nothing to show."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QFrame, QLabel, QPushButton, QWidget

from ..icons import icon
from ..overrides import guarded
from ..theme import CARD_GAP, GAP, theme
from .controls import button
from .layout import STRETCH, Part, column, row, scroll_into_view
from .text import CENTRE, ElidedLabel, Label, literal


@guarded
class Page(QWidget):
    """Lays its parts out under the usual margins, and redraws only while it is in view.

    Connect the state's signals to `invalidate` and draw in `refresh`.
    """

    def __init__(self, *, margin: int = 2 * GAP) -> None:
        super().__init__()
        self.body = column(gap=CARD_GAP, margin=margin)
        self.setLayout(self.body)
        self._stale = True

    def refresh(self) -> None:
        """Bring the page up to date with the state."""

    def invalidate(self) -> None:
        self._stale = True
        QTimer.singleShot(0, self, self._refresh_if_due)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_if_due()

    def _refresh_if_due(self) -> None:
        if self._stale and self.isVisible():
            self._stale = False
            self.refresh()


class PageHeader(QWidget):
    """The page's name, a line about it, and its controls on the right."""

    def __init__(self, title: str, subtitle: str = "", *controls: Part) -> None:
        super().__init__()
        self.subtitle = ElidedLabel(subtitle, "muted")
        self.subtitle.setContentsMargins(GAP, GAP // 2, 0, 0)
        self.controls = row(*controls)
        self.setLayout(row(Label(title, "title"), self.subtitle, self.controls, grow=self.subtitle))


class Card(QFrame):
    """A raised surface. Add content to `body`, and controls beside the title to `header`."""

    def __init__(self, title: str = "", *parts: Part, grow: Part = None) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.body = column(*parts, margin=CARD_GAP, grow=grow)
        self.setLayout(self.body)
        if title:
            self.title = ElidedLabel(title, "heading")
            self.header = row(self.title, grow=self.title)
            self.body.insertLayout(0, self.header)


class Fold(QWidget):
    """`content` behind a title that unfolds it. `summary` stands beside the title."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.toggle = button(title, self._flip, role="flat")
        self.summary = ElidedLabel(role="muted")
        self.setLayout(column(row(self.toggle, self.summary, grow=self.summary), content))
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self._content.setVisible(is_open)
        self.toggle.setIcon(icon("unfolded" if is_open else "folded", "accent"))

    def _flip(self) -> None:
        self.set_open(self._content.isHidden())
        # Once the layout has made room for it.
        QTimer.singleShot(20, self, lambda: scroll_into_view(self))


class Dialog(QDialog):
    """Deleted when it is closed."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def lay_out(self, *parts: Part, actions: Sequence[QPushButton]) -> None:
        """Under `parts` stand Cancel and `actions`, the last of which Enter presses."""
        actions[-1].setProperty("role", "primary")
        actions[-1].setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), *actions)
        self.setLayout(column(*parts, buttons, gap=2 * GAP, margin=2 * GAP))


class Glyph(QLabel):
    """An icon on its own."""

    def __init__(self, name: str, size: int, colour: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, colour)
        theme().changed.connect(self._draw)

    def set_icon(self, name: str, colour: str) -> None:
        self._icon = icon(name, colour)
        self._draw()

    def _draw(self) -> None:
        self.setPixmap(self._icon.pixmap(QSize(self.size()), self.devicePixelRatioF()))


class EmptyState(QWidget):
    """One sentence and at most one main button."""

    def __init__(
        self,
        sentence: str = "",
        action: str = "",
        on_click: Callable[[], object] | None = None,
        *,
        glyph: str = "",
    ) -> None:
        super().__init__()
        self.label = Label(role="muted", wrap=True, align=CENTRE)
        self.button = button("", self._on_clicked, role="primary")
        self._buttons = column(row(STRETCH, self.button, STRETCH), gap=GAP // 2)
        self.box = box = column(STRETCH, self.label, self._buttons, STRETCH, gap=2 * GAP)
        box.setContentsMargins(3 * GAP, GAP, 3 * GAP, GAP)
        if glyph:
            box.insertWidget(1, Glyph(glyph, 48, "disabled"), 0, Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(box)
        self.say(sentence, action, on_click)

    def add_below(self, lesser: QWidget) -> None:
        """A second way forward, under the button."""
        self._buttons.addWidget(lesser, 0, Qt.AlignmentFlag.AlignHCenter)

    def say(
        self, sentence: str, action: str = "", on_click: Callable[[], object] | None = None
    ) -> None:
        self._on_click = on_click
        self.label.setText(sentence)
        self.button.setText(literal(action))
        self.button.setVisible(bool(action))

    def _on_clicked(self) -> None:
        if self._on_click:
            self._on_click()


class Throttle(QTimer):
    """However often it is asked, `action` happens at most once in `interval` milliseconds."""

    def __init__(self, owner: QWidget, interval: int, action: Callable[[], object]) -> None:
        super().__init__(owner, singleShot=True, interval=interval)
        self.timeout.connect(action)

    def ask(self) -> None:
        if not self.isActive():
            self.start()


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the stylesheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()
