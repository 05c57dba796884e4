"""Classical classifiers on raw pixels, fitted as in scikit-learn and kept as plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from math import prod, sqrt
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from robustlab.arrays import Arrays, blamed_on, read_arrays, write_arrays
from robustlab.data.images.spec import Size
from robustlab.images import Floats, Shape
from robustlab.models.classifier import WEIGHTS, Classifier, Probabilities, chunks, slices, softmax
from robustlab.models.examples import Examples, Task
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.recipe import TrainedRecipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress

Features = NDArray[np.float32]
Predictor = Callable[[Features], NDArray[np.floating]]
"""Gives a probability for each class that was present in training."""

_GREY = 0.5
# Up to this sum of precisions, rounding moves a log-likelihood by less than 0.01.
_MOST_IN_FLOAT32 = 500_000
_NEIGHBOURS = 5
_COPY = 1e-20
"""The distance of an exact copy, which outvotes all others."""
_HIDDEN_LAYERS = (200, 100)
_MLP_EPOCHS = 200
# An MLP stops once this many epochs have failed to lower its loss, as scikit-learn's `fit` does.
_MLP_PATIENCE = 10
_MLP_IMAGES_SHOWN = 1_000_000
_MLP_PIECE = 4000
# Of training images in memory at once, at four bytes each, and of pixels in one image.
_MOST_VALUES, _MOST_PIXELS = 150_000_000, 96 * 96


def _features(job: TrainingJob, rows: slice, progress: Progress) -> Features:
    """Those training images, each under the one corruption that it keeps."""
    places = np.arange(len(job.train))[rows]
    features = np.empty((len(places), prod(job.task.spec.shape)), np.float32)
    for at in chunks(len(places), job.task.spec.corrupted_shape):
        progress.update(job.stage)
        features[at] = job.draw(places[at], epoch=0)[0].reshape(len(features[at]), -1)
    features /= 255
    return features


def _most_held(job: TrainingJob) -> int:
    return _MOST_VALUES // prod(job.task.spec.shape)


def _fit_naive_bayes(job: TrainingJob, progress: Progress) -> Arrays:
    from sklearn.naive_bayes import GaussianNB

    fitted, labels = GaussianNB(), job.train.labels
    # scikit-learn makes several copies of what it is given.
    for rows in slices(len(labels), _most_held(job) // 8):
        fitted.partial_fit(_features(job, rows, progress), labels[rows], np.unique(labels))
    return {"theta_": fitted.theta_, "var_": fitted.var_, "class_prior_": fitted.class_prior_}


def _restore_naive_bayes(arrays: Arrays) -> Predictor:
    """Two matrix products, where scikit-learn would go through the images once for each class."""
    mean = arrays["theta_"].astype(np.float64) - _GREY
    precision = 1 / arrays["var_"].astype(np.float64)
    bias = np.log(arrays["class_prior_"]) + (np.log(precision) - mean**2 * precision).sum(1) / 2
    # A pixel that never varies has a precision of 1e10, and such terms must still cancel.
    floats = np.float64 if precision.sum(axis=1).max() > _MOST_IN_FLOAT32 else np.float32
    linear, square = (mean * precision).astype(floats), (precision / 2).astype(floats)

    def predict(features: Features) -> Probabilities:
        x = np.subtract(features, _GREY, dtype=floats)
        return softmax(x @ linear.T - (x * x) @ square.T + bias)

    return predict


def _fit_neighbours(job: TrainingJob, progress: Progress) -> Arrays:
    features = _features(job, slice(None), progress).astype(np.float16)
    return {"features": features, "labels": job.train.labels}


def _restore_neighbours(arrays: Arrays) -> Predictor:
    """A vote weighted by closeness. scikit-learn would convert all stored images at every call."""
    stored = arrays["features"].astype(np.float32)
    classes, labels = np.unique(arrays["labels"], return_inverse=True)
    half_squares = np.einsum("ij,ij->i", stored, stored) / 2
    # The product is too coarse to order close neighbours, so it only draws up a shortlist.
    listed = min(2 * _NEIGHBOURS, len(labels))

    def predict(features: Features) -> NDArray[np.floating]:
        lists = np.argpartition(half_squares - features @ stored.T, listed - 1)[:, :listed]
        lists = np.sort(lists)
        distances = np.array([np.linalg.norm(stored[rows] - features, axis=1) for rows in lists.T])
        nearest = distances.argsort(axis=0, kind="stable")[:_NEIGHBOURS]
        images, votes = np.arange(len(features)), np.zeros((len(features), len(classes)))
        for place in nearest:
            votes[images, labels[lists[images, place]]] += 1 / distances[place, images].clip(_COPY)
        shares: NDArray[np.floating] = votes / votes.sum(axis=1, keepdims=True)
        return shares

    return predict


def _fit_mlp(job: TrainingJob, progress: Progress) -> Arrays:
    from sklearn.neural_network import MLPClassifier

    assert isinstance(job.recipe, MlpRecipe)
    labels, white = job.train.labels, job.recipe.white
    estimator = MLPClassifier(_HIDDEN_LAYERS, random_state=np.random.RandomState(job.seed))
    epochs = job.training.epochs or min(_MLP_EPOCHS, max(1, _MLP_IMAGES_SHOWN // len(labels)))
    # Pieces, because one call to `fit` could not be cancelled.
    parts = np.array_split(np.arange(len(labels)), -(-len(labels) // _MLP_PIECE))
    pieces = [slice(part[0], part[-1] + 1) for part in parts]
    held = _features(job, slice(_most_held(job)), progress)
    losses: list[float] = []
    for epoch in range(epochs):
        for rows in pieces:
            progress.update(job.stage, epoch, epochs, f"epoch {epoch + 1}")
            features = held[rows] if rows.stop <= len(held) else _features(job, rows, progress)
            estimator.partial_fit(features * white, labels[rows], classes=np.unique(labels))
        losses.append(np.mean(estimator.loss_curve_[-len(pieces) :]))
        earlier, recent = losses[:-_MLP_PATIENCE], losses[-_MLP_PATIENCE:]
        if earlier and min(recent) > min(earlier) - estimator.tol:
            break
    estimator.coefs_[0] *= white
    return {f"kernel{n}": kernel for n, kernel in enumerate(estimator.coefs_)} | {
        f"bias{n}": bias for n, bias in enumerate(estimator.intercepts_)
    }


def _restore_mlp(arrays: Arrays) -> Predictor:
    def predict(x: NDArray[Any]) -> Probabilities:
        for layer in range(len(_HIDDEN_LAYERS) + 1):
            x = (np.maximum(x, 0) if layer else x) @ arrays[f"kernel{layer}"]
            x += arrays[f"bias{layer}"]
        # For two classes scikit-learn keeps one logit, that of the second.
        return softmax(np.hstack([np.zeros_like(x), x]) if x.shape[1] == 1 else x)

    return predict


_ESTIMATORS = {
    "naive-bayes": (_fit_naive_bayes, _restore_naive_bayes),
    "nearest-neighbours": (_fit_neighbours, _restore_neighbours),
    "mlp": (_fit_mlp, _restore_mlp),
}


def _shape(task: Task) -> Shape:
    """Each pixel has weights of its own, so large images are reduced."""
    height, width, channels = task.spec.shape
    scale = min(1, sqrt(_MOST_PIXELS / (height * width))) if task.spec.kind == "photo" else 1
    return round(height * scale), round(width * scale), channels


@dataclass(frozen=True, eq=False)
class ClassicalClassifier:
    kind: str
    task: Task
    arrays: Arrays

    @cached_property
    def _predict(self) -> Predictor:
        _, restore = _ESTIMATORS[self.kind]
        return restore(self.arrays)

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(shape=_shape(self.task), resize=self.task.resize, scaling="0..1")

    def probabilities(self, inputs: Floats) -> Probabilities:
        probabilities = np.zeros((len(inputs), len(self.task.classes)), np.float32)
        probabilities[:, self.arrays["classes_"]] = self._predict(inputs.reshape(len(inputs), -1))
        return probabilities

    def save(self, folder: Path) -> None:
        write_arrays(folder / WEIGHTS, self.arrays)


@register
class ClassicalRecipe(TrainedRecipe):
    classifier: Literal["naive-bayes", "nearest-neighbours"]

    def prepare(self, training: Training, progress: Progress) -> None:
        import_module("sklearn")

    def fit(self, job: TrainingJob, progress: Progress) -> tuple[Classifier, TrainingRecord]:
        fit, _ = _ESTIMATORS[self.classifier]
        notes: tuple[str, ...] = ()
        if self.classifier == "nearest-neighbours" and len(job.train) > _most_held(job):
            job = job.sampled(_most_held(job))
            notes = (f"To bound its memory, it keeps {len(job.train):,} of the training images.",)
        arrays = {**fit(job, progress), "classes_": np.unique(job.train.labels)}
        return ClassicalClassifier(self.classifier, job.task, arrays), TrainingRecord(notes=notes)

    def input_size(self, training: Training, examples: Examples) -> Size | None:
        return _shape(examples.task)[:2]

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        with blamed_on(folder / WEIGHTS):
            classifier = ClassicalClassifier(self.classifier, task, read_arrays(folder / WEIGHTS))
            classifier.probabilities(np.zeros((1, *_shape(task)), np.float32))
        return classifier


@register
class MlpRecipe(ClassicalRecipe):
    classifier: Literal["mlp"]  # type: ignore[assignment]
    white: Annotated[float, Field(gt=0, le=255)] = 1
    """The value of a white pixel, since an MLP's training depends on the scale."""
