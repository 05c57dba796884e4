"""Decoded folders and unpacked archives, kept on disk within one budget."""

import os
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from robustlab.data import limits
from robustlab.folders import cache_folder

_SIZE_FILE = ".bytes"
_ABANDONED_AFTER_S = 24 * 3600

in_use: deque[Path] = deque(maxlen=4)
"""The archives opened last. An open dataset still reads their files, so they are spared."""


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
    for _, size, entry in sorted(entries, reverse=True):
        needed += size
        if needed > limits.CACHE_BUDGET and entry not in in_use:
            discard(entry)
