"""Tests grouped by family of corruption, so that twelve angles do not outvote one blur."""

from collections import Counter
from collections.abc import Iterable

from robustlab.analysis.metric import Weights
from robustlab.corruptions import Condition

CLEAN_FAMILY = "Clean images"


def family(condition: Condition) -> str:
    """A chain that crosses families is one of its own, such as "Geometry + noise", or its name."""
    names = sorted({step.corruption.family for step in condition.steps})
    if len(names) > 1 and condition.name:
        return condition.name
    return " + ".join(names).capitalize() or CLEAN_FAMILY


def by_family(conditions: Iterable[Condition]) -> dict[str, list[Condition]]:
    groups: dict[str, list[Condition]] = {}
    for condition in conditions:
        groups.setdefault(family(condition), []).append(condition)
    return groups


def corruption_names(condition: Condition) -> tuple[str, ...]:
    return tuple(step.name for step in condition.steps)


def family_weights(conditions: Iterable[Condition]) -> Weights:
    """Families weigh the same, as do the corruptions in a family and the levels of a corruption."""
    groups, weights = by_family(conditions), {}
    for members in groups.values():
        levels = Counter(map(corruption_names, members))
        for each in members:
            weights[each] = 1 / (len(groups) * len(levels) * levels[corruption_names(each)])
    return weights
