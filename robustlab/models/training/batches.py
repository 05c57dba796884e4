"""Which training images a learner sees next, drawn on other threads just ahead of need."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import prod

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Floats, Labels
from robustlab.models.classifier import Probabilities, slices
from robustlab.models.training.job import TrainingJob
from robustlab.threads import ahead

Indices = NDArray[np.intp]
Draw = Callable[[Indices, int], tuple[NDArray[np.generic], Labels]]
"""From rows and the round's number to the learner's inputs and the outputs it should choose."""

# An image's chance of being in a round, by how far its label leads the best other class.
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

    def note(self, rows: Indices, margins: Floats) -> None:
        """Take in how far each label's probability led, averaged with what came before."""
        if self._skips_settled:
            before = self._margins[rows]
            self._margins[rows] = np.where(np.isnan(before), margins, (before + margins) / 2)

    def next(self, batch_size: int) -> tuple[Indices, Floats]:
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
class TrainingBatch:
    inputs: Floats
    targets: Labels
    weights: Floats
    _rows: Indices
    _stands_for: Floats
    _sampler: ImportanceSampler

    def mark(self, probabilities: Probabilities) -> NDArray[np.floating]:
        """Gives the loss, hits and count, scaled up to the images that were skipped."""
        is_target = self.targets[:, None] == np.arange(probabilities.shape[1])
        right = probabilities[is_target]
        self._sampler.note(
            self._rows, right - probabilities.max(axis=1, where=~is_target, initial=0)
        )
        losses = -np.log(np.maximum(right, np.finfo(np.float32).tiny))
        hits = probabilities.argmax(axis=1) == self.targets
        sums: NDArray[np.floating] = (
            np.array([losses, hits, np.ones_like(right)]) * self._stands_for
        ).sum(1)
        return sums


def feed(
    job: TrainingJob, draw: Draw, sampler: ImportanceSampler, size: int, threads: int
) -> Generator[TrainingBatch]:
    """Endless batches. They depend on `threads`, which sets how far ahead rounds are chosen."""
    spec = job.task.spec
    drawn = size * max(
        1, _DRAWN_VALUES // (size * max(prod(spec.shape), prod(spec.corrupted_shape)))
    )
    image_weights = job.image_weights

    def batches(rows: Indices, stands_for: Floats, number: int) -> list[TrainingBatch]:
        inputs, targets = draw(rows, number)
        floats, weights = inputs.astype(np.float32, copy=False), image_weights[rows]
        return [
            TrainingBatch(floats[at], targets[at], weights[at], rows[at], stands_for[at], sampler)
            for at in slices(len(rows), size)
        ]

    def draws() -> Iterator[Callable[[], list[TrainingBatch]]]:
        for number in sampler.numbers:
            rows, stands_for = sampler.next(size)
            for at in slices(len(rows), drawn):
                yield partial(batches, rows[at], stands_for[at], number)

    with closing(ahead(draws(), threads)) as rounds:
        for each in rounds:
            yield from each
