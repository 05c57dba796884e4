"""Keeping the arrays that a long search found in the cache."""

from collections.abc import Callable
from contextlib import suppress

from robustlab.arrays import Arrays, read_arrays, write_arrays
from robustlab.data import cache
from robustlab.errors import RobustLabError

_FILE = "found.npz"


def remembered(identity: tuple[object, ...], compute: Callable[[], Arrays]) -> Arrays:
    entry = cache.entry_for(*identity)
    if cache.is_kept(entry):
        with suppress(RobustLabError):
            return read_arrays(entry / _FILE)
        cache.discard(entry)
    found = compute()
    with suppress(OSError, RobustLabError), cache.filling(entry) as folder:
        write_arrays(folder / _FILE, found)  # a full or read-only disk only costs time
    return found
