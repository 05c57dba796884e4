"""scikit-learn's classifiers on raw pixels, kept as plain arrays instead of pickles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from robustlab.arrays import Arrays, blamed_on, read_arrays, write_arrays
from robustlab.images import Floats
from robustlab.models.classifier import WEIGHTS, Classifier, Probabilities, softmax
from robustlab.models.examples import Task
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.recipe import TrainedRecipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress

Features = NDArray[np.float32]
Predictor = Callable[[Features], NDArray[np.floating]]
"""Gives a probability for each class that was present in training."""

_NEIGHBOURS = 5
_HIDDEN_LAYERS = (200, 100)
_MLP_EPOCHS = 200
# An MLP stops once this many epochs have failed to lower its loss, as scikit-learn's `fit` does.
_MLP_PATIENCE = 10
_MLP_IMAGES_SHOWN = 1_000_000
_MLP_PIECE = 4000


def _fit_naive_bayes(features: Features, job: TrainingJob, progress: Progress) -> Arrays:
    from sklearn.naive_bayes import GaussianNB

    fitted = GaussianNB().fit(features, job.train.labels)
    return {"theta_": fitted.theta_, "var_": fitted.var_, "class_prior_": fitted.class_prior_}


def _restore_naive_bayes(arrays: Arrays) -> Predictor:
    from sklearn.naive_bayes import GaussianNB

    estimator = GaussianNB()
    for name in ("theta_", "var_", "class_prior_", "classes_"):
        setattr(estimator, name, arrays[name].astype(np.float64))
    return lambda features: estimator.predict_proba(features.astype(np.float64))


def _fit_neighbours(features: Features, job: TrainingJob, progress: Progress) -> Arrays:
    return {"features": features.astype(np.float16), "labels": job.train.labels}


def _restore_neighbours(arrays: Arrays) -> Predictor:
    from sklearn.neighbors import KNeighborsClassifier

    estimator = KNeighborsClassifier(min(_NEIGHBOURS, len(arrays["labels"])), weights="distance")
    return estimator.fit(arrays["features"].astype(np.float32), arrays["labels"]).predict_proba  # type: ignore[no-any-return]


def _fit_mlp(features: Features, job: TrainingJob, progress: Progress) -> Arrays:
    from sklearn.neural_network import MLPClassifier

    assert isinstance(job.recipe, MlpRecipe)
    labels, white = job.train.labels, job.recipe.white
    estimator = MLPClassifier(_HIDDEN_LAYERS, random_state=np.random.RandomState(job.seed))
    epochs = job.training.epochs or min(_MLP_EPOCHS, max(1, _MLP_IMAGES_SHOWN // len(labels)))
    # Pieces, because one call to `fit` could not be cancelled.
    pieces = np.array_split(np.arange(len(labels)), -(-len(labels) // _MLP_PIECE))
    losses: list[float] = []
    for epoch in range(epochs):
        for rows in pieces:
            progress.update(job.stage, epoch, epochs, f"epoch {epoch + 1}")
            estimator.partial_fit(features[rows] * white, labels[rows], classes=np.unique(labels))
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
        return Preprocessing(shape=self.task.spec.shape, scaling="0..1")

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
        features = job.draw_all(progress).reshape(len(job.train), -1)
        features /= 255
        arrays = {**fit(features, job, progress), "classes_": np.unique(job.train.labels)}
        return ClassicalClassifier(self.classifier, job.task, arrays), TrainingRecord()

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        with blamed_on(folder / WEIGHTS):
            classifier = ClassicalClassifier(self.classifier, task, read_arrays(folder / WEIGHTS))
            classifier.probabilities(np.zeros((1, *task.spec.shape), np.float32))
        return classifier


@register
class MlpRecipe(ClassicalRecipe):
    classifier: Literal["mlp"]  # type: ignore[assignment]
    white: Annotated[float, Field(gt=0, le=255)] = 1
    """The value of a white pixel, since an MLP's training depends on the scale."""
