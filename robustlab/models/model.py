"""A trained recipe: its denoiser and classifier together, whatever their kind."""

import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import prod
from pathlib import Path

import numpy as np

from robustlab.arrays import blamed_on, read_arrays, write_arrays
from robustlab.corruptions import rotate
from robustlab.data.photos import by_shape
from robustlab.errors import RobustLabError
from robustlab.images import Images, Photos, Pixels, Shape
from robustlab.models.classifier import Classifier, Enlarging, Probabilities, chunks
from robustlab.models.examples import Task
from robustlab.models.memory import out_of_memory_explained
from robustlab.models.pca import Pca
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.recipe import Recipe, TrainedRecipe
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress

_PCA = "pca.npz"
_CLEAN_SIDES = 4


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    task: Task
    classifier: Classifier
    pca: Pca | None
    """The denoiser that every image passes through first."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The task's, and then any that only this model has."""
        return (*self.task.classes, *getattr(self.classifier, "extra_classes", ()))

    def clean_side(self, side: int | None) -> int | None:
        """A model that resizes photos itself gets larger clean ones, as it would in real use."""
        return side if self.takes_resized else side and _CLEAN_SIDES * side

    @property
    def takes_resized(self) -> bool:
        """Whether it was trained on images that RobustLab resized, and so may be given those."""
        resize = self.classifier.preprocessing.resize
        return resize == "working" or isinstance(self.recipe, TrainedRecipe)

    def probabilities(self, photos: Photos, progress: Progress) -> Probabilities:
        """(N, classes)."""
        views = [photos]
        if self.recipe.average_turns:
            if self.takes_resized:
                photos = self._for_denoiser(photos).astype(np.uint8)
            views = [by_shape(photos, partial(self._rotated, 90.0 * n)) for n in range(4)]
        mean: Probabilities = np.mean([self.outputs(v, progress).sum(axis=2) for v in views], 0)
        return mean

    def outputs(self, photos: Photos, progress: Progress) -> Probabilities:
        """(N, classes, the recipe's outputs per class)."""
        classifier, pieces = self.classifier, []
        shapes = [photos[0].shape, classifier.preprocessing.shape]
        shapes += [classifier.inner_shape] if isinstance(classifier, Enlarging) else []
        for rows in chunks(len(photos), max(shapes, key=prod)):
            progress.check()
            with out_of_memory_explained(progress):
                if classifier.preprocessing.resize == "none":
                    pieces.append(np.array(by_shape(photos[rows], self._predict)))
                else:
                    pieces.append(self._predict(photos[rows]))
        outputs = np.concatenate(pieces)
        if not np.isfinite(outputs).all():
            raise RobustLabError(f"'{self.recipe.name}' gives scores that are not numbers.")
        return outputs.reshape(len(photos), -1, self.recipe.outputs_per_class)

    def denoised(self, photos: Photos) -> Photos | Pixels:
        return photos if self.pca is None else self.pca.denoise(self._for_denoiser(photos))

    def _predict(self, photos: Photos, _: object = None) -> Probabilities:
        inputs = self.classifier.preprocessing.apply(self.denoised(photos))
        return self.classifier.probabilities(inputs)

    def _rotated(self, degrees: float, images: Images, _: object) -> Images:
        return rotate(
            images, np.full(len(images), degrees), self.task.spec.background, reflect=True
        )

    def _for_denoiser(self, photos: Photos) -> Pixels:
        shape = _denoised_shape(self.recipe, self.classifier, self.task)
        return Preprocessing(shape=shape, resize=self.task.resize).resized(photos)

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        if self.pca is not None:
            write_arrays(folder / _PCA, asdict(self.pca))


def train_model(job: TrainingJob, progress: Progress) -> tuple[Model, TrainingRecord]:
    recipe, task = job.recipe, job.task
    recipe.prepare(job.training, progress)
    started = time.perf_counter()
    job = job.at_input_size().with_fitted_denoiser(progress)
    with out_of_memory_explained(progress):
        classifier, record = recipe.fit(job, progress)
    record = replace(
        record,
        seconds=time.perf_counter() - started,
        revision=job.revision,
        preprocessing=classifier.preprocessing,
        pca_components=None if job.pca is None else len(job.pca),
    )
    return Model(recipe, task, classifier, job.pca if recipe.denoises_input else None), record


def load_model(
    folder: Path, recipe: Recipe, training: Training, task: Task, progress: Progress
) -> Model:
    classifier = recipe.load(folder, training, task, progress)
    shape = _denoised_shape(recipe, classifier, task)
    pca = _load_pca(folder, shape) if recipe.denoises_input else None
    return Model(recipe, task, classifier, pca)


def _denoised_shape(recipe: Recipe, classifier: Classifier, task: Task) -> Shape:
    return classifier.preprocessing.shape if isinstance(recipe, TrainedRecipe) else task.spec.shape


def _load_pca(folder: Path, shape: Shape) -> Pca:
    with blamed_on(folder / _PCA):
        pca = Pca(**read_arrays(folder / _PCA))
        pca.denoise(np.zeros((1, *shape), np.uint8))
    return pca
