"""How much data RobustLab takes. Each limit is checked before the memory is spent."""

import math
import os

from robustlab.errors import RobustLabError

GB = 10**9


def most_memory() -> int:
    """Unix promises memory that it lacks and later kills the process; Windows refuses at once."""
    if not hasattr(os, "sysconf"):
        return 8 * GB
    return min(8 * GB, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4)


MOST_PIXELS = 260_000_000
MOST_IMAGES = 2_000_000
MOST_CLASSES = 2_000
MOST_MEMORY = most_memory()
MOST_HELD = GB // 2
"""More pixels than this stay on disk, and are read as they are needed."""
MOST_UNPACKED = 20 * GB
MOST_TABLE = GB // 4
CACHE_BUDGET = 4 * GB
LEAST_SIDE, MOST_SIDE = 8, 1024


def check_pixels(height: int, width: int) -> None:
    if height * width > MOST_PIXELS:
        raise RobustLabError(
            f"{width:,}×{height:,} pixels is over the limit of {MOST_PIXELS // 10**6} megapixels; "
            "save a smaller copy"
        )


def check_count(count: int, name: str) -> None:
    if count > MOST_IMAGES:
        raise RobustLabError(
            f"{name} holds more than {MOST_IMAGES:,} images, which is the limit. Open a part of it."
        )


def check_unpacked(size: int, name: str, remedy: str = "Open a part of it.") -> None:
    if size > MOST_UNPACKED:
        raise RobustLabError(
            f"{name} unpacks to more than {MOST_UNPACKED / GB:g} GB, which is the limit. {remedy}"
        )


def check_table(size: int, name: str) -> None:
    if size > MOST_TABLE:
        raise RobustLabError(
            f"{name} holds more than {MOST_TABLE / 10**6:g} MB, the limit for a table in its "
            "format. Save the file names and labels as a CSV file."
        )


def check_memory(shape: tuple[int, ...], name: str, *, resizable: bool = True) -> None:
    """`shape` is that of all the images, at one byte a value."""
    check_count(shape[0], name)
    if math.prod(shape) > MOST_MEMORY:
        remedy = (
            "Choose a smaller working size (--size) or grey (--colour grey)."
            if resizable
            else "Save fewer or smaller images, or save them as class folders and set --size."
        )
        raise RobustLabError(
            f"{name} would take {math.prod(shape) / GB:,.1f} GB of memory, and the limit is "
            f"{MOST_MEMORY / GB:.2g} GB. {remedy}"
        )
