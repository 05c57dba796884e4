"""A trained recipe: its denoiser and classifier together, whatever their kind."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import prod
from pathlib import Path

import numpy as np

from robustlab.arrays import blamed_on, read_arrays, write_arrays
from robustlab.corruptions import rotate
from robustlab.errors import RobustLabError
from robustlab.images import Images
from robustlab.models.classifier import Classifier, Probabilities, chunks
from robustlab.models.device import out_of_memory_explained, start_keras
from robustlab.models.examples import Task
from robustlab.models.pca import Pca
from robustlab.models.pretrained.weights import is_pretrained
from robustlab.models.recipe import Recipe, Training
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.progress import Progress

_PCA = "pca.npz"


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    task: Task
    classifier: Classifier
    pca: Pca | None
    """The denoiser that every image passes through first."""

    def probabilities(self, images: Images, progress: Progress) -> Probabilities:
        """(N, classes), for images that match the task's framing."""
        if not self.recipe.average_turns:
            return self._by_class(images, progress)
        background = self.task.spec.background
        turned = (
            rotate(images, np.full(len(images), degrees, float), background)
            for degrees in (0, 90, 180, 270)
        )
        mean: Probabilities = np.mean([self._by_class(each, progress) for each in turned], 0)
        return mean

    def _by_class(self, images: Images, progress: Progress) -> Probabilities:
        summed: Probabilities = self.outputs(images, progress).sum(axis=2)
        return summed

    def outputs(self, images: Images, progress: Progress) -> Probabilities:
        """(N, classes, angle bins), with a single bin unless the recipe reads angles."""
        pieces, shape = [], self.task.spec.shape
        # A classifier that enlarges its images needs fewer at a time.
        largest = max(shape, getattr(self.classifier, "input_shape", shape), key=prod)
        for rows in chunks(len(images), largest):
            progress.check()
            pixels = images[rows] if self.pca is None else self.pca.denoise(images[rows])
            with out_of_memory_explained():
                pieces.append(self.classifier.probabilities(pixels))
        outputs = np.concatenate(pieces)
        if not np.isfinite(outputs).all():
            raise RobustLabError(f"'{self.recipe.name}' gives answers that are not numbers.")
        return outputs.reshape(len(images), len(self.task.classes), -1)

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        if self.pca is not None:
            write_arrays(folder / _PCA, asdict(self.pca))


def train_model(job: TrainingJob, progress: Progress) -> tuple[Model, TrainingRecord]:
    """For a model file, nothing is trained: its input scaling and class order are settled."""
    recipe = job.recipe
    train = _trainer(recipe, job.training, progress)
    started = time.perf_counter()
    job = job.with_fitted_denoiser(progress)
    with out_of_memory_explained():
        classifier, record = train(job, progress=progress)
    record = replace(
        record,
        seconds=time.perf_counter() - started,
        pca_components=None if job.pca is None else len(job.pca),
    )
    pca = job.pca if recipe.denoises_input else None
    return Model(recipe, job.task, classifier, pca), record


def _trainer(
    recipe: Recipe, training: Training, progress: Progress
) -> Callable[..., tuple[Classifier, TrainingRecord]]:
    """Imports what this kind of classifier needs, which is no part of its training time."""
    if recipe.file is not None:
        from robustlab.models.files.evidence import import_classifier

        return partial(import_classifier, given=recipe.file)
    if recipe.classifier != "network":
        from robustlab.models.classical import train_classical

        return train_classical
    device = start_keras(progress)
    if is_pretrained(recipe, training):
        from robustlab.models.pretrained.head import train_pretrained

        return partial(train_pretrained, device=device)
    from robustlab.models.networks.scratch import train_network

    return partial(train_network, device=device)


def load_model(
    folder: Path, recipe: Recipe, training: Training, task: Task, progress: Progress
) -> Model:
    classifier = _load_classifier(folder, recipe, training, task, progress)
    return Model(
        recipe, task, classifier, _load_pca(folder, task) if recipe.denoises_input else None
    )


def _load_classifier(
    folder: Path, recipe: Recipe, training: Training, task: Task, progress: Progress
) -> Classifier:
    if recipe.file is not None:
        from robustlab.models.files.classifier import ImportedClassifier

        return ImportedClassifier.load(folder, task, progress)
    if recipe.classifier != "network":
        from robustlab.models.classical import ClassicalClassifier

        return ClassicalClassifier.load(folder, recipe.classifier, task)
    device = start_keras(progress)
    if is_pretrained(recipe, training):
        from robustlab.models.pretrained.classifier import PretrainedClassifier

        return PretrainedClassifier.load(folder, task, progress)
    from robustlab.models.networks.network import NetworkClassifier

    return NetworkClassifier.load(folder, device)


def _load_pca(folder: Path, task: Task) -> Pca:
    with blamed_on(folder / _PCA):
        pca = Pca(**read_arrays(folder / _PCA))
        pca.denoise(np.zeros((1, *task.spec.shape), np.uint8))
    return pca
