"""Which training images a learner sees next, drawn on other threads just ahead of need."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from math import prod

import numpy as np
from numpy.typing import NDArray

from robustlab.models.classifier import Probabilities
from robustlab.models.lesson import Labels, Lesson

Rows = NDArray[np.intp]
Floats = NDArray[np.float32]
Draw = Callable[[Rows, int], tuple[NDArray[np.generic], Labels]]
"""From rows and the round's number to the learner's inputs and the outputs it should choose."""

# An image is in every round until the right answer gets this probability...
_UNSURE = 0.72
# ...and in this share of them from this probability on, which label smoothing just allows.
_SURE, _LEAST_CHANCE = 0.94, 0.07
# Corruption is cheapest in bulk, so the images of many batches are drawn together.
_DRAWN_VALUES = 1_600_000


class Rounds:
    """Shuffled rounds through the training set, which can skip most images already mastered."""

    def __init__(self, images: int, random: np.random.Generator, *, skips_mastered: bool) -> None:
        self._random, self._skips_mastered = random, skips_mastered
        self._mastery = np.full(images, np.nan, np.float32)

    def note(self, rows: Rows, right: Floats) -> None:
        """Take in the probability given to each right answer, averaged with what came before."""
        if self._skips_mastered:
            before = self._mastery[rows]
            self._mastery[rows] = np.where(np.isnan(before), right, (before + right) / 2)

    def next(self, batch_size: int) -> tuple[Rows, Floats]:
        """Whole batches of distinct rows, and how many images each of them stands for."""
        chances = np.interp(np.nan_to_num(self._mastery), (_UNSURE, _SURE), (1, _LEAST_CHANCE))
        size = max(1, int(chances.sum()) // batch_size) * batch_size
        rows = self._random.permutation(
            np.argsort(self._random.random(len(chances)) / chances)[:size]
        )
        return rows, (1 / chances[rows]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Floats
    targets: Labels
    weights: Floats
    _rows: Rows
    _stands_for: Floats
    _rounds: Rounds

    def mark(self, answers: Probabilities) -> NDArray[np.floating]:
        """Note the answers. Gives their loss, hits and count, scaled up to the images skipped."""
        right = answers[np.arange(len(answers)), self.targets]
        self._rounds.note(self._rows, right)
        losses = -np.log(np.maximum(right, np.finfo(np.float32).tiny))
        hits = answers.argmax(axis=1) == self.targets
        sums: NDArray[np.floating] = (
            np.array([losses, hits, np.ones_like(right)]) * self._stands_for
        ).sum(1)
        return sums


def feed(lesson: Lesson, draw: Draw, rounds: Rounds, size: int, threads: int) -> Generator[Batch]:
    """Endless batches. They depend on `threads`, which sets how far ahead rounds are chosen."""
    drawn = size * max(1, _DRAWN_VALUES // (size * prod(lesson.task.framing.shape)))
    image_weights = lesson.image_weights

    def batches(rows: Rows, stands_for: Floats, number: int) -> list[Batch]:
        inputs, targets = draw(rows, number)
        floats, weights = inputs.astype(np.float32, copy=False), image_weights[rows]
        return [
            Batch(floats[at], targets[at], weights[at], rows[at], stands_for[at], rounds)
            for at in _pieces(len(rows), size)
        ]

    with ThreadPoolExecutor(threads, thread_name_prefix="robustlab-augment") as drawers:
        coming: deque[Future[list[Batch]]] = deque()
        for number in count():
            rows, stands_for = rounds.next(size)
            for at in _pieces(len(rows), drawn):
                coming.append(drawers.submit(batches, rows[at], stands_for[at], number))
                if len(coming) > threads:
                    yield from coming.popleft().result()


def _pieces(length: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))
