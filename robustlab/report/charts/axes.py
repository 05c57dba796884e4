"""Ranges and round ticks."""

import math
from collections.abc import Iterable

from robustlab.report.charts import Axis, Tick

_MARGIN = 0.03


def axis_over(title: str, values: Iterable[float], *, whole: bool = False) -> Axis:
    """Just wide enough for the values. `whole` keeps ticks on whole numbers."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    if low == high:
        high += 1
    step = _round_step(high - low, whole)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return axis_at(title, low, high, (index * step for index in range(first, last + 1)))


def axis_at(title: str, low: float, high: float, positions: Iterable[float]) -> Axis:
    margin = _MARGIN * (high - low)
    ticks = tuple(Tick(at, f"{at:z,.10g}".replace("-", "−")) for at in positions)
    return Axis(title, low - margin, high + margin, ticks)


def percent_axis(title: str, values: Iterable[float] = (0,)) -> Axis:
    """Up to 100, from a round number below the values."""
    low = min([95, *(value for value in values if math.isfinite(value))])
    step = _round_step(100 - low, whole=True)
    return axis_over(title, (math.floor(low / step) * step, 100), whole=True)


def bar_axis(title: str, highest: float, *, whole: bool = False) -> Axis:
    """From exactly zero, with room for a label beyond the longest bar."""
    axis = axis_over(title, (0, 1.1 * highest), whole=whole)
    return Axis(title, 0, axis.high, axis.ticks)


def _round_step(reach: float, whole: bool) -> float:
    power = 10.0 ** math.floor(math.log10(reach / 6))
    factors = (1, 2, 5, 10) if whole else (1, 2, 2.5, 5, 10)
    step = next(factor * power for factor in factors if 6 * factor * power >= reach)
    return max(step, 1) if whole else step
