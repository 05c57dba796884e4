"""Putting test images through a condition, and then through a model."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import Condition
from robustlab.data.photos import take
from robustlab.images import Labels, Photos
from robustlab.models.classifier import Probabilities, slices
from robustlab.models.examples import Examples
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.runs.run import UNSCORED, Predictions, Run
from robustlab.threads import CORES, ahead

_KEPT_BYTES, _BLOCK_BYTES = 600_000_000, 100_000_000
# A piece is corrupted while the one before it is scored.
_PIECE_VALUES, _FEWEST_IN_PIECE = 1_600_000, 32
_THREADS = min(CORES, 4)

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Test:
    """Some of a run's images, and a way to change them."""

    rows: NDArray[np.intp]
    condition: Condition


class Scorer:
    """Makes each test's images once for all models, as far as a memory budget allows."""

    def __init__(self, run: Run, examples: Examples) -> None:
        self.run, self.examples = run, examples
        self._side = run.manifest.revisions.photo_side
        self._kept: dict[Hashable, Photos] = {}
        self._kept_bytes = 0
        self._room = _KEPT_BYTES if len(run.study.models) * run.study.repeats > 1 else 0

    def pieces(
        self, model: Model, tests: Sequence[Test], progress: Progress
    ) -> Iterator[tuple[Condition, Rows, Probabilities]]:
        """The model runs on this thread alone, as Keras and a user's function may need."""
        for condition, rows, shown in ahead(self._to_show(model, tests, progress), _THREADS):
            yield condition, rows, model.probabilities(shown, progress)

    def forget(self) -> None:
        """For when no other model will want the images made so far."""
        self._kept, self._kept_bytes = {}, 0

    def _to_show(
        self, model: Model, tests: Sequence[Test], progress: Progress
    ) -> Iterator[Callable[[], tuple[Condition, Rows, Photos]]]:
        def piece(
            condition: Condition, photos: Photos, block: Rows, rows: Rows
        ) -> tuple[Condition, Rows, Photos]:
            own = take(photos, np.searchsorted(block, rows))
            return condition, rows, self._shown(model, condition, own, rows, progress)

        by_side: dict[int | None, list[Test]] = {}
        for test in tests:
            side = self._side if test.condition.steps else model.clean_side(self._side)
            by_side.setdefault(side, []).append(test)
        largest = max(map(prod, (self.run.tested_shape, model.classifier.preprocessing.shape)))
        size = max(_FEWEST_IN_PIECE, _PIECE_VALUES // largest)
        for side, alike in by_side.items():
            needed = np.unique(np.concatenate([test.rows for test in alike]))
            # Photos are read from their files a block at a time, and all tests are made from that.
            held = max(1, _BLOCK_BYTES // (4 * side**2 if side else prod(self.run.tested_shape)))
            for block in (needed[at] for at in slices(len(needed), min(held, size))):
                progress.check()
                photos = self.examples.photos(block, side)[:]
                for test in alike:
                    if len(rows := test.rows[(block[0] <= test.rows) & (test.rows <= block[-1])]):
                        yield partial(piece, test.condition, photos, block, rows)

    def _shown(
        self,
        model: Model,
        condition: Condition,
        photos: Photos,
        rows: NDArray[np.intp],
        progress: Progress,
    ) -> Photos:
        if not condition.steps:
            return photos
        # Models that were trained here share their resizing too, and far more of those fit.
        shared = model.classifier.preprocessing if model.takes_resized and self._side else None
        key = condition, rows.tobytes(), shared and (shared.shape, shared.resize)
        if key in self._kept:
            return self._kept[key]
        shown = self.run.as_tested(photos, condition, rows, progress)
        if shared:
            shown = shared.resized(shown).astype(np.uint8, copy=False)
        if (total := self._kept_bytes + _bytes(shown)) <= self._room:
            self._kept[key], self._kept_bytes = shown, total
        return shown


def _bytes(photos: Photos) -> int:
    return photos.nbytes if isinstance(photos, np.ndarray) else sum(p.nbytes for p in photos)


def unscored(count: int) -> Predictions:
    predicted, rank = np.full((2, count), UNSCORED, np.int16)
    return Predictions(predicted, np.zeros(count, np.float16), rank)


def enter(into: Predictions, rows: NDArray[np.intp], scores: Probabilities, labels: Labels) -> None:
    assert into.rank is not None
    labels = labels[rows]
    into.predicted[rows], into.confidence[rows] = scores.argmax(axis=1), scores.max(axis=1)
    true = np.take_along_axis(scores, labels[:, None], axis=1)
    # A tie goes to the earlier class, as it does for the prediction.
    wins_tie = (scores == true) & (np.arange(scores.shape[1]) < labels[:, None])
    into.rank[rows] = ((scores > true) | wins_tie).sum(axis=1)
