"""Whether size, format or brightness alone gives a class away, so that a model need not look."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.data.classes import some_of
from robustlab.data.dataset import Dataset
from robustlab.data.images.formats import IMAGE_SUFFIXES

_FOLDS, _BINS, _MOST_SIZES = 5, 12, 32
_TELLING, _LEAST_SURE = 0.85, 0.75
_SAME_FORMAT = {".jpeg": ".jpg", ".jpe": ".jpg", ".tiff": ".tif"}


def find_shortcuts(dataset: Dataset, brightness: NDArray[np.float64]) -> Iterator[str]:
    """A sentence for each. Scores are cross-validated, with the images of a group in one fold."""
    groups = dataset.keys if dataset.groups is None else dataset.groups
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    suffixes = (PurePosixPath(dataset.origin(row)).suffix.lower() for row in range(len(dataset)))
    traits = {
        "File format": np.array([_SAME_FORMAT.get(s, s) * (s in IMAGE_SUFFIXES) for s in suffixes]),
        "Brightness": _binned(brightness),
    }
    if (sizes := dataset.stored_sizes) is not None:
        exact = sizes @ np.array([1 << 32, 1])
        is_varied = len(np.unique(exact)) > _MOST_SIZES
        rough = _binned(sizes.prod(axis=1)) * 3 + np.sign(sizes[:, 0] - sizes[:, 1])
        traits = {"Image size": rough if is_varied else exact, **traits}
    for trait, values in traits.items():
        scores, errors = _scores(values, dataset.labels, folds)
        told = np.flatnonzero((scores >= _TELLING) & (scores - 2 * errors >= _LEAST_SURE))
        if len(told):
            told = told[np.argsort(-scores[told], kind="stable")]
            names = some_of([f'"{dataset.classes[label]}"' for label in told], 3)
            what = "the classes apart" if len(dataset.classes) == 2 else f"{names} from the rest"
            yield (
                f"{trait} alone tells {what}, with a balanced accuracy of "
                f"{'up to ' * (len(told) > 1 and len(dataset.classes) > 2)}{scores[told[0]]:.0%}. "
                "A model may learn that in place of what the images show."
            )


def _binned(values: NDArray[Any]) -> NDArray[np.intp]:
    return np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values)


def _scores(
    values: NDArray[Any], labels: NDArray[np.int64], folds: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The balanced accuracy of each class against the rest, and its standard error."""
    kinds, kind = np.unique(values, return_inverse=True)
    own = np.zeros((_FOLDS, len(kinds), labels.max() + 1))
    np.add.at(own, (folds, kind, labels), 1)
    rest = own.sum(axis=2, keepdims=True) - own
    seen_own, seen_rest = own.sum(axis=0) - own, rest.sum(axis=0) - rest
    says_own = seen_own * seen_rest.sum(1, keepdims=True) > seen_rest * seen_own.sum(
        1, keepdims=True
    )
    hits = np.stack([(own * says_own).sum(axis=(0, 1)), (rest * ~says_own).sum(axis=(0, 1))])
    totals = np.stack([own.sum(axis=(0, 1)), rest.sum(axis=(0, 1))]).clip(1)
    cautious = (hits + 2) / (totals + 4)  # a few images that all agree prove little
    errors = np.sqrt((cautious * (1 - cautious) / totals).sum(axis=0)) / 2
    return (hits / totals).mean(axis=0), errors
