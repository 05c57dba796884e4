"""Accuracy and confidence against the level of one corruption."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from robustlab.analysis import Results, sweeps
from robustlab.analysis.robustness import (
    ROTATE,
    Sweep,
    mean_confidence,
    profile,
    trained_angles,
)
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import named, percent
from robustlab.corruptions import Condition
from robustlab.report.charts import Axis, Curve, Curves, Selection, Span, Tick
from robustlab.report.charts.axes import axis_at, axis_over, percent_axis
from robustlab.report.charts.labelling import (
    images_note,
    interval_note,
    level_title,
    score_tooltip,
    sentences,
    style_of,
)
from robustlab.report.themes import Style

ACCURACY = "Accuracy (%)"
# The rim of a polar plot, beyond 100%, shows the angles seen in training.
_POLAR_EDGE = 124

Points = Sequence[tuple[float, Condition]]


def curve_corruptions(results: Results) -> list[str]:
    """Those with three levels or more, unless the profile shows them all."""
    return [
        name
        for name, sweep in sweeps(results).items()
        if len(sweep.stated) > 2
        and (name not in profile(results) or sweep.stated is not sweep.conditions)
    ]


def accuracy_curves(results: Results, corruption: str) -> Curves:
    """A line and band for each model. `corruption` is any key of `sweeps(results)`."""
    sweep = sweeps(results)[corruption]
    points = _points(sweep)
    return Curves(
        title=f"Accuracy against {named(sweep.corruption)}",
        note=_note(results),
        x=_level_axis(sweep, points),
        y=percent_axis(ACCURACY),
        curves=tuple(_model_curves(results, results.models, points)),
    )


def confidence_curves(results: Results, corruption: str, model: str | None = None) -> Curves:
    """Where the dashed line stays above the solid one, the model is sure and wrong."""
    sweep = sweeps(results)[corruption]
    points = _points(sweep)
    curves = []
    for curve in _model_curves(results, [model] if model else results.models, points):
        conditions = [each.condition for each in curve.selections if each.condition is not None]
        means = [mean_confidence(results, curve.label, condition) for condition in conditions]
        confidence = Curve(
            label="",
            name=f"{curve.label}, mean confidence",
            style=Style(curve.style.colour, line="dashed"),
            x=curve.x,
            y=100 * np.array(means),
            tooltips=tuple(
                f"{tooltip}\nMean confidence {percent(mean)}"
                for tooltip, mean in zip(curve.tooltips, means, strict=True)
            ),
            selections=curve.selections,
        )
        curves += [replace(curve, tooltips=confidence.tooltips), confidence]
    return Curves(
        title=f"Confidence against accuracy under {named(sweep.corruption)}",
        note=_note(results, "Solid: accuracy. Dashed: mean probability of the predicted class"),
        x=_level_axis(sweep, points),
        y=percent_axis("Accuracy and confidence (%)"),
        curves=tuple(curves),
    )


def polar_curves(results: Results) -> Curves | None:
    """If the angles tested go round the circle."""
    sweep = sweeps(results).get(ROTATE)
    if not sweep or not (points := _round_the_circle(sweep)):
        return None
    rotated = {model: arcs for model in results.models if (arcs := trained_angles(results, model))}
    rings = np.linspace(106 / _POLAR_EDGE, 1, len(rotated) + 1).tolist()
    spans = [
        Span(start, stop, style_of(results, model), rings[ring], rings[ring + 1])
        for ring, (model, arcs) in enumerate(rotated.items())
        for start, stop in arcs
    ]
    return Curves(
        title="Accuracy round the circle",
        note=_note(
            results, "The shaded rim shows the angles that each model trained on" if spans else ""
        ),
        x=Axis(
            "Rotation (degrees anticlockwise)",
            0,
            360,
            tuple(Tick(angle, f"{angle}°") for angle in range(0, 360, 45)),
        ),
        y=Axis(ACCURACY, 0, _POLAR_EDGE if spans else 106, percent_axis("").ticks[1:]),
        curves=tuple(_model_curves(results, results.models, points)),
        spans=tuple(spans),
        polar=True,
    )


def banded_curve(
    label: str,
    style: Style,
    x: Sequence[float],
    points: Sequence[Proportion],
    tooltips: Sequence[str],
) -> Curve:
    y, low, high = 100 * np.array([(each.value, each.low, each.high) for each in points]).T
    return Curve(
        label=label, style=style, x=np.array(x, float), y=y, band=(low, high), tooltips=(*tooltips,)
    )


def _note(results: Results, first: str = "") -> str:
    filled = "Filled markers were seen in training"
    return sentences(first, images_note(results), interval_note(results, "Bands"), filled)


def _model_curves(results: Results, models: Sequence[str], points: Points) -> Iterator[Curve]:
    for model in models:
        scored = [(x, c, score) for x, c in points if (score := results.score(model, c))]
        # Joining 360 degrees to a far-off angle would claim scores that were never measured.
        if (
            len(points) > 1
            and points[-1][1] == points[0][1]
            and not results.score(model, points[-2][1])
        ):
            scored = [point for point in scored if point[0] != points[-1][0]]
        if scored:
            levels, conditions, scores = zip(*scored, strict=True)
            tooltips = [score_tooltip(results, model, condition) for condition in conditions]
            yield replace(
                banded_curve(model, style_of(results, model), levels, scores, tooltips),
                hollow=tuple(not results.seen(model, condition) for condition in conditions),
                selections=tuple(Selection(model, condition) for condition in conditions),
            )


def _points(sweep: Sweep) -> Points:
    return (min(sweep.stated) >= 0 and _round_the_circle(sweep)) or list(sweep.stated.items())


def _round_the_circle(sweep: Sweep) -> Points:
    """Ending where they began, or empty if more than a quarter of the circle is untested."""
    if not (period := sweep.corruption.period):
        return []
    points = list({level % period: each for level, each in sweep.stated.items()}.items())
    points.sort(key=lambda point: point[0])
    points.append((points[0][0] + period, points[0][1]))
    return points if np.diff([level for level, _ in points]).max() <= period / 4 else []


def _level_axis(sweep: Sweep, points: Points) -> Axis:
    title, (low, _), (high, _) = level_title(sweep.corruption), points[0], points[-1]
    if sweep.corruption.period and high - low >= 180:
        step = 90 if high - low > 270 else 45
        return axis_at(title, low, high, (a for a in range(-360, 721, step) if low <= a <= high))
    return axis_over(title, (low, high))
