"""A few images as a run would corrupt them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import CORRUPTIONS, Condition, corrupt, reach
from robustlab.data import Dataset
from robustlab.data.images.sizing import stretch
from robustlab.data.photos import by_shape, photos_at
from robustlab.images import Images, Photos
from robustlab.models.pca import Pca


@dataclass(frozen=True, eq=False)
class Preview:
    originals: Photos
    corrupted: Photos
    denoised: Images | None
    """At the working size, at which a denoiser sees them."""
    note: str


def preview(
    dataset: Dataset, rows: NDArray[np.intp], condition: Condition, seed: int, pca: Pca | None
) -> Preview:
    originals, background = photos_at(dataset, rows, dataset.photo_side)[:], dataset.background

    def change(images: Images, at: NDArray[np.intp]) -> Images:
        keys = dataset.keys[rows[at]]
        return corrupt(images, condition, seed=seed, background=background, keys=keys)

    corrupted = by_shape(originals, change)
    resized = np.stack([stretch(photo, dataset.shape[:2]) for photo in corrupted])
    notes = [
        f"{CORRUPTIONS[name].title} changes {round(fraction * len(rows))} of these {len(rows)} "
        "images: those with a plain background."
        for name, fraction in reach([condition], originals, background).items()
        if fraction < 1
    ]
    if dataset.photo_side in {min(photo.shape[:2]) for photo in originals}:
        notes.append(f"Levels are for photos reduced to a shorter side of {dataset.photo_side} px.")
    return Preview(originals, corrupted, pca.reconstruct(resized) if pca else None, " ".join(notes))
