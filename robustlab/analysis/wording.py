"""Numbers and conditions as people read them."""

import math
from collections.abc import Sequence

from robustlab.analysis.statistics import Proportion
from robustlab.corruptions import Condition, Corruption, Step

NO_VALUE = "–"


def hundredths(fraction: float, decimals: int = 1) -> str:
    """Never rounds to 0 or 100 what is not, since those would say "none" and "all"."""
    if math.isnan(fraction):
        return NO_VALUE
    unit = 10.0**-decimals
    value = min(max(100 * fraction, unit), 100 - unit) if 0 < fraction < 1 else 100 * fraction
    return f"{value:.{decimals}f}"


def percent(fraction: float, decimals: int = 1) -> str:
    return NO_VALUE if math.isnan(fraction) else f"{hundredths(fraction, decimals)}%"


def interval(proportion: Proportion) -> str:
    return f"{hundredths(proportion.low)}–{hundredths(proportion.high)}" if proportion.n else ""


def points(gain: float) -> str:
    return f"{100 * abs(gain):.1f} points"


def signed(number: float, decimals: int = 1) -> str:
    return f"{number:+z,.{decimals}f}".replace("-", "−")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def extent(numbers: Sequence[int]) -> str:
    return " to ".join(dict.fromkeys(f"{each:,}" for each in (min(numbers), max(numbers))))


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def called(model: str) -> str:
    """A model in a sentence, where one named "clean" must not be taken for the images."""
    return f"the “{model}” model" if model.casefold().startswith("clean") else f"“{model}”"


def several(models: Sequence[str], most: int = 4) -> str:
    names = [*map(called, models)]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more models"]
    return listed(names)


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def named(corruption: Corruption) -> str:
    """Its title in the middle of a sentence."""
    title = corruption.title
    return title if title.startswith("Gaussian") or title[:2].isupper() else title.lower()


def rounded(level: float, neutral: float) -> str:
    """To two digits of its distance from the level that changes nothing."""
    return f"{neutral + float(f'{level - neutral:.2g}'):g}"


def described(condition: Condition) -> str:
    """Fits after "under"."""
    if condition.name:
        return f"“{condition}”"
    return " with ".join(map(_described_step, condition.steps)) or "no corruption"


def situation(condition: Condition) -> str:
    return f"under {described(condition)}" if condition.steps else "on clean images"


def _described_step(step: Step) -> str:
    name = named(step.corruption)
    _, sign, strength = str(step).replace("..", " to ").partition("@" if "@" in str(step) else "=")
    if not sign:
        return name
    if sign == "@":
        return f"{name} at severity {strength}"
    if step.name == "rotate":
        return "rotation by any angle" if strength == "any" else f"rotation by {strength}°"
    if step.name == "attack":
        return f"an attack of {strength} in 255"
    if step.name == "gaussian-noise":
        return f"{name} of sigma {strength}"
    return f"{name} at {strength} ({step.corruption.unit})"
