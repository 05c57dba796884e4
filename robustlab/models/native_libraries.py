"""Loading TensorFlow's native libraries without holding up other threads."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

# The first that TensorFlow imports. Loaded through it, the libraries bind as they always do.
_FIRST_EXTENSION = "python/platform/_pywrap_cpu_feature_guard.so"


def preload_tensorflow() -> None:
    """An import holds the interpreter's lock for the half second that they take to load.

    So does `ctypes.CDLL(path)`, but a call of C's own `dlopen` does not. If it fails, the import
    that follows says why.
    """
    if sys.platform != "win32" and (found := find_spec("tensorflow")) and found.origin:
        path = Path(found.origin).parent / _FIRST_EXTENSION
        ctypes.CDLL(None).dlopen(os.fsencode(path), sys.getdlopenflags())
