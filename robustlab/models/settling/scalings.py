"""The scalings that people use, and how rare each is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Image, Shape
from robustlab.models.preprocessing import centre_and_spread, spelt

_MNIST = "0.1307/0.3081"
_CLIP = "0.4815,0.4578,0.4082/0.2686,0.2613,0.2758"
_FOR_ANY = {
    "0..1": 0,
    "0..255": 0.7,
    "-1..1": 0.7,
    "imagenet": 0.7,
    "caffe": 2,
    "0.5/1": 2.3,
    "0.5/0.003921569": 3,  # pixels less 127.5
}
_FOR_CIFAR = {
    "0.4914,0.4822,0.4465/0.247,0.2435,0.2616": 2,
    "0.4914,0.4822,0.4465/0.2023,0.1994,0.201": 2,  # the deviations in a much-copied script
}
_RARITY = {**_FOR_ANY, **_FOR_CIFAR, _MNIST: 1, _CLIP: 2}
_OTHER_RARITY = 2.2
_STEP = 0.15


def rarity(scaling: str) -> float:
    """A rough prior: the logarithm of how many times rarer than 0..1 it is."""
    return _RARITY.get(scaling, _OTHER_RARITY)


def is_well_known(scaling: str) -> bool:
    return scaling in _RARITY


def well_known(shape: Shape) -> list[str]:
    if shape[2] == 1:
        return [*_FOR_ANY, _MNIST]
    return [*_FOR_ANY, *(_FOR_CIFAR if shape[0] < 224 else [_CLIP])]


def neighbours(scaling: str) -> list[str]:
    """The same deviation about a lower and a higher mean."""
    means, deviations = centre_and_spread(scaling).astype(float) / 255
    return [rounded(means + step, deviations) for step in (-_STEP, _STEP)]


def rounded(means: NDArray[np.float64], deviations: NDArray[np.float64]) -> str:
    return spelt((means.round(3) + 0).tolist(), [float(f"{each:.3g}") for each in deviations])


@dataclass(frozen=True, eq=False)
class Tones:
    """The photos' own pixels, (N, channels) on 0..1."""

    pixels: NDArray[np.float64]

    @classmethod
    def of(cls, images: Sequence[Image]) -> Self:
        # An odd step does not keep to the same columns.
        steps = [image.reshape(-1, image.shape[2])[:: image.size // 500 | 1] for image in images]
        return cls(np.concatenate(steps) / 255)

    @property
    def span(self) -> float:
        """How much of the way from black to white they cover."""
        return float(np.ptp(np.quantile(self.pixels, [0.002, 0.998])))

    def standardising(self, channels: str) -> list[str]:
        """Their own mean and deviation, for each channel and for all together."""
        each = self.pixels[:, :: -1 if channels == "bgr" else 1]
        both = [(values.mean(axis=0), values.std(axis=0)) for values in (each, each.reshape(-1, 1))]
        return list(dict.fromkeys(rounded(*pair) for pair in both if pair[1].min() > 0.005))
