"""How sure a model is of its validation images, kept so that a threshold can be chosen later."""

import numpy as np
from numpy.typing import NDArray

from robustlab.arrays import Arrays
from robustlab.data import Dataset, Split
from robustlab.models.classifier import slices
from robustlab.models.examples import Examples
from robustlab.models.model import Model
from robustlab.models.recipe import TrainedRecipe
from robustlab.progress import Progress
from robustlab.study.runs.run import Run

_KEY = "validation_answers"
_BLOCK = 64


def measure(model: Model, run: Run, dataset: Dataset, progress: Progress) -> Arrays:
    """Nothing for a model from elsewhere, which may have been trained on these very images."""
    if not isinstance(model.recipe, TrainedRecipe):
        return {}
    examples = Examples.of(dataset, Split.VALIDATION)
    others = dataset.keys[dataset.splits != Split.VALIDATION]
    rows = np.flatnonzero(~np.isin(examples.keys, others))
    side = model.clean_side(run.manifest.revisions.photo_side)
    answers = np.empty((2, len(rows)), np.float16)
    for block in slices(len(rows), _BLOCK if side else len(examples) + 1):
        scores = model.probabilities(examples.photos(rows[block], side)[:], progress)
        answers[:, block] = scores.max(1), scores.argmax(1) == examples.labels[rows[block]]
    return {_KEY: answers}


def stored(extras: Arrays) -> tuple[NDArray[np.float16], NDArray[np.bool_]]:
    """Each image's confidence, and whether it was right. Empty if the run kept none."""
    confidence, right = extras.get(_KEY, np.empty((2, 0), np.float16))
    return confidence, right == 1
