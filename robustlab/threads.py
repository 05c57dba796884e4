"""Keeping every core busy. NumPy, OpenCV and the model runtimes all release the GIL."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from operator import call

CORES = os.process_cpu_count() or 1
# Each may hold its own copy of a model.
_MOST_THREADS = 8


def ahead[T](calls: Iterable[Callable[[], T]], threads: int) -> Generator[T]:
    """Their results in order, with only `threads` more under way than have been asked for."""
    with ThreadPoolExecutor(threads, thread_name_prefix="robustlab-ahead") as pool:
        yield from pool.map(call, calls, buffersize=threads)


def across_cores[Item, T](work: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
    """Each thread takes one run of them, since an item may be too little work to hand over."""
    size = ceil(len(items) / min(CORES, _MOST_THREADS))
    if size == len(items):
        return [work(item) for item in items]
    runs = (items[start : start + size] for start in range(0, len(items), size))
    with ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="robustlab-core") as pool:
        return [each for done in pool.map(lambda run: [*map(work, run)], runs) for each in done]
