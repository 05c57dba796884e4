"""Reliability, accuracy against the fraction answered, and what a threshold gives."""

from collections.abc import Iterator, Sequence

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.calibration import (
    BINS,
    TOP,
    answers,
    calibration,
    top_accuracy,
    why_no_confidence,
)
from robustlab.analysis.thresholds import (
    Outcome,
    Threshold,
    Tradeoff,
    judged,
    tests_of,
    threshold_or_reason,
)
from robustlab.analysis.wording import called, capitalised, counted, hundredths, percent
from robustlab.corruptions import Condition
from robustlab.report.charts import Cell, Curve, Curves, Selection, Table
from robustlab.report.charts.axes import percent_axis
from robustlab.report.charts.labelling import (
    condition_title,
    from_source,
    headings,
    images_note,
    proportion_cell,
    proportion_text,
    seed_note,
    sentences,
    style_of,
)
from robustlab.report.themes import Style, model_style

_MOST_POINTS = 100
# An accuracy over fewer images than this jumps about, and would hide the rest of its curve.
_FEWEST_DRAWN = 5


def reliability_diagram(results: Results, model: str, conditions: Sequence[Condition]) -> Curves:
    curves = [_guide("Calibrated", 0, 100)]
    for condition, style in _styles(results, model, conditions):
        every = calibration(results, model, condition).bins
        bins = [each for each in every if each.accuracy.n >= _FEWEST_DRAWN] or every
        x, y, low, high = (
            100
            * np.array(
                [(b.confidence, b.accuracy.value, b.accuracy.low, b.accuracy.high) for b in bins]
            ).transpose()
        )
        tips = (
            f"{condition_title(condition)}\nConfidence {percent(each.confidence)}\n"
            f"Accuracy {proportion_text(each.accuracy)}"
            for each in bins
        )
        label = condition_title(condition)
        curves.append(
            Curve(label=label, style=style, x=x, y=y, band=(low, high), tooltips=(*tips,))
        )
    return Curves(
        title=f"Reliability · {model}{from_source(results)}",
        note=sentences(
            "Below the dashed line, the model is too sure",
            f"Bins have {_FEWEST_DRAWN} images or more. Bands are 95% Wilson intervals",
            images_note(results),
            seed_note(results),
        ),
        x=percent_axis("Confidence (%)"),
        y=percent_axis("Accuracy (%)"),
        curves=tuple(curves),
    )


def answered_curves(
    results: Results, model: str, conditions: Sequence[Condition], threshold: Threshold | None
) -> Curves:
    curves = []
    for condition, style in _styles(results, model, conditions):
        given, label = judged(results, model, condition), condition_title(condition)
        if not len(given):
            continue
        tradeoff = Tradeoff.of(given)
        counts = np.linspace(min(_FEWEST_DRAWN, len(given)), len(given), _MOST_POINTS)
        marked = Outcome.of(given, threshold.value) if threshold else None
        counts = np.append(
            counts, marked.accuracy.n if marked and marked.accuracy.n else len(given)
        )
        at = np.unique(np.searchsorted(tradeoff.answered, counts))
        x, y = tradeoff.answered[at] / len(given), tradeoff.right[at] / tradeoff.answered[at]
        tips = tuple(
            f"{label}\nFrom a confidence of {level:.4g}, it answers {percent(answered)}\n"
            f"Accuracy {percent(accuracy)}"
            for level, answered, accuracy in zip(tradeoff.confidence[at], x, y, strict=True)
        )
        line = Style(style.colour)
        curves.append(Curve(label=label, style=line, x=100 * x, y=100 * y, tooltips=tips))
        if marked and marked.accuracy.n:
            x, y = 100 * np.array([[marked.answered.value], [marked.accuracy.value]])
            dot, name = Style(style.colour, style.marker, None), f"{label}, at the threshold"
            tip = f"{name}\nAccuracy {proportion_text(marked.accuracy)}"
            curves.append(Curve(label="", name=name, style=dot, x=x, y=y, tooltips=(tip,)))
    if threshold:
        curves.insert(0, _guide("Asked for", 100 * threshold.target, 100 * threshold.target))
    marks = "Markers show the threshold, and the dashed line the accuracy asked for"
    return Curves(
        title=f"Accuracy by fraction answered · {model}{from_source(results)}",
        note=sentences(
            "The surest are answered first", marks * bool(threshold), seed_note(results)
        ),
        x=percent_axis("Images answered (%)"),
        y=percent_axis("Accuracy (%)", [v for each in curves for v in each.y]),
        curves=tuple(curves),
    )


def calibration_table(results: Results, model: str, threshold: Threshold | None) -> Table:
    tests = tests_of(results, model)
    has_top = any(top_accuracy(part, model, each) for _, part, each in tests)
    rows, missed, is_sampled = [], 0, bool(results.sample_sizes())
    for name, part, condition in tests:
        found = calibration(part, model, condition)
        chosen = Selection(model, condition) if part is results else None
        accuracy = answers(part, model, condition).accuracy
        row = [
            Cell(name, selection=chosen),
            *[Cell(f"{accuracy.n:,}", selection=chosen, value=accuracy.n)] * is_sampled,
            _plain_cell(accuracy.value, chosen),
            *[proportion_cell(top_accuracy(part, model, condition), selection=chosen)] * has_top,
            _plain_cell(found.confidence, chosen),
            _plain_cell(found.error, chosen, shade=found.error),
        ]
        if threshold:
            outcome = Outcome.of(judged(part, model, condition), threshold.value)
            is_missed = outcome.accuracy.high < threshold.target
            shade = 1 - outcome.accuracy.value if is_missed else None
            row.append(proportion_cell(outcome.answered, selection=chosen))
            row.append(proportion_cell(outcome.accuracy, shade=shade, selection=chosen))
            missed += is_missed
        rows.append(tuple(row))
    is_halved = threshold is not None and not threshold.on_validation
    misses = (
        f"The threshold clearly misses its accuracy in {missed} of {counted(len(rows), 'test')}"
    )
    return Table(
        title=f"Calibration (%) · {model}{from_source(results)}",
        note=sentences(
            misses * bool(missed),
            f"Calibration error is the mean gap between confidence and accuracy over {BINS} bins",
            "It reads high on few images, by about a point on 250" * is_sampled,
            images_note(results) + ", of which about half judge the threshold" * is_halved,
            seed_note(results),
        ),
        header=headings(
            *("Condition", *["Images"] * is_sampled, "Accuracy", *[f"Top-{TOP}"] * has_top),
            *("Confidence", "Calibration error"),
            *("Answered", "Accuracy of answers") * bool(threshold),
        ),
        rows=tuple(rows),
    )


def calibration_words(results: Results, models: Sequence[str]) -> tuple[str, ...]:
    """A report's paragraph on each model."""
    said = ((model, *threshold_or_reason(results, model)) for model in models)
    return tuple(
        f"{capitalised(called(model))}. {sentence}" if found else sentence
        for model, found, sentence in said
    )


def calibration_charts(
    results: Results, models: Sequence[str], conditions: Sequence[Condition]
) -> Iterator[Curves | Table]:
    for model in models:
        if not why_no_confidence(results, model):
            threshold, _ = threshold_or_reason(results, model)
            yield reliability_diagram(results, model, conditions)
            yield answered_curves(results, model, conditions, threshold)
            yield calibration_table(results, model, threshold)


def _guide(name: str, left: float, right: float) -> Curve:
    x, y = np.array([[0, 100], [left, right]], float)
    style = Style(None, line="dashed")
    return Curve(label="", name=name, style=style, x=x, y=y, tooltips=(name, name))


def _plain_cell(fraction: float, chosen: Selection | None, shade: float | None = None) -> Cell:
    return Cell(hundredths(fraction), shade=shade, selection=chosen, value=100 * fraction)


def _styles(
    results: Results, model: str, conditions: Sequence[Condition]
) -> list[tuple[Condition, Style]]:
    """The first condition has the model's own colour."""
    first = style_of(results, model).colour or 0
    scored = (each for each in dict.fromkeys(conditions) if results.scored(model, each))
    return [(each, model_style(first + at)) for at, each in enumerate(scored)]
