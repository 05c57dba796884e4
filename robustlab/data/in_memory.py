"""A dataset from arrays that a program already holds."""

from typing import Any

import numpy as np

from robustlab.data.classes import class_name
from robustlab.data.dataset import Dataset
from robustlab.data.opening import dataset_of
from robustlab.data.readers.stored import UNSPLIT, ImageArray, Positions, Stored
from robustlab.data.request import DataRequest
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

NAME = "arrays"


def dataset_from_arrays(images: Any, labels: Any, request: DataRequest) -> Dataset:
    """`images` are (N, H, W) or (N, H, W, 1 or 3), on 0-255. Nothing about them is guessed."""
    try:
        pixels, names = np.asarray(images), np.asarray(labels)
    except ValueError as error:
        raise RobustLabError("The images differ in shape. Give a folder of them.") from error
    pixels = pixels[..., None] if pixels.ndim == 3 else pixels
    if pixels.ndim != 4 or pixels.shape[3] not in (1, 3) or not pixels.size:
        raise RobustLabError(
            f"The images have the shape {np.shape(images)}, but must be (N, height, width) or "
            "(N, height, width, 1 or 3)."
        )
    is_number = pixels.dtype.kind in "iuf"
    if pixels.dtype != np.uint8 and not (
        is_number and pixels.min() >= 0 and 1 < pixels.max() <= 255 and not (pixels % 1).any()
    ):
        raise RobustLabError(
            f"The images are {pixels.dtype} values that are not whole numbers on 0-255. Give them "
            "as they were before any scaling; for 0..1, (images * 255).round().astype('uint8')."
        )
    if names.shape not in ((len(pixels),), (len(pixels), 1)):
        raise RobustLabError(
            f"{len(pixels):,} images need as many labels, but those have the shape {names.shape}. "
            "For one-hot labels, give labels.argmax(axis=1)."
        )
    array = ImageArray(np.ascontiguousarray(pixels, np.uint8), Positions(("image",), (0,)))
    splits = np.full(len(pixels), UNSPLIT, np.uint8)
    stored = Stored(array, [class_name(each) for each in names.ravel().tolist()], splits)
    # The program's own model expects the channels that it gave, even if they are all equal.
    colour = "colour" if pixels.shape[3] == 3 else "grey"
    return dataset_of({NAME: stored}, request.model_copy(update={"colour": colour}), Progress())
