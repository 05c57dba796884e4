"""The one handle through which long work reports and learns that it should stop."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Thread

from robustlab.errors import Cancelled


class Event:
    """Something that happened during long work. Each layer adds its own kinds."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Status(Event):
    """`done` of `total` units of `stage` are finished; a total of 0 means unknown.

    `detail` may change within a stage ("epoch 3 of 8") without restarting its clock.
    """

    stage: str
    done: int = 0
    total: int = 0
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Notice(Event):
    """A sentence for the user about work that carries on."""

    text: str


class Progress:
    """Passes events to a listener, on the thread that does the work.

    `cancel` may be called from any thread. `Progress()` is silent.
    """

    def __init__(self, listener: Callable[[Event], None] | None = None) -> None:
        self._listener = listener
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def update(self, stage: str, done: int = 0, total: int = 0, detail: str = "") -> None:
        """Report where the work is, and raise `Cancelled` if it should stop."""
        self.check()
        self.emit(Status(stage, done, total, detail))

    def wait_for[T](self, call: Callable[[], T]) -> T:
        """Run `call` on a thread of its own, so that a stalled network cannot hold up a cancel."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)

        Thread(target=run, daemon=True).start()
        while not wait([future], timeout=0.1).done:
            self.check()
        return future.result()

    def emit(self, event: Event) -> None:
        if self._listener is not None:
            self._listener(event)
