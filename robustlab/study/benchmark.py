"""A published folder of corrupted test sets, such as CIFAR-10-C, as a run's tests."""

from functools import lru_cache
from pathlib import Path

from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition, Step
from robustlab.data import CorruptedSet, Dataset, Split, corrupted_sets
from robustlab.errors import RobustLabError
from robustlab.progress import Notice, Progress
from robustlab.study.definition import Study
from robustlab.study.suites import default_tests

ONLY_SEVERITY = 3
"""What a set is listed as where its benchmark has one severity, as MNIST-C does."""
_OUR_NAMES = {"jpeg-compression": "jpeg", "elastic-transform": "elastic", "canny-edges": "edges"}


@lru_cache(maxsize=4)
def stored_sets(path: str) -> dict[Condition, CorruptedSet]:
    """By the condition of the same name. Those that we have no name for are left out."""
    return {
        Condition((Step(name, severity=each.severity or ONLY_SEVERITY),)): each
        for each in corrupted_sets(path, Progress())
        if (name := _our_name(each)) in CORRUPTIONS
    }


def with_benchmark_tests(study: Study, dataset: Dataset, progress: Progress) -> Study:
    """Check that the benchmark is of this data, and test all of it unless the study picks some."""
    if not study.benchmark:
        return study
    stored_sets.cache_clear()
    name, sets = Path(study.benchmark).name, stored_sets(study.benchmark)
    everything = corrupted_sets(study.benchmark, progress)
    if unknown := sorted({_our_name(each) for each in everything} - {*CORRUPTIONS, "identity"}):
        progress.emit(
            Notice(f"Left out of {name}, as no corruption is so named: {', '.join(unknown)}.")
        )
    if not sets:
        raise RobustLabError(f"None of the sets in {name} is named after a known corruption.")
    labels = dataset.labels[dataset.indices(Split.TEST)]
    for each in sets.values():
        theirs = each.load()[1]
        pairs = set(zip(labels.tolist(), theirs.tolist(), strict=False))
        if len(theirs) != len(labels) or not len(pairs) == len({*labels}) == len({*theirs}):
            raise RobustLabError(
                f"The {len(theirs):,} images of {each.corruption} in {name} do not follow the "
                f"{len(labels):,} test images of {dataset.name}. The data must be the clean set "
                "in its original order, as in its own batch or IDX files."
            )
    own = [CLEAN] if study.tests == default_tests() else list(study.tests)
    return study if sets.keys() & own else study.changed(tests=[*own, *sets])


def _our_name(stored: CorruptedSet) -> str:
    name = stored.corruption.lower().replace("_", "-")
    return _OUR_NAMES.get(name, name)
