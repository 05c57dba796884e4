"""Corruptions that are all or nothing."""

from collections.abc import Callable

from robustlab.corruptions.corruption import Batch, Corruption
from robustlab.images import Images


def switch(
    change: Callable[[Images], Images], *, family: str, name: str, title: str, description: str
) -> Corruption:
    """A corruption without severities. Its level is the chance that an image is changed."""

    def apply(batch: Batch) -> Images:
        spared = batch.draws.uniform() >= batch.levels
        changed = change(batch.images).copy()
        changed[spared] = batch.images[spared]
        return changed

    return Corruption(
        name=name,
        title=title,
        family=family,
        description=description,
        unit="fraction of images",
        apply=apply,
        limits=(0, 1),
    )
