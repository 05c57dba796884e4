"""What every corruption declares about itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.draws import Draws
from robustlab.images import Background, Image, Images, Shape

SEVERITIES = (1, 2, 3, 4, 5)

# The image sizes of CIFAR-10-C and ImageNet-C, at which severities are stated.
SMALL, LARGE = 32, 224

Levels = NDArray[np.float64]
"""(N,): each image's level, in the corruption's unit."""

Floats = NDArray[np.float32]
"""(N, H, W, C) on 0-255, neither rounded nor clipped."""

Five = tuple[float, float, float, float, float]


@dataclass(frozen=True, slots=True)
class Batch:
    """What a corruption's function is given. It must not write to `images`."""

    images: Images
    levels: Levels
    draws: Draws
    background: Background

    @property
    def size(self) -> tuple[int, int]:
        """(H, W)."""
        return self.images.shape[1], self.images.shape[2]

    @property
    def on_light_background(self) -> bool:
        return self.background is not None and sum(self.background) > 127 * len(self.background)

    def by_chance(self, changed: Images) -> Images:
        """For what is all or nothing: the level is the chance that an image is changed."""
        spared = self.draws.uniform() >= self.levels
        result = changed.copy()
        result[spared] = self.images[spared]
        return result


Apply = Callable[[Batch], Images | Floats]


class Slider(NamedTuple):
    """From mild to strong, so `stop` is below `start` where less is worse. `step` is positive."""

    start: float
    stop: float
    step: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Corruption:
    name: str
    title: str
    family: str
    description: str
    unit: str
    apply: Apply
    """Never given an image at the neutral level. Floats are rounded and clipped afterwards."""
    limits: tuple[float, float] = (0, 1)
    neutral: float = 0
    small: Five | None = None
    """Levels of the five severities at 32 px and below; None if it is all or nothing."""
    large: Five | None = None
    """The same at 224 px, if they differ."""
    in_pixels: bool = False
    """The level is a length, which keeps growing with the image beyond 224 px."""
    proportional: bool = False
    """The level is a length in proportion to the image, however small; `large` is not needed."""
    slider_stop: float | None = None
    """By default, twice as far from neutral as severity 5."""
    period: float | None = None
    """Levels this far apart are the same."""
    additive: bool = False
    """Noise whose result may be left unclipped."""
    revision: int = 1
    """Raise it whenever the same level would give other images, so that no run mixes the two."""
    photo_revisions: int = 0
    """Raise this instead if only photos would change."""
    applies: Callable[[Image, Background], bool] | None = None
    """If it leaves some kinds of image alone: whether it changes this one."""

    def revision_for(self, background: Background) -> int:
        return self.revision + (self.photo_revisions if background is None else 0)

    @property
    def graded(self) -> bool:
        """Whether five growing severities make sense. If not, the level is a fraction of images."""
        return self.small is not None

    def level_at(self, severity: int, shape: Shape) -> float:
        if self.small is None:
            return 1.0
        index = SEVERITIES.index(severity)
        small, large = self.small[index], (self.large or self.small)[index]
        size = min(shape[:2])
        level = float(np.interp(size, (SMALL, LARGE), (small, large)))
        if self.proportional:
            level *= size / SMALL
        elif self.in_pixels and size > LARGE:
            level *= size / LARGE
        return self._within_limits(float(f"{level:.4g}"))

    def slider(self, shape: Shape) -> Slider:
        stop = self.slider_stop
        if stop is None:
            stop = 2 * self.level_at(SEVERITIES[-1], shape) - self.neutral
        reach = abs(self._within_limits(stop) - self.neutral)
        step = 10.0 ** math.floor(math.log10(reach / 40))
        stop = self._within_limits(round(round(stop / step) * step, 6))
        return Slider(float(self.neutral), stop, step)

    def _within_limits(self, level: float) -> float:
        return float(min(max(level, self.limits[0]), self.limits[1]))


@dataclass(frozen=True, slots=True)
class Family:
    title: str
    members: list[Corruption] = field(default_factory=list)

    def add(self, **fields: Any) -> Callable[[Apply], Apply]:
        """Declares `_shot_noise` as shot-noise, titled "Shot noise", described by its docstring."""

        def declare(apply: Apply) -> Apply:
            words = apply.__name__.strip("_").split("_")
            fields.setdefault("title", " ".join(words).capitalize())
            fields.update(name="-".join(words), description=apply.__doc__ or "")
            self.members.append(Corruption(family=self.title, apply=apply, **fields))
            return apply

        return declare
