"""Keeping every core busy. NumPy, OpenCV and the model runtimes all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import ceil
from typing import TypeVar

_T = TypeVar("_T")
_Item = TypeVar("_Item")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Each may hold its own copy of a model.
_MOST_THREADS = 8


def ahead(calls: Iterable[Callable[[], _T]], threads: int) -> Generator[_T]:
    """Their results in order, with only `threads` more under way than have been asked for."""
    with ThreadPoolExecutor(threads, thread_name_prefix="robustlab-ahead") as pool:
        coming: deque[Future[_T]] = deque()
        for call in calls:
            coming.append(pool.submit(call))
            if len(coming) > threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()


def across_cores(work: Callable[[_Item], _T], items: Sequence[_Item]) -> list[_T]:
    """Each thread takes one run of them, since an item may be too little work to hand over."""
    size = ceil(len(items) / min(CORES, _MOST_THREADS))
    if size == len(items):
        return [work(item) for item in items]
    runs = (items[start : start + size] for start in range(0, len(items), size))
    with ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="robustlab-core") as pool:
        return [each for done in pool.map(lambda run: [*map(work, run)], runs) for each in done]
