"""Decoded folders and unpacked archives, kept on disk within one budget."""

import math
import os
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import xxhash

from robustlab.data import limits
from robustlab.errors import RobustLabError
from robustlab.folders import cache_folder
from robustlab.images import Images

_SIZE_FILE = ".bytes"
_ABANDONED_AFTER_S = 24 * 3600
_MOST_LARGE = 2

in_use: deque[Path] = deque(maxlen=12)
"""The entries opened last. An open dataset still reads their files, so they are spared."""


def entry_for(*identity: object) -> Path:
    """The folder that holds, or will hold, what `identity` describes."""
    return cache_folder() / "data" / xxhash.xxh3_128_hexdigest(repr(identity).encode())


def stamps_of(paths: list[Path]) -> list[tuple[Path, int, int, int]]:
    """An identity for files, which changes whenever one of them does."""
    return [(p.resolve(), (s := p.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for p in paths]


def is_kept(entry: Path) -> bool:
    """Asking counts as use: the entries unused for longest are the first to go."""
    with suppress(OSError):
        os.utime(entry / _SIZE_FILE)
        return True
    return False


def has_room(size: int) -> bool:
    """Half of the disk's free space is always left alone."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        return 2 * size <= shutil.disk_usage(cache_folder()).free
    return False


def empty_images(shape: tuple[int, ...], name: str) -> Images:
    """Room for images: in memory if they are few, and else in a file that goes when they do."""
    limits.check_count(shape[0], name)
    if (size := math.prod(shape)) <= limits.MOST_HELD:
        return np.empty(shape, np.uint8)
    if not has_room(size):
        raise RobustLabError(
            f"{name} would take {size / limits.GB:,.1f} GB in {cache_folder()}, which is over half "
            "of the free space there. Make room, or choose a smaller working size (--size) or "
            "grey (--colour grey)."
        )
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        return np.asarray(np.memmap(file, np.uint8, "w+", shape=shape))


@contextmanager
def filling(entry: Path) -> Iterator[Path]:
    """Yields an empty folder that becomes `entry` once it is complete."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(prefix="partial-", dir=entry.parent))
    try:
        yield partial
        size = sum(path.stat().st_size for path in partial.rglob("*"))
        (partial / _SIZE_FILE).write_text(str(size))
        _make_room(entry.parent, size)
        if not is_kept(entry):  # another process may have been quicker
            discard(entry)
            partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def discard(entry: Path) -> None:
    with suppress(OSError):
        (entry / _SIZE_FILE).unlink()
    shutil.rmtree(entry, ignore_errors=True)


def _make_room(folder: Path, needed: int) -> None:
    entries = []
    for entry in folder.iterdir():
        with suppress(OSError, ValueError):
            if not entry.name.startswith("partial-"):
                marker = entry / _SIZE_FILE
                entries.append((marker.stat().st_mtime_ns, int(marker.read_text()), entry))
            elif time.time() - entry.stat().st_mtime > _ABANDONED_AFTER_S:
                discard(entry)
    # The newest few that would swamp the budget are kept beside it.
    large = int(2 * needed > limits.CACHE_BUDGET)
    needed = 0 if large else needed
    for _, size, entry in sorted(entries, reverse=True):
        if is_large := 2 * size > limits.CACHE_BUDGET:
            large += 1
        else:
            needed += size
        is_over = large > _MOST_LARGE if is_large else needed > limits.CACHE_BUDGET
        if is_over and entry not in in_use:
            discard(entry)
