"""Putting test images, or a whole dataset, through a condition, and models through both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robustlab.corruptions import Condition, corrupt
from robustlab.data import Dataset
from robustlab.images import Images
from robustlab.models.examples import Examples
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.runs.run import Predictions

_KEPT_BYTES = 600_000_000


class Scorer:
    """Makes each corrupted test set once for all models, as far as a memory budget allows."""

    def __init__(self, test: Examples, seed: int) -> None:
        self._test, self._seed = test, seed
        self._kept: dict[Condition, Images] = {}

    def score(
        self, model: Model, conditions: Sequence[Condition], progress: Progress
    ) -> dict[Condition, Predictions]:
        scores = {}
        for done, condition in enumerate(conditions):
            progress.update(f"Testing {model.recipe.name}", done, len(conditions), str(condition))
            probabilities = model.probabilities(self._images(condition, progress), progress)
            scores[condition] = Predictions(
                probabilities.argmax(axis=1).astype(np.int16),
                probabilities.max(axis=1).astype(np.float16),
            )
        return scores

    def _images(self, condition: Condition, progress: Progress) -> Images:
        if condition in self._kept:
            return self._kept[condition]
        images = corrupt(
            self._test.images(),
            condition,
            seed=self._seed,
            background=self._test.task.spec.background,
            keys=self._test.keys,
            progress=progress,
        )
        if images.nbytes * (len(self._kept) + 1) <= _KEPT_BYTES:
            self._kept[condition] = images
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
