"""The corruptions that a diagnosis may name, in the order in which it chains them."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from robustlab.corruptions import CORRUPTIONS, Step


class Acts(Enum):
    """What a corruption is applied to, in place of the whole photo where that gives the same."""

    ON_PHOTO = auto()
    ON_BOTH_VIEWS = auto()
    BY_PLACE = auto()
    """On both, with the patch in its place."""
    ON_PATCH = auto()


@dataclass(frozen=True, slots=True)
class Suspect:
    """One corruption, on one side of its neutral level."""

    name: str
    words: str
    """For a sentence, with a place for the level if that means something to a reader."""
    ladder: tuple[float, ...]
    """Levels at strengths 1, 2 and so on, about evenly apart in their effect."""
    slight: float
    """A milder level is fitted like any other, but is not worth naming."""
    acts: Acts = Acts.ON_BOTH_VIEWS
    kind: str = ""
    """A chain has one suspect of each kind. By default, the corruption is its own kind."""
    doubt: float = 1
    """How much more evidence it needs than the commonest of its kind."""

    @property
    def slot(self) -> str:
        return self.kind or self.name

    @property
    def needs_colour(self) -> bool:
        """On grey photos it would pass for a change of exposure or contrast."""
        return self.name in ("saturate", "warm-cast", "green-cast")

    def level(self, strength: float) -> float:
        levels = (CORRUPTIONS[self.name].neutral, *self.ladder)
        return float(np.interp(strength, range(len(levels)), levels))

    def levels(self, strength: float, spread: float) -> tuple[float, float, float]:
        """A range's mild end, middle and strong end. The middle does not move with the spread."""
        middle, neutral = self.level(strength), CORRUPTIONS[self.name].neutral
        half = (self.level(strength + spread) - self.level(strength - spread)) / 2
        room = abs(middle - neutral), abs(self.ladder[-1] - middle)
        half = math.copysign(min(abs(half), *room), half)
        return middle - half, middle, middle + half

    def step(self, strength: float, spread: float) -> Step:
        mild, _, strong = self.levels(strength, spread)
        return Step(self.name, level_range=(mild, strong))

    def is_slight(self, strength: float) -> bool:
        neutral = CORRUPTIONS[self.name].neutral
        return abs(self.level(strength) - neutral) < abs(self.slight - neutral)


def _blur(name: str, words: str, ladder: tuple[float, ...], slight: float, doubt: float) -> Suspect:
    return Suspect(name, words, ladder, slight, Acts.ON_PHOTO, "blur", doubt)


def _noise(
    name: str, words: str, ladder: tuple[float, ...], slight: float, doubt: float
) -> Suspect:
    return Suspect(name, words, ladder, slight, kind="noise", doubt=doubt)


SUSPECTS = (
    _blur("gaussian-blur", "blurred by about {} px", (0.6, 1.2, 2.5, 7), 0.4, 1),
    _blur("defocus-blur", "out of focus by about {} px", (1, 2.2, 5, 12), 0.6, 3),
    _blur("motion-blur", "smeared by motion", (1.2, 3, 7, 16), 0.6, 1.3),
    _blur("pixelate", "pixelated", (0.65, 0.4, 0.22, 0.08), 0.9, 1.3),
    Suspect("fog", "hazy", (0.5, 3), 0.1, doubt=1.6),
    Suspect("shadow", "partly in shadow", (1.5, 5), 0.4, Acts.BY_PLACE, doubt=1.3),
    Suspect("glare", "hit by glare", (0.7, 4), 0.15, Acts.BY_PLACE, doubt=1.3),
    Suspect("vignette", "darker towards the corners", (2.5, 9), 0.4, Acts.BY_PLACE),
    Suspect("saturate", "duller in colour", (0.45, 0), 0.85),
    Suspect("saturate", "more vivid in colour", (1.8, 5), 1.2),
    Suspect("warm-cast", "warmer in colour", (1, 4), 0.15),
    Suspect("warm-cast", "bluer", (-1, -4), -0.15),
    Suspect("green-cast", "greener", (1, 3), 0.15),
    Suspect("green-cast", "tinted magenta", (-1, -3), -0.15),
    Suspect("low-light", "darker by about {} stops", (1.5, 4, 8), 0.25, kind="light"),
    Suspect("under-exposure", "darker by about {} stops", (2, 8), 0.25, kind="light", doubt=1.4),
    Suspect("over-exposure", "brighter by about {} stops", (1, 3.5), 0.2, kind="light"),
    Suspect("contrast", "lower in contrast", (0.5, 0.2, 0.05), 0.88),
    Suspect("contrast", "higher in contrast", (1.5, 3.5), 1.12),
    Suspect("brightness", "paler", (0.2, 0.6), 0.04, doubt=1.2),
    Suspect("brightness", "darker, with lost shadows", (-0.2, -0.6), -0.04, doubt=1.2),
    _noise("gaussian-noise", "noisy (sigma about {})", (4, 12, 35, 110), 2, 1),
    _noise("shot-noise", "noisy in the bright parts", (6, 18, 50, 150), 3, 2),
    _noise("speckle-noise", "speckled", (0.04, 0.15, 0.6), 0.015, 4),
    _noise("impulse-noise", "dotted with black and white", (0.01, 0.06, 0.3), 0.003, 1.3),
    Suspect(
        "jpeg", "compressed (JPEG quality about {})", (88, 70, 50, 33, 20, 11, 3), 85, Acts.ON_PATCH
    ),
)
