"""Charts that need no results: class balance, a PCA's variance and one image's probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robustlab.analysis.wording import counted, percent
from robustlab.report.charts import Bars, BarSeries, Curve, Curves, Span
from robustlab.report.charts.axes import axis_at, axis_over, bar_axis, percent_axis
from robustlab.report.themes import Style

_MOST_COLUMNS = 12
_LIKELIEST = 5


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
    tips = tuple(f"{counted(at, 'component')}: {percent(h)}" for at, h in enumerate(held))
    whole = Curve(label="", name="Cumulative", style=Style(), x=counts, y=100 * held, tooltips=tips)
    at, dot = slice(kept, kept + 1), Style(1, "circle", line=None)
    marked = replace(whole, name="Kept", style=dot, x=whole.x[at], y=whole.y[at], tooltips=tips[at])
    return Curves(
        title="Variance held by the leading components",
        note=f"Keeping {counted(kept, 'component')} retains {percent(held[kept])} of the variance.",
        x=axis_over("Components", (0, counts[-1]), whole=True),
        y=percent_axis("Variance retained (%)"),
        curves=(whole, marked),
        spans=(Span(0, kept, Style()),),
    )


def probability_bars(
    model: str, style: Style, classes: Sequence[str], probabilities: NDArray[np.floating] | None
) -> Bars:
    """A few short names keep their places; of others, the likeliest lead. None gives no bars."""
    chances = (
        np.full(len(classes), np.nan) if probabilities is None else probabilities.astype(float)
    )
    in_place = len(classes) <= _MOST_COLUMNS and max(map(len, classes)) <= 3
    shown = list(range(len(classes)))
    if not in_place:
        shown = np.argsort(-chances, kind="stable")[:_LIKELIEST].tolist()
    series = BarSeries(
        label=model,
        style=style,
        values=100 * chances[shown],
        texts=tuple(f"{100 * chances[at]:.0f}" if chances[at] >= 0.005 else "" for at in shown),
        tooltips=tuple(f"{classes[at]}: {percent(chances[at])}" for at in shown),
    )
    return Bars(
        title=f"Probabilities · {model}",
        category_title="",
        categories=tuple(classes[at] for at in shown),
        axis=replace(axis_at("Probability (%)", 0, 112, (0, 50, 100)), low=0),
        series=(series,),
        horizontal=not in_place,
    )
