"""Large libraries that both Keras and the loading thread import on first use.

Two threads that import one of them at the same moment can deadlock, and Python then breaks one
of the imports. So the loading thread imports them all before any Keras work begins.
"""

from importlib import import_module

_SHARED = ("PIL.Image", "h5py", "matplotlib.figure", "requests", "sklearn")


def import_shared_libraries() -> None:
    for name in _SHARED:
        import_module(name)
