"""A small dataset that networks learn in a few seconds."""

import numpy as np

from robustlab.data import Dataset, ImageSpec, Split
from robustlab.study import Study

CLASSES = ("across", "down", "ring")


def make_shapes(per_class=60, shape=(12, 12, 1), seed=0, classes=CLASSES):
    """Bars across, bars down and rings. A quarter turn swaps the first two."""
    random = np.random.default_rng(seed)
    height, width, _ = shape
    labels = np.tile(np.arange(len(classes)), per_class)
    images = np.zeros((len(labels), *shape), np.uint8)
    for image, label in zip(images, labels, strict=True):
        row, column = height // 2 + random.integers(-1, 2), width // 2 + random.integers(-1, 2)
        ink = np.zeros((height, width), bool)
        if label == 0:
            ink[row - 1 : row + 1, 1:-1] = True
        elif label == 1:
            ink[1:-1, column - 1 : column + 1] = True
        else:
            ink[row - 3 : row + 3, column - 3 : column + 3] = True
            ink[row - 2 : row + 2, column - 2 : column + 2] = False
        image[ink] = random.integers(150, 256, (ink.sum(), 1))
    pattern = [Split.TRAIN, Split.TRAIN, Split.TRAIN, Split.VALIDATION, Split.TEST]
    splits = np.resize(pattern, len(labels)).astype(np.uint8)
    spec = ImageSpec(shape, (0,) * shape[2])
    sources = np.zeros(len(labels), np.uint8)
    return Dataset(images, labels, tuple(classes), splits, sources, ("shapes",), spec)


def small_study(**changes):
    study = Study(name="small").changed(
        models=["clean", "mixed"],
        tests=["clean", "gaussian-noise=100", "rotate=90"],
        training={"epochs": 8, "batch_size": 12},
    )
    return study.changed(**changes)


def accuracy(run, name, condition="clean", seed=None):
    by_spelling = {str(key): value for key, value in run.model(name, seed).predictions.items()}
    return np.mean(by_spelling[condition].predicted == run.test.labels)
