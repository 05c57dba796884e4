"""Putting test images, or a whole dataset, through a condition, and models through both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import Condition, corrupt
from robustlab.data import Dataset
from robustlab.images import Images
from robustlab.models.classifier import Probabilities
from robustlab.models.examples import Examples
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.runs.run import UNSCORED, Predictions

_KEPT_BYTES = 600_000_000


@dataclass(frozen=True, eq=False)
class Test:
    """Some of a run's images, and a way to change them."""

    rows: NDArray[np.intp]
    condition: Condition


class Scorer:
    """Makes each test's images once for all models, as far as a memory budget allows."""

    def __init__(self, examples: Examples, seed: int) -> None:
        self._examples, self._seed = examples, seed
        self._kept: dict[Test, Images] = {}

    def score(
        self, model: Model, tests: Sequence[Test], progress: Progress
    ) -> dict[Condition, Predictions]:
        scores = {}
        for done, test in enumerate(tests):
            progress.update(f"Testing {model.recipe.name}", done, len(tests), str(test.condition))
            probabilities = model.probabilities(self._images(test, progress), progress)
            scores[test.condition] = self._predictions(probabilities, test.rows)
        return scores

    def _predictions(self, probabilities: Probabilities, rows: NDArray[np.intp]) -> Predictions:
        predicted, rank = np.full((2, len(self._examples)), UNSCORED, np.int16)
        confidence = np.zeros(len(self._examples), np.float16)
        predicted[rows], confidence[rows] = probabilities.argmax(axis=1), probabilities.max(axis=1)
        labels = self._examples.labels[rows, None]
        true = np.take_along_axis(probabilities, labels, axis=1)
        # A tie goes to the earlier class, as it does for the prediction.
        wins_tie = (probabilities == true) & (np.arange(probabilities.shape[1]) < labels)
        rank[rows] = ((probabilities > true) | wins_tie).sum(axis=1)
        return Predictions(predicted, confidence, rank)

    def _images(self, test: Test, progress: Progress) -> Images:
        if test in self._kept:
            return self._kept[test]
        images = corrupt(
            self._examples.images(test.rows),
            test.condition,
            seed=self._seed,
            background=self._examples.task.spec.background,
            keys=self._examples.keys[test.rows],
            progress=progress,
        )
        if images.nbytes * (len(self._kept) + 1) <= _KEPT_BYTES:
            self._kept[test] = images
        return images


def corrupted_copy(
    dataset: Dataset, condition: Condition, seed: int, progress: Progress
) -> Dataset:
    """Every image as a run with this seed would test it."""
    progress.update(f"Applying {condition}")
    images = corrupt(
        dataset.images,
        condition,
        seed=seed,
        background=dataset.background,
        keys=dataset.keys,
        progress=progress,
    )
    return replace(dataset, images=images)
