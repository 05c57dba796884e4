"""The shape of a network, chosen from its task.

A layout is saved beside the weights, so the choices here can change without breaking old runs.
"""

from math import ceil
from typing import Annotated, Literal

from pydantic import Field

from robustlab.errors import RobustLabError
from robustlab.images import Shape
from robustlab.models.preprocessing import Resize
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Effort, NetworkName
from robustlab.settings import Settings

Width = Annotated[int, Field(ge=1, le=4096)]


class Convolution(Settings):
    """A convolution, then optional pooling and batch normalisation, then ReLU."""

    filters: Width
    size: Annotated[int, Field(ge=1, le=16)] = 3
    stride: Annotated[int, Field(ge=1, le=8)] = 1
    padding: Literal["same", "valid"] = "same"
    pool: bool = False
    normalise: bool = True


class Layout(Settings):
    shape: Shape
    outputs: Annotated[int, Field(ge=2, le=1_000_000)]
    centre: float
    spread: Annotated[float, Field(gt=0)]
    """The first layer computes (pixel - centre) / spread."""
    convolutions: Annotated[tuple[Convolution, ...], Field(max_length=32)]
    dense: Width | None
    """The width of the layer over all remaining positions; None averages over them instead."""
    normalise_dense: bool = True
    resize: Resize = "working"
    equivariant: bool = False
    """Every width then counts filters in all four of their rotations by 90 degrees."""


def choose_layout(name: NetworkName, job: TrainingJob, *, is_narrow: bool) -> Layout:
    shape, background = job.task.spec.shape, job.task.spec.background
    side = min(shape[:2])
    is_photo = background is None
    name = "compact" if name == "auto" else name
    dense: int | None = None
    if name == "original":
        convolutions, dense = _original(side), 128
    elif is_narrow:
        convolutions, dense = _compact(side, "quick"), 96
    elif name == "compact" and not is_photo:
        convolutions, dense = _compact(side, job.training.effort), 192
    elif is_photo:
        widths = (16, 32, 64, 128) if name == "compact" else (32, 64, 128, 128)
        convolutions = _pyramid(side, widths)
    else:
        convolutions, dense = _pyramid(side, (32, 64, 96)), 384
    if name == "equivariant" and shape[0] != shape[1]:
        raise RobustLabError(
            f"The equivariant network needs square images, but these are {shape[1]}x{shape[0]}. "
            "Choose a square working size."
        )
    raw = job.training.method == "plain"
    return Layout(
        shape=shape,
        outputs=job.outputs,
        centre=0 if raw else 120 if background is None else sum(background) / len(background),
        spread=1 if raw else 128,
        convolutions=tuple(convolutions),
        dense=dense,
        normalise_dense=name != "original",
        resize=job.task.resize,
        equivariant=name == "equivariant",
    )


def _original(side: int) -> list[Convolution]:
    """Three unpadded convolutions with pooling, or as many as fit."""
    blocks = []
    for filters in (32, 64, 128):
        if side >= 4:
            blocks.append(Convolution(filters=filters, padding="valid", pool=True, normalise=False))
            side = (side - 2) // 2
    return blocks


def _compact(side: int, effort: Effort) -> list[Convolution]:
    """Strides shrink the image at once, since the early layers cost the most on a CPU."""
    width = 16 if effort == "quick" else 32
    blocks = [Convolution(filters=width, normalise=False)]
    if side >= 20:
        blocks = [Convolution(filters=width, size=5, stride=2, padding="valid", normalise=False)]
        side = (side - 5) // 2 + 1
    while side > 7:
        blocks.append(Convolution(filters=2 * width, stride=2))
        side = ceil(side / 2)
    if effort == "thorough":
        blocks.append(Convolution(filters=2 * width))
    last = 3 * width if effort == "thorough" else 2 * width
    return [*blocks, Convolution(filters=last, padding="valid")]


def _pyramid(side: int, widths: tuple[int, ...]) -> list[Convolution]:
    """Each layer but the last halves the image, evenly from all sides as equivariance needs."""
    blocks = []
    while side > 48:
        blocks.append(Convolution(filters=widths[0], size=4 - side % 2, stride=2))
        side = ceil(side / 2)
    for filters in widths[:-1]:
        if side <= 4:
            blocks.append(Convolution(filters=filters))
            continue
        # Pooling learns photos faster than a stride does, but would drop an odd side's last row.
        blocks.append(Convolution(filters=filters, stride=1 + side % 2, pool=side % 2 == 0))
        side = ceil(side / 2)
    return [*blocks, Convolution(filters=widths[-1])]
