"""A network that also predicts the angle, and so reads strings that share one rotation."""

from dataclasses import asdict, dataclass, fields

import numpy as np
from numpy.typing import NDArray

from robustlab.arrays import Arrays, check_indices
from robustlab.corruptions import Augmentation, Condition, rotate
from robustlab.corruptions.draws import Draws
from robustlab.data.photos import by_shape
from robustlab.images import Background, Images, Keys, Labels, Pixels
from robustlab.models.classifier import Probabilities
from robustlab.models.examples import Examples, Rows
from robustlab.models.model import Model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import register
from robustlab.models.training.options import Training
from robustlab.progress import Progress

ANGLE_BINS = 12
LENGTHS = range(1, 6)
# Writers slant their characters, so each may lie a bin to either side of its string's angle.
_SLANT = {-1: 0.2, 0: 0.6, 1: 0.2}


@dataclass(frozen=True, eq=False)
class StringReading:
    """Test images read as strings that share one unknown angle.

    `members` (strings, length) index the test images and `angles` (strings,) are the true ones.
    `alone` and `together` are the predictions without and with the string's vote on its angle.
    """

    members: NDArray[np.int32]
    angles: NDArray[np.float32]
    inferred_angles: NDArray[np.float32]
    alone: NDArray[np.int16]
    together: NDArray[np.int16]


@register
class AngleRecipe(NetworkRecipe):
    """Trains on every angle, with one output for each class and bin of angles."""

    key = "reads_angle"
    outputs_per_class = ANGLE_BINS

    reads_angle: bool = False

    @property
    def trained_on(self) -> tuple[Augmentation, ...]:
        return (Augmentation(one_of=(Condition.parse("rotate=any"),)), *self.augment)

    def describe(self, training: Training) -> str:
        return f"{super().describe(training)}, predicts the angle"

    def draw(self, examples: Examples, rows: Rows, seed: int) -> tuple[Pixels, Labels]:
        images, labels = super().draw(examples, rows, seed)
        bins = np.rint(_angle_bins(examples.keys[rows], seed)).astype(np.int64) % ANGLE_BINS
        return images, labels * ANGLE_BINS + bins

    def augmented(self, images: Images, keys: Keys, seed: int, background: Background) -> Pixels:
        rotated = rotate(images, _angle_bins(keys, seed) * 360 / ANGLE_BINS, background)
        return super().augmented(rotated, keys, seed, background)

    def extra_results(self, model: Model, test: Examples, seed: int, progress: Progress) -> Arrays:
        return as_arrays(read_strings(model, test, seed, progress))

    def check_extra_results(self, arrays: Arrays, images: int, classes: int) -> None:
        for reading in from_arrays(arrays):
            check_indices(reading.members, reading.alone.shape, images)
            check_indices(reading.together, reading.alone.shape, classes)


def _angle_bins(keys: Keys, seed: int) -> NDArray[np.float64]:
    return Draws(keys, f"{seed}/angle").between(-0.5, ANGLE_BINS - 0.5)


def as_arrays(readings: tuple[StringReading, ...]) -> Arrays:
    return {
        f"strings.{number}.{name}": array
        for number, reading in enumerate(readings)
        for name, array in asdict(reading).items()
    }


def from_arrays(arrays: Arrays) -> list[StringReading]:
    return [
        StringReading(*(arrays[f"strings.{number}.{f.name}"] for f in fields(StringReading)))
        for number in range(sum(name.endswith(".members") for name in arrays))
    ]


def vote(outputs: Probabilities) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each image's class and each string's angle bin, from the model's outputs alone.

    `outputs` is (strings, length, classes, bins). The images are independent given the angle,
    so their evidence for it multiplies.
    """
    joint = sum(
        weight * np.roll(outputs.astype(float), by, axis=3) for by, weight in _SLANT.items()
    )
    joint = np.maximum(joint, np.finfo(np.float32).tiny)
    evidence = joint.sum(axis=2)
    angle = evidence.prod(axis=1)
    from_others = angle[:, None] / evidence
    return np.einsum("slcb,slb->slc", joint, from_others).argmax(axis=2), angle.argmax(axis=1)


def read_strings(
    model: Model, test: Examples, seed: int, progress: Progress
) -> tuple[StringReading, ...]:
    """Deal each source's test images into strings of each length, rotate them, and read them."""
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
    rotations = np.repeat(angles, members.shape[1])
    spec = test.task.spec
    images = by_shape(
        test.photos(members.ravel(), spec.photo_side),
        lambda photos, at: rotate(photos, rotations[at], spec.background),
    )
    outputs = model.outputs(images, progress).reshape(*members.shape, -1, ANGLE_BINS)
    together, bins = vote(outputs)
    return StringReading(
        members=members.astype(np.int32),
        angles=angles,
        inferred_angles=(bins * 360 / ANGLE_BINS).astype(np.float32),
        alone=outputs.sum(axis=3).argmax(axis=2).astype(np.int16),
        together=together.astype(np.int16),
    )
