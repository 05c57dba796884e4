"""What a dataset's images look like, so that a new image can be made to match them."""

from dataclasses import dataclass

from robustlab.images import Background, Shape


@dataclass(frozen=True, slots=True)
class Framing:
    """Stored in every run, so it holds plain values only."""

    shape: Shape
    background: Background
