"""The scalings that people use."""

import numpy as np

from robustlab.images import Images
from robustlab.models.preprocessing import SCALINGS, spelt

_MNIST = "0.1307/0.3081"
_CIFAR = "0.4914,0.4822,0.4465/0.247,0.2435,0.2616"
_CIFAR_AS_OFTEN_COPIED = "0.4914,0.4822,0.4465/0.2023,0.1994,0.201"
_CLIP = "0.4815,0.4578,0.4082/0.2686,0.2613,0.2758"


def usual_scalings(images: Images) -> list[str]:
    """The most common first."""
    if images.shape[3] == 1:
        return ["0..1", "0..255", "-1..1", _MNIST, *own_scalings(images)]
    return [*SCALINGS, *own_scalings(images), _CIFAR, _CIFAR_AS_OFTEN_COPIED, _CLIP]


def own_scalings(images: Images) -> list[str]:
    """The images' own mean and deviation, for each channel and for all together."""
    pixels = images[:, ::2, ::2].reshape(-1, images.shape[3]) / 255
    both = [(each.mean(axis=0), each.std(axis=0)) for each in (pixels, pixels.reshape(-1, 1))]
    rounded = [np.round(each, 3).tolist() for each in both if each[1].min() > 0.01]
    return list(dict.fromkeys(spelt(*each) for each in rounded))
