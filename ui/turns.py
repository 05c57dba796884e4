"""Spreading long drawing over several turns of the event loop, so that input is never held up."""

from collections.abc import Iterable, Iterator
from math import inf
from time import perf_counter

from PySide6.QtCore import QAbstractEventDispatcher, QObject, QTimer

_TURN_SECONDS = 0.025
_turn_ends = inf


def limit_turns() -> None:
    """Until this is called, all drawing is finished at once."""
    QAbstractEventDispatcher.instance().awake.connect(_begin_turn)


def _begin_turn() -> None:
    global _turn_ends
    _turn_ends = perf_counter() + _TURN_SECONDS


def is_turn_spent() -> bool:
    return perf_counter() > _turn_ends


class Steps(QTimer):
    """Runs a generator, and leaves the rest for the next turn wherever it yields too late."""

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner, singleShot=True, interval=1)
        self._left: Iterator[None] = iter(())
        self.timeout.connect(self._go_on)

    def run(self, steps: Iterable[None]) -> None:
        """What is left of the earlier steps is dropped."""
        self._left = iter(steps)
        self._go_on()

    def drop(self) -> None:
        self.run(())

    def _go_on(self) -> None:
        for _ in self._left:
            if is_turn_spent():
                self.start()
                return
