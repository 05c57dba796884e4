"""Pictures to corrupt."""

from functools import cache

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from robustlab.corruptions import Augmentation, Condition, augment, corrupt


@cache
def photos(count, shape):
    """Different crops of scikit-learn's two photos, read-only so that any write to them fails."""
    height, width, channels = shape
    originals, random = load_sample_images().images, np.random.default_rng(0)
    crops = []
    for index in range(count):
        top, left = random.integers(120), random.integers(300)
        crop = Image.fromarray(originals[index % 2][top : top + 300, left : left + 300])
        crops.append(crop.resize((width, height)).convert("L" if channels == 1 else "RGB"))
    images = np.stack(crops).reshape(count, *shape)
    images.flags.writeable = False
    return images


def flat(value, count=200, shape=(28, 28, 1)):
    return np.full((count, *shape), value, np.uint8)


def numbered(images):
    """Keys that tell identical images apart."""
    return np.arange(len(images), dtype=np.uint64)


def corrupted(images, spelling, *, seed=0, background=None, **options):
    return corrupt(images, Condition.parse(spelling), seed=seed, background=background, **options)


def in_training(images, spelling, *, seed=0, clip=False):
    """Only training can leave noise unclipped."""
    always = [Augmentation(condition=spelling)]
    return augment(images, always, seed=seed, background=None, keys=numbered(images), clip=clip)
