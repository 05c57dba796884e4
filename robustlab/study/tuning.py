"""The images that a fix learns from, and fine-tuning a model from elsewhere on them."""

from dataclasses import replace

import numpy as np

from robustlab.data import DataRequest, Dataset, Split, open_dataset
from robustlab.errors import RobustLabError
from robustlab.models.examples import Examples
from robustlab.models.model import Model, train_model
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.tuning.recipe import TunedRecipe
from robustlab.progress import Notice, Progress
from robustlab.study.fields.labels import UNKNOWN, match_labels
from robustlab.study.runs.run import Run

_VALIDATION_SHARE, _MOST_VALIDATION = 0.1, 1000


def tune(
    recipe: TunedRecipe, original: Model, run: Run, dataset: Dataset, seed: int, progress: Progress
) -> tuple[Model, TrainingRecord]:
    source = open_training_data(recipe.data, run, dataset, progress) if recipe.data else dataset
    starting = recipe.starting_from(original, run.manifest.revisions.photo_side)
    job = TrainingJob(starting, run.study.training, *train_and_validation(source), seed)
    model, record = train_model(job, progress)
    return replace(model, recipe=recipe, task=run.dataset.task), record


def train_and_validation(dataset: Dataset) -> tuple[Examples, Examples]:
    """If the data has no validation images, a few of the training images serve."""
    train, validation = (Examples.of(dataset, s) for s in (Split.TRAIN, Split.VALIDATION))
    if len(validation):
        return train, validation
    count = min(int(_VALIDATION_SHARE * len(train)), _MOST_VALIDATION)
    return train.only(slice(count, None)), train.only(slice(count))


def open_training_data(path: str, run: Run, own: Dataset, progress: Progress) -> Dataset:
    """Training images for a run that has none, with its classes and none of the images it tests.

    Whatever must not be trained on is marked as a test image.
    """
    spec = own.spec
    request = DataRequest(
        paths=(path,),
        size=spec.shape[:2],
        colour="grey" if spec.shape[2] == 1 else "colour",
        kind=spec.kind or "auto",
        revision=run.study.data.revision,
        train=False,
    )
    data = open_dataset(request, progress)
    matched = match_labels(data.classes, own.classes)
    if matched.missing:
        others = f" It has {matched.unknown} instead." if matched.unknown else ""
        raise RobustLabError(
            f"{data.name} has no images of {matched.missing}, which a model trained on it would "
            f"forget.{others}"
        )
    labels = matched.labels[data.labels]
    splits = data.splits.copy()
    if Split.TRAIN not in splits:
        splits[splits == Split.TEST] = Split.TRAIN
    tested = np.concatenate([run.test.keys, *(field.keys for field in run.fields)])
    is_tested = (splits < Split.TEST) & np.isin(data.keys, tested)
    splits[is_tested | (labels == UNKNOWN)] = Split.TEST
    if len(set(labels[splits == Split.TRAIN])) < len(own.classes):
        raise RobustLabError(
            f"The run is tested on the images in {data.name}, so a fix must not train on them. "
            "Give other images of every class."
        )
    if is_tested.any():
        progress.emit(Notice(f"{is_tested.sum():,} images are left out, as the run tests on them."))
    if matched.unknown:
        progress.emit(Notice(f"Images of {matched.unknown} are left out: no class of the run."))
    return replace(data, labels=labels.clip(0), classes=own.classes, splits=splits)
