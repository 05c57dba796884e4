"""One corruption at one strength, or at a range of strengths."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

import numpy as np

from robustlab.corruptions.attack import ATTACK
from robustlab.corruptions.corruption import SEVERITIES, Corruption, Levels
from robustlab.corruptions.ready_made import READY_MADE
from robustlab.corruptions.registry import CORRUPTIONS
from robustlab.errors import RobustLabError
from robustlab.images import Shape

# Finer than any corruption shows, and coarse enough that 0.1 + 0.2 is spelt 0.3.
_DECIMALS = 9

_NUMBER = r"[+-]? ?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e-?[0-9]+)?"
# Three dots are refused: 0...5 could end at 5 or at .5.
_STRENGTH = re.compile(rf"({_NUMBER})(?: ?(?:\.\.(?!\.)|-|to) ?({_NUMBER}))?")


@dataclass(frozen=True, slots=True)
class Step:
    """Give one of the four strengths, or none if the corruption is not graded.

    A range is drawn from uniformly for each image, between severities too.
    """

    name: str
    level: float | None = None
    severity: int | None = None
    level_range: tuple[float, float] | None = None
    severity_range: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        corruption = _find(self.name)
        levels = _ends(self.level, self.level_range)
        severities = _ends(self.severity, self.severity_range)
        given = (self.level, self.severity, self.level_range, self.severity_range)
        if sum(strength is not None for strength in given) > 1:
            raise RobustLabError(f"{self.name} takes one level, severity or range, not several.")
        _check(corruption, levels, severities)
        if not corruption.graded:
            levels, severities = levels or [1], []
        # One value for each meaning, so that equal steps are spelt alike. Adding 0.0 clears -0.0.
        self._store("level", sorted({round(float(level), _DECIMALS) + 0.0 for level in levels}))
        self._store("severity", [int(severity) for severity in severities])

    def _store(self, field: str, ends: list[float]) -> None:
        object.__setattr__(self, field, ends[0] if len(ends) == 1 else None)
        object.__setattr__(self, f"{field}_range", tuple(ends) if len(ends) == 2 else None)

    @classmethod
    def from_spelling(cls, text: str) -> Self:
        """Reads one step of a condition whose case, spaces and dashes are already plain."""
        words, sign, strength = text.partition("@" if "@" in text else "=")
        corruption = _find(hyphenated(words))
        name, strength = corruption.name, strength.strip()
        if not sign:
            return cls(name)
        if sign == "=" and strength == "any" and corruption.period:
            return cls(name, level_range=(0, corruption.period))
        numbers = _STRENGTH.fullmatch(strength)
        if not numbers:
            raise RobustLabError(
                f"“{strength}” is not a number or a range. {_advice(corruption)}"
                if strength
                else f"A number is missing after “{name}{sign}”. {_advice(corruption)}"
            )
        low, high = (float(end.replace(" ", "")) for end in numbers.groups(numbers[1]))
        if sign == "=":
            return cls(name, level_range=(low, high))
        _check(corruption, [], [low, high])
        return cls(name, severity_range=(int(low), int(high)))

    def __str__(self) -> str:
        if severities := _ends(self.severity, self.severity_range):
            return f"{self.name}@{'..'.join(map(_spell, severities))}"
        if self.level == 1 and not self.corruption.graded:
            return self.name
        if self.level_range == (0, self.corruption.period):
            return f"{self.name}=any"
        return f"{self.name}={'..'.join(map(_spell, _ends(self.level, self.level_range)))}"

    @property
    def corruption(self) -> Corruption:
        return _find(self.name)

    def span(self, shape: Shape) -> tuple[float, float]:
        """The lowest and highest level, in the corruption's unit."""
        knots = self._knots(shape)
        return min(knots), max(knots)

    def levels(self, fractions: Levels, shape: Shape) -> Levels:
        """The level found at each fraction, from 0 to 1, of the way through the range."""
        knots = self._knots(shape)
        return np.interp(fractions, np.linspace(0, 1, len(knots)), knots)

    def _knots(self, shape: Shape) -> list[float]:
        if ends := _ends(self.severity, self.severity_range):
            severities = range(int(ends[0]), int(ends[-1]) + 1)
            return [self.corruption.level_at(severity, shape) for severity in severities]
        return _ends(self.level, self.level_range)


def hyphenated(words: str) -> str:
    return re.sub(r"[ _-]+", "-", words.strip())


def _ends(fixed: float | None, between: tuple[float, float] | None) -> list[float]:
    """No number, one, or two in rising order."""
    return [fixed] if fixed is not None else sorted(set(between or ()))


def _spell(number: float) -> str:
    return np.format_float_positional(float(number), trim="-")


def _check(corruption: Corruption, levels: list[float], severities: list[float]) -> None:
    name, (lowest, highest) = corruption.name, corruption.limits
    if corruption.graded and not levels and not severities:
        raise RobustLabError(f"{name} needs a strength. {_advice(corruption)}")
    for level in levels:
        if not lowest <= level <= highest:
            raise RobustLabError(
                f"{name} takes levels from {lowest:g} to {highest:g} ({corruption.unit}), "
                f"not {level:.12g}."
            )
    for severity in severities:
        if severity not in SEVERITIES:
            raise RobustLabError(
                f"A severity is a whole number from 1 to 5, not {severity:.12g}. "
                f"{_advice(corruption)}"
            )


def _advice(corruption: Corruption) -> str:
    name = corruption.name
    if corruption is ATTACK:
        return "Write attack=8, for a change of at most 8 on 0-255."
    if corruption.small is None:
        return f"Write {name}, or {name}=0.5 for half of the images."
    mild, _, middle, _, strong = map(_spell, corruption.small)
    return (
        f"Write a level ({name}={middle}, {corruption.unit}), a range ({name}={mild}..{strong}) "
        f"or a severity ({name}@3)."
    )


def _find(name: str) -> Corruption:
    if name in CORRUPTIONS:
        return CORRUPTIONS[name]
    if name == ATTACK.name:
        return ATTACK
    if name == "clean":
        raise RobustLabError("clean takes no level: it means unchanged images.")
    if name in READY_MADE:
        raise RobustLabError(f"{name} takes no level: it stands for {READY_MADE[name].chain}.")
    if without_number := CORRUPTIONS.get(name.rstrip("0123456789.-:")):
        advice = _advice(without_number)
    elif close := (
        [known for known in (*CORRUPTIONS, *READY_MADE) if name in known.split("-")]
        or get_close_matches(name, [*CORRUPTIONS, *READY_MADE, "clean"], n=1)
    ):
        advice = f"Did you mean {' or '.join(close)}?"
    else:
        advice = f"The corruptions are {', '.join(CORRUPTIONS)}."
    raise RobustLabError(f"There is no corruption called “{name}”. {advice}")
