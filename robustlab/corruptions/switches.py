"""Corruptions that are all or nothing."""

from collections.abc import Callable

import numpy as np

from robustlab.corruptions.corruption import Batch, Corruption
from robustlab.images import Images


def switch(
    change: Callable[[Images], Images], *, family: str, name: str, title: str, description: str
) -> Corruption:
    """A corruption without severities. Its level is the chance that an image is changed."""

    def apply(batch: Batch) -> Images:
        chosen = batch.draws.uniform(1, 1, 1) < batch.levels.reshape(-1, 1, 1, 1)
        return np.where(chosen, np.ascontiguousarray(change(batch.images)), batch.images)

    return Corruption(
        name=name,
        title=title,
        family=family,
        description=description,
        unit="share of images",
        apply=apply,
        limits=(0, 1),
    )
