"""The shape of a network, chosen from its task.

A layout is saved beside the weights, so the choices here can change without breaking old runs.
"""

from math import ceil, log2
from typing import Annotated, Literal

from pydantic import Field

from robustlab.errors import RobustLabError
from robustlab.images import Shape
from robustlab.models.lesson import Lesson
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
    equivariant: bool = False
    """Every width then counts filters in all four of their quarter turns."""


def choose_layout(lesson: Lesson) -> Layout:
    shape, background = lesson.task.framing.shape, lesson.task.framing.background
    name = lesson.recipe.network or lesson.training.network
    side = min(shape[:2])
    is_photo = background is None
    dense: int | None = None
    if name == "original":
        convolutions, dense = _original(side), 128
    elif name == "compact" and not is_photo:
        convolutions, dense = _compact(side), 192
    elif name == "compact":
        convolutions = _stages(side, widths=(32, 64, 128), depths=(1, 1, 2))
    elif is_photo:
        convolutions = _stages(side, widths=(48, 96, 192), depths=(1, 2, 1))
    else:
        convolutions, dense = _stages(side, widths=(48, 96), depths=(2, 2)), 384
    if name == "equivariant" and shape[0] != shape[1]:
        raise RobustLabError(
            f"The equivariant network needs square images, but these are {shape[1]}x{shape[0]}. "
            "Choose a square working size."
        )
    raw = lesson.training.method == "plain"
    return Layout(
        shape=shape,
        outputs=lesson.outputs,
        centre=0 if raw else 120 if background is None else sum(background) / len(background),
        spread=1 if raw else 128,
        convolutions=tuple(convolutions),
        dense=dense,
        normalise_dense=name != "original",
        equivariant=name == "equivariant",
    )


def _original(side: int) -> list[Convolution]:
    """The network of the published noise-and-rotation study, or as much of it as fits."""
    blocks = []
    for filters in (32, 64, 128):
        if side >= 4:
            blocks.append(Convolution(filters=filters, padding="valid", pool=True, normalise=False))
            side = (side - 2) // 2
    return blocks


def _compact(side: int) -> list[Convolution]:
    """Strides shrink the image at once, since the early layers cost the most on a CPU."""
    blocks = [Convolution(filters=32, normalise=False)]
    if side >= 20:
        blocks = [Convolution(filters=32, size=5, stride=2, padding="valid", normalise=False)]
        side = (side - 5) // 2 + 1
    while side > 7:
        blocks.append(Convolution(filters=64, stride=2))
        side = ceil(side / 2)
    return [*blocks, Convolution(filters=64, padding="valid")]


def _stages(side: int, widths: tuple[int, ...], depths: tuple[int, ...]) -> list[Convolution]:
    """Each stage halves the image. Large images first pass through extra, narrower stages."""
    extra = max(0, ceil(log2(side / 48)))
    stages = [(16, 1)] * extra + list(zip(widths, depths, strict=True))
    blocks = []
    for filters, depth in stages:
        # A kernel as even or odd as the image samples it symmetrically, as quarter turns need.
        halve = Convolution(filters=filters, size=4 - side % 2, stride=2)
        same = Convolution(filters=filters)
        blocks += [halve if side > 4 else same, *[same] * (depth - 1)]
        side = ceil(side / 2) if side > 4 else side
    return blocks
