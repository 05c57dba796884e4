"""What a dataset's images look like, so that a new image can be made to match them."""

from dataclasses import dataclass

from robustlab.images import Background, Shape

Size = tuple[int, int]
"""(height, width)."""


@dataclass(frozen=True, slots=True)
class Margin:
    """Combined images of `size` are centred on `background` in `canvas` before any resizing."""

    size: Size
    canvas: Size
    background: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Ink:
    """A typical drawing in a set of centred drawings. Lengths are pixels at the working size."""

    extent: float
    """The longer side of the box around the ink."""
    stroke: float
    level: float
    """The grey level of full ink."""
    centre: tuple[float, float]
    """(row, column) of the centre of mass or, if not `by_mass`, of the box."""
    by_mass: bool
    softness: float
    """The blur of the strokes' edges, as a Gaussian's sigma."""


@dataclass(frozen=True, slots=True)
class ImageSpec:
    """Stored in every run, so it holds plain values only."""

    shape: Shape
    background: Background
    sizes: tuple[Size, ...] | None = ()
    """The sizes at which the images are stored; None if there are many."""
    margins: tuple[Margin, ...] = ()
    white: float = 0
    """The value of white in image files of more than 8 bits."""
    one_polarity: bool = False
    """Whether the images are grey, and either light on dark or dark on light."""
    inverted: tuple[str, ...] = ()
    """Keys, in hexadecimal, of the few images that have the other polarity all the same."""
    ink: Ink | None = None
