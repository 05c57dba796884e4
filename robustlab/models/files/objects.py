"""Models that a program hands over: a Keras model, an estimator or, at bottom, a callable."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.data.classes import class_name
from robustlab.errors import RobustLabError
from robustlab.models.device import predict, start_keras
from robustlab.models.files.blame import blamed
from robustlab.models.files.metadata import Metadata
from robustlab.models.files.signature import Signature, Unusable
from robustlab.models.files.statistics import InputStatistics
from robustlab.models.files.vetting import Runtime
from robustlab.models.memory import Room
from robustlab.progress import Progress

# Stands for the logarithm of zero.
_LOWEST_SCORE = -1e4


@dataclass(frozen=True, eq=False)
class ModelObject:
    name: str
    call: Callable[[NDArray[Any]], Any]
    signature: Signature
    metadata: Metadata = field(default_factory=Metadata)
    network: Any = None
    """The Keras model, if it is one."""

    @property
    def uses_keras(self) -> bool:
        return self.network is not None

    def start(self, progress: Progress) -> Runtime:
        def scores(batch: NDArray[Any]) -> NDArray[np.float64]:
            return checked_scores(self.call(batch), len(batch))

        if not self.uses_keras:
            return partial(Room().run, scores)
        start_keras(progress)
        return scores

    def first_normalisation(self) -> InputStatistics | None:
        from robustlab.models.files.formats.keras_input import first_normalisation

        found = first_normalisation(self.network) if self.uses_keras else None
        return found if found and found.is_trained else None

    def blamed(self) -> AbstractContextManager[None]:
        return blamed(self.name, lambda error: f"raised {described(error)}")

    def save(self, folder: Path) -> None:
        """Code is never stored."""


def library_model(model: Any, name: str) -> ModelObject | None:
    """None for a plain function."""
    try:
        if hasattr(model, "predict_on_batch"):
            return _keras_model(model, name)
        if hasattr(model, "classes_") and hasattr(model, "predict"):
            return _estimator(model, name)
    except Unusable as error:
        raise RobustLabError(f"{name} {error}.") from error
    if not callable(model):
        raise RobustLabError(
            f"{name} is neither a function, a Keras model, a fitted scikit-learn classifier nor "
            "the path of a model file."
        )
    return None


def _keras_model(network: Any, name: str) -> ModelObject:
    if len(getattr(network, "inputs", None) or ()) != 1:
        raise Unusable("has no single known input. Wrap it in a function of uint8 images")
    _, *axes = network.inputs[0].shape
    signature = Signature(None, tuple(axes), str(network.inputs[0].dtype), None)
    return ModelObject(name, lambda batch: predict(network, batch), signature, network=network)


def _estimator(estimator: Any, name: str) -> ModelObject:
    names = tuple(map(class_name, estimator.classes_.tolist()))
    signature = Signature(
        None, (getattr(estimator, "n_features_in_", None),), "float64", len(names)
    )
    call = getattr(estimator, "predict_proba", None) or (
        lambda batch: estimator.predict(batch)[:, None] == estimator.classes_
    )
    return ModelObject(name, call, signature, Metadata.of("its classes_", classes=names))


def as_array(output: Any) -> NDArray[Any]:
    return np.asarray(output.detach().cpu() if hasattr(output, "detach") else output)


def checked_scores(output: Any, images: int) -> NDArray[np.float64]:
    scores = as_array(output)
    if scores.dtype.kind not in "biuf" or scores.ndim not in (1, 2) or len(scores) != images:
        given = f"an array of shape {scores.shape}" if scores.ndim else type(output).__name__
        raise Unusable(
            f"gave {given} for {images} images. It must give scores of shape ({images}, classes), "
            f"or {images} labels"
        )
    if np.isnan(scores).any():
        raise Unusable("gave scores that are not numbers (NaN)")
    return (
        np.where(np.isneginf(scores), _LOWEST_SCORE, scores).astype(np.float64).reshape(images, -1)
    )


def described(error: BaseException) -> str:
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = (
        f" ({Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno})"
        if frame
        else ""
    )
    return f"{type(error).__name__}{place}: {' '.join(str(error).split())[:300]}"
