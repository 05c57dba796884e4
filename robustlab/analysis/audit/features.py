"""Describing images by patch features and, where it is at hand, a pretrained network."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.audit.patches import patch_features
from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.data import Dataset
from robustlab.data.images.sizing import stretch
from robustlab.data.photos import by_shape, photos_at
from robustlab.images import Floats, Images, Photos
from robustlab.models.device import start_keras
from robustlab.models.pretrained import weights
from robustlab.progress import Notice, Progress

_BATCH = 32
_MANY_PHOTOS = 10_000


def suitable_backbone(dataset: Dataset) -> str | None:
    """A default study's, so that one download serves both, or a quicker one for many photos."""
    if dataset.spec.kind != "photo":
        return None
    is_large = len(dataset) > _MANY_PHOTOS
    return weights.default_backbone("pretrained", "quick" if is_large else "standard")


def download_needed(dataset: Dataset) -> str | None:
    """A sentence on what the audit would fetch; None if it needs nothing."""
    name = suitable_backbone(dataset)
    if name is None or not weights.needs_download(name):
        return None
    return (
        f"Wrong labels on photos are found far better with a pretrained network, {name} "
        f"({weights.MEGABYTES[name]} MB). It is downloaded once from huggingface.co; your images "
        "are not sent."
    )


def fetch_backbone(dataset: Dataset, progress: Progress, *, may_download: bool) -> Path | None:
    """The file of weights, or None if the audit does without."""
    name, download = suitable_backbone(dataset), download_needed(dataset)
    if name is None or (download and not may_download):
        return None
    if download:
        progress.emit(Notice(download))
    try:
        return weights.find_backbone(name, progress)
    except weights.Offline:
        progress.emit(Notice(f"{name} could not be downloaded, so the audit does without it."))
        return None


@dataclass(frozen=True, eq=False)
class Extractor:
    dataset: Dataset
    patterns: Floats
    backbone: Path | None

    def batches(
        self, rows: NDArray[np.intp], progress: Progress, condition: Condition = CLEAN
    ) -> Iterator[list[Floats]]:
        """For each batch of `rows`, an array for each kind of feature."""
        network = None
        if self.backbone:
            start_keras(progress)
            from robustlab.models.pretrained.backbone import open_backbone

            size = weights.backbone_size(self.dataset.spec)
            network = open_backbone(self.backbone, (*size, self.dataset.shape[2]), progress)
        for start in range(0, len(rows), _BATCH):
            progress.update("Describing the images", start, len(rows))
            photos = self._photos(rows[start : start + _BATCH], condition)
            kinds = [patch_features(photos, self.patterns)]
            if network:
                kinds.append(network.features(np.stack([stretch(each, size) for each in photos])))
            yield kinds

    def _photos(self, rows: NDArray[np.intp], condition: Condition) -> Photos:
        dataset = self.dataset
        photos = photos_at(dataset, rows, dataset.photo_side)[:]

        def corrupted(images: Images, at: NDArray[np.intp]) -> Images:
            keys = dataset.keys[rows[at]]
            return corrupt(images, condition, seed=0, background=dataset.background, keys=keys)

        return by_shape(photos, corrupted) if condition.steps else photos
