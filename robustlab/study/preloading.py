"""Doing beforehand what the core otherwise does on first use, for a program with threads."""

from importlib import import_module

import numpy as np

from robustlab.corruptions import CORRUPTIONS, Condition, Step, corrupt

_SHARED_LIBRARIES = ("PIL.Image", "h5py", "matplotlib.figure", "requests", "scipy.sparse")


def import_shared_libraries() -> None:
    """Import the large libraries that Keras uses as well as the readers and the report.

    Two threads that import one of them at the same moment can deadlock, and Python then breaks one
    of the imports. So the thread that loads data calls this before another one starts Keras.
    """
    for name in _SHARED_LIBRARIES:
        import_module(name)


def prepare_corruptions() -> None:
    """Some corruptions build a texture or a table when they are first applied."""
    blank = np.zeros((1, 28, 28, 1), np.uint8)
    for name in CORRUPTIONS:
        corrupt(blank, Condition((Step(name, severity=1),)), seed=0, background=None)
