"""Models that a program hands over: a function, a Keras model or a scikit-learn estimator."""

import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.data.classes import class_name
from robustlab.data.images.colour import with_channels
from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.device import predict, start_keras
from robustlab.models.files.metadata import ZERO_TO_255, Metadata
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.signature import Signature, Unusable
from robustlab.models.files.statistics import InputStatistics
from robustlab.models.files.vetting import Runtime
from robustlab.models.settling.classes import matches
from robustlab.progress import Progress

_OTHER = "another label"
_FEWEST_UNMATCHED = 20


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
        if self.uses_keras:
            start_keras(progress)
        return lambda batch: _checked(self.call(batch), len(batch))

    def first_normalisation(self) -> InputStatistics | None:
        from robustlab.models.files.formats.keras_input import first_normalisation

        found = first_normalisation(self.network) if self.uses_keras else None
        return found if found and found.is_trained else None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (RobustLabError, Cancelled, MemoryError):
            raise
        except Unusable as error:
            raise RobustLabError(f"{self.name} {error}.") from error
        except (Exception, SystemExit) as error:
            raise RobustLabError(f"{self.name} raised {_described(error)}") from error

    def save(self, folder: Path) -> None:
        """Code is never stored."""


def load_function(spelling: str) -> Callable[..., Any]:
    """Run the script of `script.py:function`. Only for what the user typed in this very command."""
    script, _, name = spelling.rpartition(":")
    path = Path(script).expanduser().absolute()
    if not path.is_file():
        raise RobustLabError(f"{script} does not exist.")
    # As Python does for a script, so that it finds the modules beside it.
    sys.path.insert(0, str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            found = runpy.run_path(str(path), run_name=path.stem).get(name)
    except (Exception, SystemExit) as error:
        raise RobustLabError(f"Loading {script} raised {_described(error)}") from error
    if found is None:
        raise RobustLabError(f"{script} defines nothing called '{name}'.")
    return found  # type: ignore[no-any-return]


def wrapped(
    model: Any, name: str, options: ModelOptions, classes: Sequence[str], probe: NDArray[np.uint8]
) -> tuple[ModelObject, ModelOptions]:
    """`probe` is a batch of the data, which shows whether a function gives scores or labels."""
    try:
        if hasattr(model, "predict_on_batch"):
            return _keras_model(model, name), options
        if hasattr(model, "classes_") and hasattr(model, "predict"):
            return _estimator(model, name), options
    except Unusable as error:
        raise RobustLabError(f"{name} {error}.") from error
    if not callable(model):
        raise RobustLabError(
            f"{name} is neither a function, a Keras model, a fitted scikit-learn classifier nor "
            "the path of a model file."
        )
    if options.channels:
        probe = with_channels(probe, 3)
    signature = Signature(None, (None, None, probe.shape[3]), "uint8", None)
    metadata = Metadata.of("the way that functions are called", scaling=ZERO_TO_255, channels="rgb")
    function = ModelObject(name, model, signature, metadata)
    resize = options.resize or ("stretch" if options.size else "none")
    options = options.model_copy(update={"resize": resize})
    try:
        with function.blamed():
            first = _as_array(model(probe.copy()))
    except RobustLabError as error:
        if probe.shape[3] == 3:
            raise
        hint = "These images are grey; if it needs three channels, give --channels rgb."
        raise RobustLabError(f"{error}\n{hint}") from error.__cause__
    if first.ndim != 1 or (first.dtype.kind == "f" and (first % 1).any()):
        return function, options
    return _labelling(function, options, classes, are_numbers=first.dtype.kind in "biuf")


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


def _labelling(
    function: ModelObject, options: ModelOptions, classes: Sequence[str], *, are_numbers: bool
) -> tuple[ModelObject, ModelOptions]:
    """Labels become scores. Numbers are places in a list, unless the classes are numbers."""
    names: Sequence[str] = (*classes, _OTHER)
    if by_name := not are_numbers or (not options.classes and all(map(str.isdecimal, classes))):
        options = options.model_copy(update={"classes": names, "class_order": None})
    else:
        names = list(map(str, range(len(options.classes or classes))))
    seen = matched = 0

    @cache
    def place(label: str) -> int:
        """Names match as forgivingly as those of a model file do."""
        own = [at for at, found in enumerate(matches([label], names)) if found]
        return names.index(label) if label in names else own[0] if len(own) == 1 else -1

    def call(batch: NDArray[Any]) -> NDArray[np.bool_]:
        nonlocal seen, matched
        given = _as_array(function.call(batch))
        if given.shape != (len(batch),) or (given.dtype.kind == "f" and np.isnan(given).any()):
            raise Unusable(f"gave {given.size:,} values, or NaN, as {len(batch):,} images' labels")
        labels = [class_name(each) for each in (given + 0 if are_numbers else given).tolist()]
        found = np.array(list(map(place, labels)))
        seen, matched = seen + len(found), matched + int((found >= 0).sum())
        if by_name and not matched and seen >= _FEWEST_UNMATCHED:
            raise Unusable(
                f"gives labels such as '{labels[0]:.40}', and none names a class of the data, "
                f"such as '{classes[0]:.40}'"
            )
        if not by_name and found.min() < 0:
            raise Unusable(
                f"gave the label {labels[found.argmin()]}, but the data has {len(names)} classes. "
                "List all of its classes (--classes), or have it give their names"
            )
        one_hot: NDArray[np.bool_] = found[:, None] % len(names) == np.arange(len(names))
        return one_hot

    return ModelObject(function.name, call, function.signature, function.metadata), options


def _as_array(output: Any) -> NDArray[Any]:
    return np.asarray(output.detach().cpu() if hasattr(output, "detach") else output)


def _checked(output: Any, images: int) -> NDArray[np.float64]:
    scores = _as_array(output)
    if scores.dtype.kind not in "biuf" or scores.ndim not in (1, 2) or len(scores) != images:
        given = f"an array of shape {scores.shape}" if scores.ndim else type(output).__name__
        raise Unusable(
            f"gave {given} for {images} images. It must give scores of shape ({images}, classes), "
            f"or {images} labels"
        )
    if np.isnan(scores).any():
        raise Unusable("gave scores that are not numbers (NaN)")
    return scores.astype(np.float64).reshape(images, -1)


def _described(error: BaseException) -> str:
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = (
        f" ({Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno})"
        if frame
        else ""
    )
    return f"{type(error).__name__}{place}: {' '.join(str(error).split())[:300]}"
