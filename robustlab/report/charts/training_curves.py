"""Loss and accuracy by epoch, during training or after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from robustlab.analysis import Results
from robustlab.models.training.history import TrainingPoint
from robustlab.report.charts import Curve, Curves
from robustlab.report.charts.axes import axis_over, percent_axis
from robustlab.report.charts.labelling import style_of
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
