"""All that is learnt from the images' features: predictions, and a short embedding of each."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.analysis.audit import patches
from robustlab.analysis.audit.features import Extractor
from robustlab.analysis.audit.regression import Basis, Rows, find_basis, out_of_sample
from robustlab.corruptions import Condition
from robustlab.data import Dataset, limits
from robustlab.data.audit.remembering import remembered
from robustlab.folders import cache_folder
from robustlab.images import Floats
from robustlab.progress import Progress

_METHOD = 1
_DIMENSIONS = 64


@dataclass(frozen=True, eq=False)
class Description:
    """`probabilities` are out of sample. The dot product of two `embeddings` is their likeness."""

    extractor: Extractor
    basis: Basis
    probabilities: Floats
    embeddings: Floats

    def embeddings_under(self, condition: Condition, rows: Rows, progress: Progress) -> Floats:
        batches = self.extractor.batches(rows, progress, condition)
        return np.concatenate([_embedded(np.hstack(kinds), self.basis) for kinds in batches])


def describe(dataset: Dataset, backbone: Path | None, progress: Progress) -> Description:
    """`backbone` is a file of weights. The result is kept in the cache."""
    groups = np.unique(dataset.keys, return_inverse=True)[1]
    groups = groups if dataset.groups is None else dataset.groups
    content = xxhash.xxh3_128_hexdigest(
        b"".join(a.tobytes() for a in (dataset.keys, dataset.labels, groups))
    )

    def compute() -> dict[str, Floats]:
        patterns = patches.learn_patterns(
            dataset.images[np.argsort(dataset.keys)[: patches.SAMPLE]]
        )
        features, widths = _all_features(Extractor(dataset, patterns, backbone), progress)
        basis = find_basis(features, widths, progress)
        probabilities = out_of_sample(features, basis, dataset.labels, groups, progress)
        basis = Basis(
            basis.mean,
            basis.scale,
            basis.axes[:, :_DIMENSIONS].copy(),
            basis.energies[:_DIMENSIONS],
        )
        starts = range(0, len(features), 1024)
        embeddings = np.concatenate([_embedded(features[at : at + 1024], basis) for at in starts])
        return vars(basis) | {
            "patterns": patterns,
            "probabilities": probabilities,
            "embeddings": embeddings,
        }

    found = dict(
        remembered(("description", _METHOD, content, dataset.photo_side, backbone), compute)
    )
    extractor = Extractor(dataset, found.pop("patterns"), backbone)
    probabilities, embeddings = found.pop("probabilities"), found.pop("embeddings")
    return Description(extractor, Basis(**found), probabilities, embeddings)


def _all_features(
    extractor: Extractor, progress: Progress
) -> tuple[NDArray[np.float16], list[int]]:
    """Also how many columns each kind of feature takes."""
    count, done = len(extractor.dataset), 0
    for kinds in extractor.batches(np.arange(count), progress):
        batch = np.hstack(kinds)
        if not done:
            features = _room_for((count, batch.shape[1]))
        features[done : done + len(batch)] = batch
        done += len(batch)
    return features, [kind.shape[1] for kind in kinds]


def _room_for(shape: tuple[int, int]) -> NDArray[np.float16]:
    if 2 * shape[0] * shape[1] <= limits.MOST_HELD // 2:
        return np.empty(shape, np.float16)
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        return np.memmap(file, np.float16, "w+", shape=shape)


def _embedded(features: NDArray[np.floating], basis: Basis) -> Floats:
    """Shorter than 1 by as much as the axes fail to capture, so that an outlier is like nothing."""
    standard = basis.standardised(features)
    lengths = np.linalg.norm(standard, axis=1, keepdims=True) + 1e-6
    return np.asarray(standard @ basis.axes / lengths, np.float32)
