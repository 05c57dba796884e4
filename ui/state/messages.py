"""What the window tells the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QObject, Signal

from robustlab.errors import RobustLabError

Kind = Literal["info", "warning", "error"]


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    kind: Kind = "error"
    action: str = ""
    """The text of a button that calls `on_action`."""
    on_action: Callable[[], object] | None = None


class Messages(QObject):
    """The window shows the latest below the current page."""

    posted = Signal(object)
    """A `Message`, or None to take it down."""

    def error(self, problem: Exception | str) -> None:
        self.posted.emit(Message(str(problem)))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A `RobustLabError` ends the block and becomes the message."""
        try:
            yield
        except RobustLabError as error:
            self.error(error)

    def warning(self, text: str) -> None:
        self.posted.emit(Message(text, "warning"))

    def info(
        self, text: str, action: str = "", on_action: Callable[[], object] | None = None
    ) -> None:
        self.posted.emit(Message(text, "info", action, on_action))

    def clear(self) -> None:
        self.posted.emit(None)
