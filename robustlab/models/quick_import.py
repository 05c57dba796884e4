"""Importing Keras without the parts of it that RobustLab never uses."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Keras takes these if it can, for audio and for its wrappers. They are a third of its import.
_UNNEEDED = ("scipy.signal", "sklearn")


class _Refusal:
    """An import hook. Other threads may need the same modules meanwhile, and still get them."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in _UNNEEDED and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name=name)


@contextmanager
def unneeded_extras_hidden() -> Iterator[None]:
    """Also pauses garbage collection, which would keep searching modules that all stay alive."""
    refusal, was_collecting = _Refusal(), gc.isenabled()
    # New lists, since another thread's import may be going through the old one.
    sys.meta_path = [refusal, *sys.meta_path]
    gc.disable()
    try:
        yield
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not refusal]
        if was_collecting:
            gc.enable()
