"""What a dataset's images look like, so that a new image can be made to match them."""

from dataclasses import dataclass
from typing import Literal

from robustlab.images import Background, Shape

Size = tuple[int, int]
"""(height, width)."""

Kind = Literal["photo", "drawing"]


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
    kind: Kind | None = None
    """None under the revisions of a `DataRequest` that had no kinds."""
    photo_side: int | None = None
    """If photos are resized to `shape`, they are corrupted before that, in their own shapes and
    with a shorter side of at most this."""
    photo_size: Size | None = None
    """That of a typical photo, then."""

    @property
    def corrupted_shape(self) -> Shape:
        """The shape that a condition's levels refer to."""
        return (*(self.photo_size or self.shape[:2]), self.shape[2])
