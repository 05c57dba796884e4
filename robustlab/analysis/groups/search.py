"""Finding the traits under which a model does significantly worse, in one class or in all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.groups.traits import Trait
from robustlab.analysis.results import Results, remembered
from robustlab.analysis.statistics import SIGNIFICANCE, Floats, Proportion
from robustlab.corruptions import Condition

_FEWEST_IMAGES = 5
_MOST_GROUPS = 6
# Among many images, smaller gaps than this are significant and yet of no use.
_LEAST_GAP = 0.02

Counts = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Group:
    trait: Trait
    true_class: int | None
    images: NDArray[np.intp]
    """Indices into the run's images."""
    inside: Proportion
    outside: Proportion
    """The accuracy on the other images of that class or, with none, on all others."""
    p: float
    """Corrected for all the groups tried."""


@dataclass(frozen=True, slots=True)
class Groups:
    found: tuple[Group, ...]
    tried: int


@remembered
def weak_groups(
    results: Results, traits: tuple[Trait, ...], model: str, condition: Condition
) -> Groups:
    """Of the first repeat, the clearest first."""
    covered = results.covered(model, condition)
    wrong = ~results.right(model, condition)[0]
    return find_groups(traits, results.indices[covered], results.labels[covered], wrong[covered])


def find_groups(
    traits: Sequence[Trait],
    rows: NDArray[np.intp],
    labels: NDArray[np.integer],
    wrong: NDArray[np.bool_],
) -> Groups:
    """Each group is sought among the images that the earlier ones leave, so none echoes another."""
    members = np.array([trait.members[rows] for trait in traits]).reshape(-1, len(rows))
    classes, left, tried = int(labels.max()) + 1, np.ones(len(rows), bool), 0
    found: list[Group] = []
    while len(found) < _MOST_GROUPS:
        log_p, count = _log_p_values(members[:, left], labels[left], wrong[left], classes)
        if not (tried := max(tried, count)):
            break
        at, label = divmod(int(log_p.argmin()), classes + 1)
        if (p := float(np.exp(log_p[at, label])) * tried) >= SIGNIFICANCE:
            break
        peers = labels == label if label < classes else np.ones(len(rows), bool)
        inside, outside = peers & members[at], peers & ~members[at]
        scores = (Proportion.of((~wrong[part]).sum(), part.sum()) for part in (inside, outside))
        true_class = label if label < classes else None
        found.append(Group(traits[at], true_class, rows[inside], next(scores), next(scores), p))
        left &= ~inside
    return Groups(tuple(each for each in found if each.inside.value < each.outside.value), tried)


def _log_p_values(
    members: NDArray[np.bool_], labels: NDArray[np.integer], wrong: NDArray[np.bool_], classes: int
) -> tuple[Floats, int]:
    """(traits, classes + 1), the last for all classes together; and how many could be tested."""
    from scipy.special import log_ndtr

    def by_class(chosen: NDArray[np.bool_]) -> Counts:
        counts = [np.bincount(labels[each], minlength=classes) for each in chosen]
        table = np.array(counts, np.intp).reshape(-1, classes)
        return np.column_stack([table, table.sum(axis=1)])

    sizes, hits = by_class(members), by_class(members & wrong)
    totals, errors = np.broadcast_to(
        by_class(np.array([np.ones_like(wrong), wrong]))[:, None], (2, *sizes.shape)
    )
    others = totals - sizes
    is_testable = np.minimum(sizes, others) >= _FEWEST_IMAGES
    is_worse = is_testable & (hits * others - (errors - hits) * sizes > _LEAST_GAP * sizes * others)
    log_p = np.zeros(sizes.shape)
    log_p[is_worse] = [
        _log_fisher(*cell)
        for cell in zip(*(each[is_worse] for each in (hits, sizes, errors, totals)), strict=True)
    ]
    # A trait of a hard class is not the cause, so one in all classes must also hold within them.
    # This is the Cochran-Mantel-Haenszel test.
    rate = errors / totals.clip(min=1)
    excess = (hits - sizes * rate)[:, :-1].sum(axis=1)
    variance = (rate * (1 - rate) * sizes * others / (totals - 1).clip(min=1))[:, :-1].sum(axis=1)
    log_p[:, -1] = np.maximum(log_p[:, -1], log_ndtr(-excess / np.sqrt(variance + 1e-9)))
    return log_p, int(is_testable.sum())


def _log_fisher(hits: int, size: int, errors: int, total: int) -> float:
    """One-sided: the chance that `size` of `total` images hold so many of the errors, or more."""
    from scipy.special import gammaln

    def log_choices(n: int, k: int | Counts) -> Floats:
        ways: Floats = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        return ways

    counts = np.arange(hits, min(size, errors) + 1)
    ways = log_choices(errors, counts) + log_choices(total - errors, size - counts)
    return float(np.logaddexp.reduce(ways) - log_choices(total, size))
