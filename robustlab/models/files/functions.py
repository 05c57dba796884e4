"""A Python function as a model: it takes photos as they are, and gives scores or labels."""

import runpy
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.data.classes import class_name
from robustlab.data.photos import by_shape
from robustlab.errors import RobustLabError
from robustlab.images import Images, Labels, Photos
from robustlab.models.files.metadata import ZERO_TO_255, Metadata
from robustlab.models.files.objects import ModelObject, as_array, checked_scores, described
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.signature import Signature, Unusable
from robustlab.models.memory import Room
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.settling.classes import matches

OTHER_LABEL = "another label"
# With this many images of a class and none given its name, that name is probably spelt otherwise.
_FEWEST_UNMATCHED = 5


def load_function(spelling: str) -> Any:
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
        raise RobustLabError(f"Loading {script} raised {described(error)}") from error
    if found is None:
        raise RobustLabError(f"{script} defines nothing called '{name}'.")
    return found


def wrapped_function(
    call: Callable[[Images], Any],
    name: str,
    options: ModelOptions,
    classes: Sequence[str],
    probe: tuple[Photos, Labels],
) -> tuple[ModelObject, ModelOptions]:
    """`probe` is some of the data, on which the function shows what kind of thing it gives."""
    photos, labels = probe
    channels = 3 if options.channels else photos[0].shape[2]
    metadata = Metadata.of("the way that functions are called", scaling=ZERO_TO_255, channels="rgb")
    signature = Signature(None, (None, None, channels), "uint8", None)
    function = ModelObject(name, call, signature, metadata)
    resize = options.resize or ("stretch" if options.size else "none")
    options = options.model_copy(update={"resize": resize})
    sized = Preprocessing(shape=(*(options.size or (1, 1)), channels), resize=resize)

    def tried(images: Images) -> NDArray[Any]:
        given = call(sized.resized(images).astype(np.uint8))
        are_labels = (output := as_array(given)).shape == (len(images),)
        return output if are_labels else checked_scores(given, len(images))

    try:
        with function.blamed():
            first = np.array(by_shape(photos, lambda images, _: Room().run(tried, images)))
    except RobustLabError as error:
        if channels == 3:
            raise
        hint = "These images are grey; if it needs three channels, give --channels rgb."
        raise RobustLabError(f"{error}\n{hint}") from error.__cause__
    is_float = first.dtype.kind == "f"
    # One probability for each image can look like a label for as long as the model is sure.
    is_probability = is_float and len(classes) == 2 and 0 <= first.min() <= first.max() <= 1
    if first.ndim != 1 or is_probability or (is_float and (first % 1).any()):
        return function, options
    if first.dtype.kind in "biuf" and not _are_the_classes_own(first, classes, options):
        return _by_place(function, len(options.classes or classes)), options
    with function.blamed():
        function = _by_name(function, classes, first, labels)
    return function, options.model_copy(
        update={"classes": (*classes, OTHER_LABEL), "class_order": None}
    )


def _are_the_classes_own(
    numbers: NDArray[Any], classes: Sequence[str], options: ModelOptions
) -> bool:
    """Whether the numbers are certainly classes' names, rather than places in a list of them."""
    if options.classes or options.class_order or not all(map(str.isdecimal, classes)):
        return False
    counts_up = [int(name) for name in sorted(classes)] == list(range(len(classes)))
    return counts_up or bool(numbers.max() >= len(classes))


def _by_place(function: ModelObject, count: int) -> ModelObject:
    def call(batch: Images) -> NDArray[np.bool_]:
        given = _labels(function, batch)
        if not (is_known := np.isin(given, range(count))).all():
            raise Unusable(
                f"gave the label {given[is_known.argmin()]}, but there are {count} classes. List "
                "all of its classes (--classes), or have it give their names"
            )
        one_hot: NDArray[np.bool_] = given[:, None] == np.arange(count)
        return one_hot

    return replace(function, call=call)


def _by_name(
    function: ModelObject, classes: Sequence[str], first: NDArray[Any], labels: Labels
) -> ModelObject:
    @cache
    def place(label: str) -> int:
        """Names match as forgivingly as those of a model file do."""
        own = [at for at, found in enumerate(matches([label], classes)) if found]
        return (
            classes.index(label) if label in classes else own[0] if len(own) == 1 else len(classes)
        )

    def places(given: NDArray[Any]) -> NDArray[np.intp]:
        values = given + 0 if given.dtype.kind == "b" else given
        return np.array([place(class_name(each)) for each in values.tolist()])

    found = places(first)
    for label in set(labels.tolist()) - set(found.tolist()):
        others = first[(labels == label) & (found == len(classes))]
        if len(others) >= _FEWEST_UNMATCHED or (found == len(classes)).all():
            raise Unusable(
                f"never gives the label '{classes[label]:.40}', but others that the data lacks, "
                f"such as '{others[0]!s:.40}'. Have it give the data's names, or scores"
            )
    columns = np.arange(len(classes) + 1)
    return replace(
        function, call=lambda batch: places(_labels(function, batch))[:, None] == columns
    )


def _labels(function: ModelObject, batch: Images) -> NDArray[Any]:
    given = as_array(function.call(batch))
    if given.shape != (len(batch),) or (given.dtype.kind == "f" and np.isnan(given).any()):
        raise Unusable(f"gave {given.size:,} values, or NaN, as {len(batch):,} images' labels")
    return given
