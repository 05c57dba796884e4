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
from robustlab.models.training.job import Labels, TrainingJob

Rows = NDArray[np.intp]
Floats = NDArray[np.float32]
Draw = Callable[[Rows, int], tuple[NDArray[np.generic], Labels]]
"""From rows and the round's number to the learner's inputs and the outputs it should choose."""

# An image's chance of being in a round, by how far its label leads the best other answer.
# Label smoothing allows a lead of 0.95 at most.
_MARGINS = (-0.46, -0.25, 0.5, 0.93)
_CHANCES = (0.07, 1, 1, 0.07)
# Corruption is cheapest in bulk, so the images of many batches are drawn together.
_DRAWN_VALUES = 1_600_000


class ImportanceSampler:
    """Shuffled rounds through the training set, which can skip most images that are settled.

    An image that is surely wrong counts as settled too, or wrong labels would fill the rounds.
    """

    def __init__(self, images: int, random: np.random.Generator, *, skips_settled: bool) -> None:
        self._random, self._skips_settled = random, skips_settled
        self._margins = np.full(images, np.nan, np.float32)
        self.numbers = count()

    def note(self, rows: Rows, margins: Floats) -> None:
        """Take in how far each label's probability led, averaged with what came before."""
        if self._skips_settled:
            before = self._margins[rows]
            self._margins[rows] = np.where(np.isnan(before), margins, (before + margins) / 2)

    def next(self, batch_size: int) -> tuple[Rows, Floats]:
        """Whole batches of distinct rows, and how many images each of them stands for."""
        chances = np.interp(np.nan_to_num(self._margins), _MARGINS, _CHANCES)
        size = max(1, int(chances.sum()) // batch_size) * batch_size
        # Priority sampling (Duffield and others, 2007): the first one left out sets the odds.
        places = self._random.random(len(chances)) / chances
        order = np.argsort(places)
        cut = places[order[size]] if size < len(order) else np.inf
        rows = self._random.permutation(order[:size])
        return rows, np.maximum(1, 1 / (chances[rows] * cut)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Floats
    targets: Labels
    weights: Floats
    _rows: Rows
    _stands_for: Floats
    _rounds: ImportanceSampler

    def mark(self, answers: Probabilities) -> NDArray[np.floating]:
        """Note the answers. Gives their loss, hits and count, scaled up to the images skipped."""
        is_target = self.targets[:, None] == np.arange(answers.shape[1])
        right = answers[is_target]
        self._rounds.note(self._rows, right - answers.max(axis=1, where=~is_target, initial=0))
        losses = -np.log(np.maximum(right, np.finfo(np.float32).tiny))
        hits = answers.argmax(axis=1) == self.targets
        sums: NDArray[np.floating] = (
            np.array([losses, hits, np.ones_like(right)]) * self._stands_for
        ).sum(1)
        return sums


def feed(
    job: TrainingJob, draw: Draw, rounds: ImportanceSampler, size: int, threads: int
) -> Generator[Batch]:
    """Endless batches. They depend on `threads`, which sets how far ahead rounds are chosen."""
    drawn = size * max(1, _DRAWN_VALUES // (size * prod(job.task.spec.shape)))
    image_weights = job.image_weights

    def batches(rows: Rows, stands_for: Floats, number: int) -> list[Batch]:
        inputs, targets = draw(rows, number)
        floats, weights = inputs.astype(np.float32, copy=False), image_weights[rows]
        return [
            Batch(floats[at], targets[at], weights[at], rows[at], stands_for[at], rounds)
            for at in _pieces(len(rows), size)
        ]

    with ThreadPoolExecutor(threads, thread_name_prefix="robustlab-augment") as drawers:
        coming: deque[Future[list[Batch]]] = deque()
        for number in rounds.numbers:
            rows, stands_for = rounds.next(size)
            for at in _pieces(len(rows), drawn):
                coming.append(drawers.submit(batches, rows[at], stands_for[at], number))
                if len(coming) > threads:
                    yield from coming.popleft().result()


def _pieces(length: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))
