"""LIBSVM text: a label, then `position:value` for each pixel that is not zero."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import call
from pathlib import Path

import numpy as np

from robustlab.data import limits
from robustlab.data.classes import class_name
from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.parts import Part, Reader, compact, square_shape
from robustlab.data.readers.files.siblings import file_split
from robustlab.data.readers.tables import lines_of
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_FIRST_PAIR = re.compile(rb"(?m)^[-+.\d]+[ \t]+\d+:[-+.\d]")
_LINES_A_CHUNK = 256
_USPS_PIXELS = 256
_USPS_LABELS = {str(digit + 1): str(digit) for digit in range(10)}


def _read(path: Path, progress: Progress) -> list[Part]:
    labels: list[str] = []
    chunks, width = [], 0
    lines = ((number, line) for number, line in lines_of(path) if not line.startswith("#"))
    while batch := list(islice(lines, _LINES_A_CHUNK)):
        progress.update(f"Reading {path.name}", len(labels))
        rows = [_row(line, f"In {path.name}, line {number:,}") for number, line in batch]
        labels += [label for label, _ in rows]
        width = max(width, *(int(pairs[:, 0].max(initial=0)) + 1 for _, pairs in rows))
        limits.check_memory((len(labels), width, 5), path.name, resizable=False)
        chunk = np.zeros((len(rows), width), np.float32)
        for pixels, (_, pairs) in zip(chunk, rows, strict=True):
            pixels[pairs[:, 0].astype(np.intp)] = pairs[:, 1]
        chunks.append(compact(chunk))
    shape, split = (len(labels), width), file_split(path)
    return [Part(path.name, shape, lambda: map(call, chunks), labels, split, is_compacted=True)]


def _row(line: str, place: str) -> tuple[str, Numbers]:
    label, *cells = line.replace(":", " ").split() or [""]
    try:
        pairs = np.array(cells, np.float64).reshape(line.count(":"), 2)
        if ((pairs[:, 0] >= 0) & (pairs[:, 0] <= limits.MOST_SIDE**2)).all():
            return class_name(label).lstrip("+"), pairs
    except ValueError:
        pass
    raise RobustLabError(f"{place} is not a label followed by position:value pairs.")


def _finish(parts: list[Part]) -> list[Part]:
    # Positions count from 1, except in files from scikit-learn, which count from 0.
    start = 0 if any(chunk[:, 0].any() for part in parts for chunk in part.chunks()) else 1
    used = max(part.shape[1] for part in parts) - start
    sample = next((chunk[:, start:] for part in parts for chunk in part.chunks()), np.empty((0, 0)))
    side, channels = _likeliest_shape(used, sample.astype(np.float32))
    width = side * side * channels
    limits.check_memory((sum(p.shape[0] for p in parts), width), parts[0].name, resizable=False)
    guess = f"LIBSVM does not store the size of its images, so {side}×{side} is a guess."

    def chunks(part: Part) -> Iterator[Numbers]:
        for chunk in part.chunks():
            yield np.pad(chunk[:, start:], ((0, 0), (0, width + start - chunk.shape[1])))

    whole = [
        replace(p, shape=(p.shape[0], width), chunks=partial(chunks, p), notes=(guess,))
        for p in parts
    ]
    labels = {label for part in parts for label in part.labels or ()}
    named = "usps" in parts[0].name.lower()
    if width != _USPS_PIXELS or not labels <= set(_USPS_LABELS) or not (named or "10" in labels):
        return whole
    note = "LIBSVM's USPS labels count from 1, so 1 to 10 are read as the digits 0 to 9."
    return [
        replace(part, labels=[_USPS_LABELS[label] for label in part.labels or ()], notes=(note,))
        for part in whole
    ]


def _likeliest_shape(used: int, rows: Numbers) -> tuple[int, int]:
    """The side and channels of images whose last pixels, being zero, may all be left out.

    It is the least square that holds them, unless pixels are clearly more like those that
    another would put below them.
    """
    grey, colour = (math.ceil(math.sqrt(max(used, 0) / channels)) for channels in (1, 3))
    exact = square_shape(used)
    least = (exact[0], exact[2]) if exact else (grey, 1)

    def roughness(shape: tuple[int, int]) -> float:
        steps = [step for step in (shape[0], math.prod(shape)) if 0 < step < rows.shape[1]]
        changes = (np.abs(rows[:, step:] - rows[:, :-step]).mean() for step in steps)
        return float(min(changes, default=math.inf))

    best = min(
        [*((side, 1) for side in range(grey, grey * 3 // 2 + 1)), (colour, 3)], key=roughness
    )
    return best if roughness(best) < (0.8 if exact else 0.97) * roughness(least) else least


LIBSVM = Reader(
    "LIBSVM",
    lambda path, head: _FIRST_PAIR.search(head) is not None and b"\0" not in head,
    _read,
    finish=_finish,
    unmarked_is_training=True,
)
