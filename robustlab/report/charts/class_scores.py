"""Bars and tables with an entry for each class, or pair of classes."""

from collections.abc import Sequence

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.classes import (
    SWAP_FRACTION,
    balanced_accuracy,
    class_scores,
    class_sizes,
    confused_pairs,
    errors_per_class,
    rotations_and_flips,
    swapped_classes,
)
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import counted, interval, percent
from robustlab.corruptions import Condition
from robustlab.report.charts import Bars, BarSeries, Cell, Selection, Table
from robustlab.report.charts.axes import bar_axis
from robustlab.report.charts.labelling import (
    condition_title,
    headings,
    images_note,
    model_cell,
    pairing,
    proportion_cell,
    proportion_text,
    seed_note,
    sentences,
    style_of,
)

_SWAPS_PER_MODEL = 3


def error_bars(
    results: Results,
    condition: Condition,
    models: Sequence[str] | None = None,
    *,
    in_percent: bool = False,
    limit: int | None = None,
) -> Bars:
    """Errors per class, for all models by default. `limit` keeps the classes with the most."""
    scored = results.models_under(condition)
    models = [model for model in models or scored if model in scored]
    sizes = {model: class_sizes(results, model, condition) for model in models}
    errors = {model: errors_per_class(results, model, condition) for model in models}
    totals = sum(errors.values(), np.zeros(len(results.classes), np.int64))
    shown = np.sort(np.argsort(-totals, kind="stable")[:limit]).tolist()

    def series(model: str) -> BarSeries:
        counts, among = errors[model][shown].tolist(), sizes[model][shown]
        wrong = list(map(Proportion.of, counts, among, strict=True))
        units = 100 if in_percent else among
        values, low, high = np.array([(s.value, s.low, s.high) for s in wrong]).T * units
        return BarSeries(
            label=model,
            style=style_of(results, model),
            values=values if in_percent else values.round(),
            whiskers=(low, high) if in_percent else None,
            texts=tuple(
                (percent(rate.value) if in_percent else f"{count:,}") if count else ""
                for count, rate in zip(counts, wrong, strict=True)
            ),
            tooltips=tuple(
                f"{model}\nTrue class: {results.classes[at]}\n"
                f"{counted(count, 'error')}\n{proportion_text(rate)}"
                for at, count, rate in zip(shown, counts, wrong, strict=True)
            ),
            selections=tuple(Selection(model, condition, at, mistakes_only=True) for at in shown),
        )

    bars = tuple(map(series, models))
    highest = max((np.nanmax(each.whiskers or each.values) for each in bars), default=1)
    return Bars(
        title=f"Errors per class · {condition_title(condition)}",
        note=sentences(
            f"The {len(shown)} classes with the most errors" if len(shown) < len(totals) else "",
            images_note(results, condition),
            "Whiskers are 95% Wilson intervals" if in_percent else "",
            seed_note(results),
        ),
        category_title="True class",
        categories=tuple(results.classes[at] for at in shown),
        axis=bar_axis(
            "Errors (% of class)" if in_percent else "Errors (images)",
            highest,
            whole=not in_percent,
        ),
        series=bars,
    )


def class_table(results: Results, model: str, condition: Condition) -> Table:
    balanced = balanced_accuracy(results, model, condition)
    rows = []
    for at, score in enumerate(class_scores(results, model, condition)):
        missed = Selection(model, condition, true_class=at, mistakes_only=True)
        mistaken = Selection(model, condition, predicted=at, mistakes_only=True)
        rows.append(
            (
                Cell(results.classes[at], selection=Selection(model, condition, at)),
                Cell(f"{score.recall.n:,}", value=score.recall.n),
                proportion_cell(
                    score.precision, shade=1 - score.precision.value, selection=mistaken
                ),
                proportion_cell(score.recall, shade=1 - score.recall.value, selection=missed),
            )
        )
    return Table(
        title=f"Precision and recall · {pairing(model, condition)}",
        note=sentences(
            f"Balanced accuracy {percent(balanced.value)} ({interval(balanced)})",
            "Ranges are 95% Wilson intervals",
            seed_note(results),
        ),
        header=headings("Class", "Images", "Precision (%)", "Recall (%)"),
        rows=tuple(rows),
    )


def confused_pairs_table(results: Results, model: str, condition: Condition) -> Table:
    rows = []
    for pair in confused_pairs(results, model, condition):
        selection = Selection(model, condition, pair.true_class, pair.predicted)
        rows.append(
            (
                Cell(results.classes[pair.true_class], selection=selection),
                Cell(results.predictable[pair.predicted], selection=selection),
                Cell(f"{pair.count:,}", selection=selection, value=pair.count),
                proportion_cell(pair.rate, selection=selection),
            )
        )
    return Table(
        title=f"Most confused pairs · {pairing(model, condition)}",
        note=sentences(
            "Ranges are 95% Wilson intervals" if rows else "No mistakes", seed_note(results)
        ),
        header=headings("True class", "Predicted class", "Images", "Fraction of class (%)"),
        rows=tuple(rows),
        label_columns=2,
    )


def swaps_table(results: Results) -> Table | None:
    """Class pairs that a rotation or flip swaps, if any was tested."""
    if not rotations_and_flips(results):
        return None
    rows = [
        (
            model_cell(results, model),
            Cell(str(swap.condition)),
            Cell(results.classes[swap.first]),
            Cell(results.classes[swap.second]),
            proportion_cell(
                swap.forward, selection=Selection(model, swap.condition, swap.first, swap.second)
            ),
            proportion_cell(swap.backward),
        )
        for model in results.models
        for swap in swapped_classes(results, model)[:_SWAPS_PER_MODEL]
    ]
    return Table(
        title="Classes that are swapped",
        note=sentences(
            f"{'Pairs' if rows else 'There is no pair'} whose confusion, under a rotation or flip, "
            f"exceeds chance and its upright level by "
            f"{100 * SWAP_FRACTION:g} points in both directions",
            "B is measured under the opposite rotation, where that was tested" if rows else "",
            "Ranges are 95% Wilson intervals" if rows else "",
            seed_note(results),
        ),
        header=headings(
            "Model", "Condition", "Class A", "Class B", "A read as B (%)", "B read as A (%)"
        ),
        rows=tuple(rows),
        label_columns=4,
    )
