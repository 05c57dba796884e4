"""Charts that need no results: training as it happens, class balance and a PCA's variance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from robustlab.analysis import Results
from robustlab.analysis.wording import counted, percent
from robustlab.models.history import TrainingPoint
from robustlab.report.axes import axis_over, bar_axis, percent_axis
from robustlab.report.charts import Bars, BarSeries, Curve, Curves, Span
from robustlab.report.labelling import style_of
from robustlab.report.themes import Style


@dataclass(frozen=True, slots=True)
class History:
    """`style` is `model_style(position)`, for the model's position in its study."""

    model: str
    style: Style
    points: Sequence[TrainingPoint]


def histories(results: Results) -> list[History]:
    """Of each model's first seed; models that are not trained in epochs have none."""
    return [
        History(model, style_of(results, model), points)
        for model in results.models
        if (points := results.model(model).repeats[0].record.history)
    ]


def training_curves(models: Sequence[History], measure: Literal["loss", "accuracy"]) -> Curves:
    def curve(label: str, style: Style, points: list[tuple[float, float]], name: str) -> Curve:
        x, y = np.array(points, float).reshape(-1, 2).T
        tooltips = tuple(f"{name}\nEpoch {epoch:.3g}: {value:.4g}" for epoch, value in points)
        return Curve(label=label, name=name, style=style, x=x, y=y, tooltips=tooltips)

    curves = []
    for each in models:
        trained = [
            (p.epoch, p.loss if measure == "loss" else 100 * p.accuracy) for p in each.points
        ]
        validated = [
            (point.epoch, 100 * point.validation_accuracy)
            for point in each.points
            if measure == "accuracy" and point.validation_accuracy is not None
        ]
        # The legend shows the marker, where there is one.
        label = "" if validated else each.model
        curves.append(curve(label, Style(each.style.colour), trained, each.model))
        if validated:
            markers = Style(each.style.colour, each.style.marker, line=None)
            curves.append(curve(each.model, markers, validated, f"{each.model}, validation"))
    reached = [point.epoch for each in models for point in each.points]
    losses = [point.loss for each in models for point in each.points]
    is_loss = measure == "loss"
    return Curves(
        title=f"Training {measure}",
        note="" if is_loss else "Lines: training images. Markers: validation images.",
        x=axis_over("Epoch", (0, 1, *reached), whole=True),
        y=axis_over("Loss (cross-entropy)", (0, *losses))
        if is_loss
        else percent_axis("Accuracy (%)"),
        curves=tuple(curves),
    )


def class_balance(classes: Sequence[str], counts: Mapping[str, ArrayLike]) -> Bars:
    """`counts` holds images per class under each series' label, such as a split's name."""
    series = []
    for position, (label, numbers) in enumerate(counts.items()):
        values = np.asarray(numbers, float)
        series.append(
            BarSeries(
                label=label,
                style=Style(position),
                values=values,
                texts=tuple(f"{value:,.0f}" for value in values),
                tooltips=tuple(
                    f"{name}\n{label}: {counted(int(value), 'image')}"
                    for name, value in zip(classes, values, strict=True)
                ),
            )
        )
    highest = max((each.values.max(initial=0) for each in series), default=0)
    return Bars(
        title="Class balance",
        category_title="Class",
        categories=tuple(classes),
        axis=bar_axis("Images", highest, whole=True),
        series=tuple(series),
    )


def pca_variance_curve(variance: ArrayLike, kept: int) -> Curves:
    """`variance` is `Pca.variance`, of which the first `kept` components are used."""
    held = np.concatenate([[0], np.cumsum(variance, dtype=float)]).clip(max=1)
    counts = np.arange(len(held), dtype=float)
    kept = min(kept, len(held) - 1)
    tooltips = tuple(f"{counted(at, 'component')}: {percent(h)}" for at, h in enumerate(held))
    chosen = slice(kept, kept + 1)
    return Curves(
        title="Variance held by the leading components",
        note=f"Keeping {counted(kept, 'component')} retains {percent(held[kept])} of the variance.",
        x=axis_over("Components", (0, counts[-1]), whole=True),
        y=percent_axis("Variance retained (%)"),
        curves=(
            Curve(
                label="",
                name="Cumulative",
                style=Style(),
                x=counts,
                y=100 * held,
                tooltips=tooltips,
            ),
            Curve(
                label="",
                name="Kept",
                style=Style(1, "circle", line=None),
                x=counts[chosen],
                y=100 * held[chosen],
                tooltips=tooltips[chosen],
            ),
        ),
        spans=(Span(0, kept, Style()),),
    )
