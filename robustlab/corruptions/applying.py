"""Applies conditions to images, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.augmentation import Augmentation
from robustlab.corruptions.condition import Condition
from robustlab.corruptions.corruption import Batch, Floats
from robustlab.corruptions.draws import Draws
from robustlab.corruptions.pixels import chunks, to_bytes
from robustlab.images import Background, Images, Keys, Photos, image_keys
from robustlab.progress import Progress


def corrupt(
    images: Images,
    condition: Condition,
    *,
    seed: int,
    background: Background,
    keys: Keys | None = None,
    progress: Progress | None = None,
) -> Images:
    """A corrupted copy. An image's result depends only on the seed, the condition and its key."""
    result = images.copy()
    keys = image_keys(images) if keys is None else keys
    _apply(result, np.arange(len(images)), keys, condition, str(seed), background, progress)
    return result


def augment(
    images: Images,
    augmentations: Sequence[Augmentation],
    *,
    seed: int,
    background: Background,
    keys: Keys,
    clip: bool = True,
) -> Images | Floats:
    """A copy with each augmentation applied in turn. It shares no draw with `corrupt`.

    Without `clip` the copy is float32, and additive noise that ends the chain may leave 0-255.
    """
    result = images.copy() if clip else images.astype(np.float32, order="C")
    for position, augmentation in enumerate(augmentations):
        purpose = f"{seed}/augmentation {position}"
        draws = Draws(keys, purpose)
        affected = draws.uniform() < augmentation.probability
        choices = (draws.uniform() * len(augmentation.one_of)).astype(int)
        for choice, condition in enumerate(augmentation.one_of):
            rows = np.flatnonzero(affected & (choices == choice))
            _apply(result, rows, keys, condition, purpose, background)
    return result


def reach(
    conditions: Iterable[Condition], photos: Photos, background: Background
) -> dict[str, float]:
    """For each corruption that leaves some kinds of image alone, the fraction that it changes."""
    corruptions = {step.corruption for condition in conditions for step in condition.steps}
    return {
        each.name: float(np.mean([each.applies(photo, background) for photo in photos]))
        for each in corruptions
        if each.applies
    }


def _apply(
    images: Images | Floats,
    rows: NDArray[np.intp],
    keys: Keys,
    condition: Condition,
    purpose: str,
    background: Background,
    progress: Progress | None = None,
) -> None:
    """Corrupts the given rows in place."""
    _, height, width, channels = images.shape
    occurrences = Counter[str]()
    for step in condition.steps:
        occurrences[step.name] += 1
        # Neither the level nor the other steps take part, so a slider moves smoothly.
        stream = f"{purpose}/{step.name} {occurrences[step.name]}"
        levels = step.levels(Draws(keys, f"{stream}/level").uniform(), (height, width, channels))
        corruption = step.corruption
        unclipped = corruption.additive and images.dtype != np.uint8
        changing = rows[levels[rows] != corruption.neutral]
        for chunk in chunks(changing, images):
            if progress:
                progress.check()
            draws = Draws(keys[chunk], stream)
            made = corruption.apply(
                Batch(to_bytes(images[chunk]), levels[chunk], draws, background)
            )
            images[chunk] = made if unclipped else to_bytes(made)
