"""Pointing a study's published figures at the data that they were measured on."""

import numpy as np

from robustlab.data import DataRequest, Dataset, Split
from robustlab.data.named import is_name
from robustlab.study.definition import Published, Study

_POOL = "all"
# The images in each class and in the test set tell these apart, whatever their files are called.
_SIZES = {
    "mnist": ([6903, 7877, 6990, 7141, 6824, 6313, 6876, 7293, 6825, 6958], 10_000),
    "usps": ([1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821], 2007),
    "cifar-10": ([6000] * 10, 10_000),
    "digits-8x8": ([178, 182, 177, 183, 181, 182, 181, 179, 174, 180], 1079),
}


def published_for_request(study: Study, request: DataRequest) -> tuple[Published, ...]:
    """The figures that may still apply if the study is given that data in place of its own.

    Those that name their sources are kept for `with_published_for` to judge by the images.
    """
    names_sources = any(each.subset != _POOL for each in study.published)
    return study.published if names_sources or request.paths == study.data.paths else ()


def with_published_for(study: Study, dataset: Dataset) -> Study:
    """Figures for `usps` go to the source that holds it, such as `zip`.

    Figures for an absent set are dropped, and with them those for the whole pool.
    """
    # Any folder can be called "mnist", so a known set goes by its name only if it was opened by it.
    by_name = {path.casefold() for path in study.data.paths if is_name(path)}
    sources = {name.casefold(): name for name in dataset.source_names}
    sources = {key: name for key, name in sources.items() if key not in _SIZES or key in by_name}
    for index, name in enumerate(dataset.source_names):
        rows = dataset.sources == index
        tested = int(np.count_nonzero(dataset.splits[rows] == Split.TEST))
        sizes = (np.bincount(dataset.labels[rows]).tolist(), tested)
        sources |= {known: name for known, own in _SIZES.items() if own == sizes}
    if {each.subset.casefold() for each in study.published} <= {*sources, _POOL}:
        sources[_POOL] = _POOL
    published = [
        each.model_copy(update={"subset": source})
        for each in study.published
        if (source := sources.get(each.subset.casefold()))
    ]
    return study.changed(published=published)
