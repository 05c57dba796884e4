"""Named sets of test conditions. A study may list a name in place of its conditions."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import Any

from robustlab.corruptions import CAMERA, CLEAN, CORRUPTIONS, SEVERITIES, Condition, in_profile
from robustlab.errors import RobustLabError

_NOISES = [f"gaussian-noise={sigma}" for sigma in (25, 50, 75, 100)]
_ANGLES = range(30, 360, 30)
_MAP_ANGLES = range(30, 181, 30)


def _with_clean(spellings: Iterable[str]) -> tuple[Condition, ...]:
    return (CLEAN, *map(Condition.parse, spellings))


def _at_severities(names: Iterable[str], severities: Sequence[int]) -> list[str]:
    return [f"{name}@{severity}" for name in names for severity in severities]


@cache
def default_tests() -> tuple[Condition, ...]:
    """Growing noise, a sweep round the circle, and both at once."""
    rotations = [f"rotate={angle}" for angle in (*_ANGLES, "any")]
    return _with_clean([*_NOISES, *rotations, "rotate=any+gaussian-noise=100"])


@cache
def profile_tests() -> tuple[Condition, ...]:
    """The common corruptions at their five severities."""
    return _with_clean(_at_severities(filter(in_profile, CORRUPTIONS), SEVERITIES))


@cache
def camera_tests() -> tuple[Condition, ...]:
    """Faults of lighting and framing at their five severities."""
    return _with_clean(_at_severities(CAMERA, SEVERITIES))


@cache
def camera_check_tests() -> tuple[Condition, ...]:
    """Those that change every photo, at the middle severity, and a cheap webcam."""
    names = (name for name in CAMERA if not CORRUPTIONS[name].applies)
    return _with_clean([*_at_severities(names, [3]), "cheap-webcam"])


@cache
def noise_by_angle_tests() -> tuple[Condition, ...]:
    """Every pairing of a noise level with an angle of up to 180 degrees."""
    rotations = [f"rotate={angle}" for angle in _MAP_ANGLES]
    return _with_clean([*_NOISES, *rotations, *(f"{t}+{n}" for t in rotations for n in _NOISES)])


SUITES: dict[str, Callable[[], tuple[Condition, ...]]] = {
    "default": default_tests,
    "profile": profile_tests,
    "camera": camera_tests,
    "camera-check": camera_check_tests,
    "noise-by-angle": noise_by_angle_tests,
}


def expanded(tests: Iterable[Any], known: Sequence[Condition] = ()) -> list[Any]:
    """With suites and names as their conditions. All else is left for a study to validate.

    A name keeps the meaning that it has among `known`, or earlier in the list.
    """
    found: list[Any] = []
    named = [each for each in known if each.name]
    for test in tests:
        if not isinstance(test, str):
            more = [test]
        elif own := [each for each in known if each.is_called(test)]:
            more = own
        elif suite := SUITES.get(test.strip().lower()):
            more = [Condition.parse(each.name, named) if each.name else each for each in suite()]
        else:
            try:
                more = [Condition.parse(test, named)]
            except RobustLabError:
                more = [test]
        found += more
        named += [each for each in more if isinstance(each, Condition) and each.name]
    return found


def distinct(tests: Iterable[Condition]) -> tuple[Condition, ...]:
    """Without repeats. Results show a name alone, so it can have only one meaning."""
    kept = tuple(dict.fromkeys(tests))
    for first, second in combinations([each for each in kept if each.name], 2):
        if first.is_called(second.name):
            raise ValueError(
                f"“{first}” is already the name of {first.chain}; give {second.chain} another"
            )
    return kept
