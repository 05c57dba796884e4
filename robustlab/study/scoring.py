"""Putting test images through a condition, and then through a model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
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

_KEPT_BYTES, _BLOCK_BYTES = 600_000_000, 100_000_000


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

    def score(
        self, model: Model, tests: Sequence[Test], progress: Progress
    ) -> dict[Condition, Predictions]:
        scores = {test.condition: unscored(len(self.examples)) for test in tests}
        sides = {
            t: self._side if t.condition.steps else model.clean_side(self._side) for t in tests
        }
        stage, done, total = f"Testing {model.recipe.name}", 0, sum(len(t.rows) for t in tests)
        for side in dict.fromkeys(sides.values()):
            # Photos are read from their files a block at a time, and all tests are made from that.
            size = max(1, _BLOCK_BYTES // (4 * side**2 if side else prod(self.run.tested_shape)))
            for block in slices(len(self.examples), size):
                progress.update(stage, done, total)
                photos = self.examples.photos(block, side)[:]
                for test in (each for each in tests if sides[each] == side):
                    progress.update(stage, done, total, str(test.condition))
                    rows = test.rows[(block.start <= test.rows) & (test.rows < block.stop)]
                    if len(rows):
                        shown = self._shown(
                            model, test.condition, take(photos, rows - block.start), rows, progress
                        )
                        probabilities = model.probabilities(shown, progress)
                        enter(scores[test.condition], rows, probabilities, self.examples.labels)
                        done += len(rows)
        return scores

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
        if (total := self._kept_bytes + _bytes(shown)) <= _KEPT_BYTES:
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
