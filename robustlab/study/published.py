"""Pointing a study's published figures at the data that they were measured on."""

import numpy as np

from robustlab.data import Dataset, Split
from robustlab.study.definition import Study

# The images in each class and in the test set tell these apart, whatever their files are called.
_SIZES = {
    "mnist": ([6903, 7877, 6990, 7141, 6824, 6313, 6876, 7293, 6825, 6958], 10_000),
    "usps": ([1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821], 2007),
    "cifar-10": ([6000] * 10, 10_000),
    "digits-8x8": ([178, 182, 177, 183, 181, 182, 181, 179, 174, 180], 1079),
}


def with_published_for(study: Study, dataset: Dataset) -> Study:
    """Figures for `usps` go to the source that holds it, such as `zip`.

    If one of those sets is absent, the figures for the whole pool do not apply, and are dropped.
    """
    sources = {name.casefold(): name for name in dataset.source_names}
    for index, name in enumerate(dataset.source_names):
        rows = dataset.sources == index
        tested = int(np.count_nonzero(dataset.splits[rows] == Split.TEST))
        sizes = (np.bincount(dataset.labels[rows]).tolist(), tested)
        sources |= {known: name for known, own in _SIZES.items() if own == sizes}
    absent = {each.subset for each in study.published} & (set(_SIZES) - set(sources))
    published = [
        each.model_copy(update={"subset": sources.get(each.subset, each.subset)})
        for each in study.published
        if not (absent and each.subset == "all")
    ]
    return study.changed(published=published)
