"""Named sets of test conditions. A study may list a name in place of its conditions."""

from collections.abc import Callable, Iterable
from functools import cache

from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition

_NOISES = [f"gaussian-noise={sigma}" for sigma in (25, 50, 75, 100)]
_ANGLES = range(30, 360, 30)
_MAP_ANGLES = range(30, 181, 30)


def _with_clean(spellings: Iterable[str]) -> tuple[Condition, ...]:
    return (CLEAN, *map(Condition.parse, spellings))


@cache
def default_tests() -> tuple[Condition, ...]:
    """Growing noise, a sweep round the circle, and both at once."""
    rotations = [f"rotate={angle}" for angle in (*_ANGLES, "any")]
    return _with_clean([*_NOISES, *rotations, "rotate=any+gaussian-noise=100"])


@cache
def profile_tests() -> tuple[Condition, ...]:
    """Every corruption at its five severities."""
    return _with_clean(
        f"{name}@{severity}"
        for name, corruption in CORRUPTIONS.items()
        if corruption.graded
        for severity in range(1, 6)
    )


@cache
def noise_by_angle_tests() -> tuple[Condition, ...]:
    """Every pairing of a noise level with an angle of up to 180 degrees."""
    rotations = [f"rotate={angle}" for angle in _MAP_ANGLES]
    return _with_clean([*_NOISES, *rotations, *(f"{t}+{n}" for t in rotations for n in _NOISES)])


SUITES: dict[str, Callable[[], tuple[Condition, ...]]] = {
    "default": default_tests,
    "profile": profile_tests,
    "noise-by-angle": noise_by_angle_tests,
}
