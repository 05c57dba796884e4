"""Loading TensorFlow's native libraries without holding up other threads."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from types import ModuleType

# The first that TensorFlow imports. Loaded through it, the libraries bind as they always do.
_FIRST_EXTENSION = "python/platform/_pywrap_cpu_feature_guard.so"


def preload_tensorflow() -> None:
    """An import holds the interpreter's lock for the half second that they take to load.

    So does `ctypes.CDLL(path)`, but a call of C's own `dlopen` does not. If it fails, the import
    that follows says why.
    """
    if sys.platform != "win32" and (found := find_spec("tensorflow")) and found.origin:
        path, system = Path(found.origin).parent / _FIRST_EXTENSION, ctypes.CDLL(None)
        with _other_extensions_waiting():
            system.dlopen(os.fsencode(path), sys.getdlopenflags())


@contextmanager
def _other_extensions_waiting() -> Iterator[None]:
    """The system loads one library at a time, and an import would keep the lock while it waits."""
    create, is_over = ExtensionFileLoader.create_module, Event()

    def create_later(loader: ExtensionFileLoader, spec: ModuleSpec) -> ModuleType:
        is_over.wait()
        return create(loader, spec)

    ExtensionFileLoader.create_module = create_later  # type: ignore[assignment]
    try:
        yield
    finally:
        ExtensionFileLoader.create_module = create  # type: ignore[method-assign]
        is_over.set()
