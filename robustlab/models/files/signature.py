"""What a model file takes and gives, as far as the file says."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt, prod

from robustlab.errors import RobustLabError
from robustlab.images import Shape

Length = int | None
"""None where the model takes any length."""

_CHANNELS = (1, 3)
_PIXEL_TYPES = ("float32", "float16", "float64", "uint8")


class Unusable(Exception):
    """Why a model file is refused, worded to follow the file's name."""


@dataclass(frozen=True, slots=True)
class Signature:
    batch: Length
    axes: tuple[Length, ...]
    """The input's shape after the batch axis."""
    dtype: str
    outputs: int | None
    """Values per image; None if only running the model tells."""

    def __post_init__(self) -> None:
        lengths = (self.batch, *self.axes)
        is_image = len(self.axes) in (1, 2) or (
            len(self.axes) == 3 and not {self.axes[0], self.axes[2]}.isdisjoint((*_CHANNELS, None))
        )
        if not is_image or not all(n is None or (isinstance(n, int) and n > 0) for n in lengths):
            shape = " × ".join(str(n or "any") for n in lengths)
            raise Unusable(f"takes input of shape {shape}, not a batch of grey or RGB images")
        if self.dtype not in _PIXEL_TYPES:
            raise Unusable(f"takes {self.dtype} input, but pixels are floats or uint8")

    @property
    def is_flat(self) -> bool:
        return len(self.axes) == 1

    @property
    def channels_first(self) -> bool:
        if len(self.axes) != 3 or self.axes[2] in _CHANNELS:
            return False
        return self.axes[0] in _CHANNELS or self.axes[2] is not None

    @property
    def size(self) -> tuple[int, int] | None:
        """(height, width), if the file fixes them. A flat input does not say."""
        height, width, _ = self._stated()
        return (height, width) if height and width else None

    def shape_for(self, shape: Shape) -> Shape:
        """The shape to which images of `shape` are brought for this model."""
        values = self.axes[0]
        if not self.is_flat or values is None:
            height, width, channels = self._stated()
            return height or shape[0], width or shape[1], channels or shape[2]
        sizes = [shape[:2], *((isqrt(values // channels),) * 2 for channels in _CHANNELS)]
        for height, width in sizes:
            for channels in _CHANNELS:
                if prod((height, width, channels)) == values:
                    return height, width, channels
        raise RobustLabError(
            f"The model takes {values:,} values in a row, which fits neither a square image nor "
            f"these of {shape[1]}×{shape[0]}. Set the size that it was trained on (--size)."
        )

    def _stated(self) -> tuple[Length, Length, Length]:
        if self.is_flat:
            return None, None, None
        first, second, third = (*self.axes, 1)[:3]
        return (second, third, first) if self.channels_first else (first, second, third)


def one_input[T](inputs: Sequence[T]) -> T:
    if len(inputs) != 1:
        raise Unusable(f"has {len(inputs)} inputs, but a classifier takes one: the image")
    return inputs[0]


def count_scores(axes: Sequence[Length]) -> int | None:
    """The values per image of an output with these axes after the batch axis."""
    if sum(length not in (1, None) for length in axes) > 1:
        shape = " × ".join(str(length or "any") for length in axes)
        raise Unusable(f"gives {shape} values for each image, not one score for each class")
    return (prod(length or 0 for length in axes) or None) if axes else None


def check_outputs(outputs: int, classes: int) -> None:
    """One value per class, or a single one that stands for the second of two."""
    if outputs != classes and (outputs, classes) != (1, 2):
        raise Unusable(
            f"tells {max(outputs, 2):,} classes apart, but the data has {classes:,}. "
            "Open the data that it was trained for"
        )
