"""Reading strings of images that share one unknown rotation."""

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import rotate
from robustlab.models.classifier import ANGLE_BINS, Probabilities
from robustlab.models.examples import Examples
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.runs.run import StringReading

LENGTHS = range(1, 6)
# Writers slant their characters, so each may lie a bin to either side of its string's angle.
_SLANT = {-1: 0.2, 0: 0.6, 1: 0.2}


def vote(outputs: Probabilities) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each image's class and each string's angle bin, from the model's outputs alone.

    `outputs` is (strings, length, classes, bins). The images are independent given the angle,
    so their evidence for it multiplies.
    """
    joint = sum(share * np.roll(outputs.astype(float), by, axis=3) for by, share in _SLANT.items())
    joint = np.maximum(joint, np.finfo(np.float32).tiny)
    evidence = joint.sum(axis=2)
    angle = evidence.prod(axis=1)
    from_others = angle[:, None] / evidence
    return np.einsum("slcb,slb->slc", joint, from_others).argmax(axis=2), angle.argmax(axis=1)


def read_strings(
    model: Model, test: Examples, seed: int, progress: Progress
) -> tuple[StringReading, ...]:
    """Deal each source's test images into strings of each length, turn them, and read them."""
    if not model.recipe.reads_angle:
        return ()
    readings = []
    for source in np.unique(test.sources):
        for length in LENGTHS:
            progress.update(f"Reading strings with {model.recipe.name}", length - 1, len(LENGTHS))
            random = np.random.default_rng([seed, length])
            rows = random.permutation(np.flatnonzero(test.sources == source))
            members = rows[: len(rows) - len(rows) % length].reshape(-1, length)
            if len(members):
                angles = random.uniform(0, 360, len(members)).astype(np.float32)
                readings.append(_read(model, test, members, angles, progress))
    return tuple(readings)


def _read(
    model: Model,
    test: Examples,
    members: NDArray[np.intp],
    angles: NDArray[np.float32],
    progress: Progress,
) -> StringReading:
    turns = np.repeat(angles, members.shape[1])
    images = rotate(test.images(members.ravel()), turns, test.task.spec.background)
    outputs = model.outputs(images, progress).reshape(*members.shape, -1, ANGLE_BINS)
    together, bins = vote(outputs)
    return StringReading(
        members=members.astype(np.int32),
        angles=angles,
        inferred_angles=(bins * 360 / ANGLE_BINS).astype(np.float32),
        alone=outputs.sum(axis=3).argmax(axis=2).astype(np.int16),
        together=together.astype(np.int16),
    )
