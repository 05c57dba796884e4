"""Models side by side: their scores, and which differences are significant."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robustlab.analysis import Results, main_conditions
from robustlab.analysis.classes import balanced_accuracy
from robustlab.analysis.comparison import Difference, Differences, best_model, differences
from robustlab.analysis.robustness import landmarks
from robustlab.analysis.wording import counted, p_value, percent, points, signed
from robustlab.corruptions import Condition
from robustlab.report.charts import Bars, BarSeries, Cell, Selection, Table
from robustlab.report.charts.axes import axis_at
from robustlab.report.charts.labelling import (
    EMPTY_CELL,
    condition_title,
    headings,
    images_note,
    interval_note,
    model_cell,
    proportion_cell,
    score_cell,
    score_tooltip,
    seed_note,
    seen_mark,
    seen_note,
    sentences,
    style_of,
)
from robustlab.report.charts.table_shapes import MOST_ABREAST, upright
from robustlab.report.themes import Style


def accuracy_table(results: Results, conditions: Sequence[Condition] | None = None) -> Table:
    """Conditions (by default, the main ones) against models."""
    conditions = main_conditions(results) if conditions is None else tuple(conditions)
    tests = differences(results)
    left_out = len(results.conditions) - len(conditions)
    table = Table(
        title="Accuracy (%)",
        note=sentences(
            images_note(results),
            interval_note(results, "Ranges"),
            "± is the standard deviation over seeds" if seed_note(results) else "",
            "Bold: the best under its condition, or not significantly below it" if tests else "",
            seen_note(results),
            f"Not listed: {counted(left_out, 'more condition')}" if left_out > 0 else "",
        ),
        header=(Cell("Condition"), *(model_cell(results, model) for model in results.models)),
        rows=tuple((_condition_cell(each), *_ranked(results, each, tests)) for each in conditions),
    )
    return upright(table)


def overview_table(results: Results) -> Table:
    """For a terminal: a row for each model and subset, under a few telling conditions."""
    return _by_subset("Accuracy (%)", results)


def source_table(results: Results) -> Table | None:
    """If the data was combined."""
    if len(results.subsets) == 1:
        return None
    return _by_subset("Accuracy on each source (%)", results)


def difference_table(results: Results) -> Table | None:
    """Each model against the baseline, by the same tests as the accuracy table."""
    conditions = main_conditions(results)
    tests = differences(results)
    if not tests or not (baseline := results.baseline):
        return None
    others = [model for model in results.models if model != baseline]
    schedules = {m.record.schedule for run in results.runs for m in run.models} - {None}

    def cell(model: str, condition: Condition) -> Cell:
        if not (difference := tests.get((model, baseline, condition))):
            return EMPTY_CELL
        return Cell(
            signed(100 * difference.gain),
            p_value(difference.p) if difference.is_significant else difference.doubt,
            strong=difference.is_significant,
            tooltip=f"{model} against {baseline}\n{_evidence(difference)}",
            selection=Selection(model, condition),
            value=100 * difference.gain,
        )

    table = Table(
        title=f"Gain over {baseline} (points)",
        note=sentences(
            "Mid-p McNemar tests, with Holm's correction",
            "Bold: significant (p < 0.05)",
            "Not significant over seeds: these models differ, but Welch's test does not show "
            "that their recipes do; more repeats may settle it"
            if seed_note(results)
            else "",
            "The models also differ in their epochs or batch size, which the table of models gives"
            if len(schedules) > 1
            else "",
            images_note(results),
        ),
        header=(Cell("Condition"), *(model_cell(results, model) for model in others)),
        rows=tuple((_condition_cell(c), *(cell(model, c) for model in others)) for c in conditions),
    )
    return upright(table)


def condition_table(results: Results, condition: Condition) -> Table:
    """A row for each model under one condition."""
    tests = differences(results)
    return Table(
        title=f"Scores · {condition_title(condition)}",
        note=sentences(
            images_note(results, condition),
            interval_note(results, "Ranges"),
            "Balanced accuracy is of the first seed" if seed_note(results) else "",
            "Bold: the best, or not significantly below it" if tests else "",
            seen_note(results),
        ),
        header=headings("Model", "Accuracy (%)", "Balanced accuracy (%)"),
        rows=tuple(
            (
                model_cell(results, model),
                cell,
                proportion_cell(balanced_accuracy(results, model, condition)),
            )
            for model, cell in zip(results.models, _ranked(results, condition, tests), strict=True)
            if results.scored(model, condition)
        ),
    )


def accuracy_bars(results: Results, conditions: Sequence[Condition] | None = None) -> Bars:
    """Each model under the conditions given, or under a few telling ones."""
    shown = landmarks(results) if conditions is None else conditions

    def series(label: str, style: Style, pairs: list[tuple[str, Condition]]) -> BarSeries:
        scores = [results.score(*pair) for pair in pairs]
        ends = [(s.value, s.low, s.high) if s else (np.nan,) * 3 for s in scores]
        values, low, high = 100 * np.array(ends).reshape(-1, 3).T
        return BarSeries(
            label=label,
            style=style,
            values=values,
            whiskers=(low, high),
            texts=tuple(
                percent(score.value) + seen_mark(results, *pair) if score else ""
                for score, pair in zip(scores, pairs, strict=True)
            ),
            tooltips=tuple(score_tooltip(results, *pair) for pair in pairs),
            selections=tuple(Selection(*pair) for pair in pairs),
        )

    # Many models are easier to find by name along the axis than by colour in a legend.
    models = results.models
    if by_model := len(models) > MOST_ABREAST:
        bars = [series(str(c), Style(at), [(m, c) for m in models]) for at, c in enumerate(shown)]
    else:
        bars = [series(m, style_of(results, m), [(m, c) for c in shown]) for m in models]
    return Bars(
        title="Accuracy at a glance",
        note=sentences(
            images_note(results), interval_note(results, "Whiskers"), seen_note(results)
        ),
        category_title="Model" if by_model else "Condition",
        categories=models if by_model else tuple(map(str, shown)),
        axis=replace(axis_at("Accuracy (%)", 0, 114, range(0, 101, 20)), low=0),
        series=tuple(bars),
        horizontal=True,
    )


def _evidence(difference: Difference) -> str:
    if difference.seeds_p is None:
        return p_value(difference.p)
    return f"{p_value(difference.p)} over images, {p_value(difference.seeds_p)} over seeds"


def _condition_cell(condition: Condition) -> Cell:
    return Cell(str(condition), selection=Selection(condition=condition))


def _ranked(results: Results, condition: Condition, tests: Differences) -> list[Cell]:
    best = best_model(results, condition) or ""
    has_rivals = len(results.models_under(condition)) > 1
    cells = []
    for model in results.models:
        cell = score_cell(results, model, condition, strong=has_rivals and model == best)
        if behind := tests.get((model, best, condition)):
            verdict = f"{points(behind.gain)} below {best}"
            verdict += "" if behind.is_significant else f", {behind.doubt}"
            tooltip = f"{cell.tooltip}\n{verdict} ({_evidence(behind)})"
            cell = replace(cell, strong=not behind.is_significant, tooltip=tooltip)
        cells.append(cell)
    return cells


def _by_subset(title: str, results: Results) -> Table:
    conditions = landmarks(results)
    subsets = [results.within(subset) for subset in results.subsets]
    combined = len(subsets) > 1
    sizes = ", ".join(f"{each.subset} {each.n:,}" for each in subsets)
    return Table(
        title=title,
        note=sentences(
            f"Test images: {sizes}" if combined else images_note(results),
            interval_note(results, "Ranges"),
            seen_note(results),
        ),
        header=headings("Model", *["Source"] * combined, *map(str, conditions)),
        rows=tuple(
            (
                model_cell(results, model),
                *[Cell(part.subset)] * combined,
                *(score_cell(part, model, condition) for condition in conditions),
            )
            for part in subsets
            for model in results.models
        ),
        label_columns=1 + combined,
    )
