"""Pointing a study's published figures at the data that they were measured on."""

import numpy as np

from robustlab.data import Dataset
from robustlab.study.definition import Study

# The images in each class tell these sets apart, whatever their files' names and format.
_CLASS_SIZES = {
    "mnist": [6903, 7877, 6990, 7141, 6824, 6313, 6876, 7293, 6825, 6958],
    "usps": [1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821],
}


def with_published_for(study: Study, dataset: Dataset) -> Study:
    """Figures for `usps` go to the source that holds it, such as `zip`.

    If one of those sets is absent, the figures for the whole pool do not apply, and are dropped.
    """
    sources = {name.casefold(): name for name in dataset.source_names}
    for index, name in enumerate(dataset.source_names):
        sizes = np.bincount(dataset.labels[dataset.sources == index]).tolist()
        sources |= {known: name for known, own in _CLASS_SIZES.items() if own == sizes}
    absent = {each.subset for each in study.published} & (set(_CLASS_SIZES) - set(sources))
    published = [
        each.model_copy(update={"subset": sources.get(each.subset, each.subset)})
        for each in study.published
        if not (absent and each.subset == "all")
    ]
    return study.changed(published=published)
