"""Heat maps of which classes a model confuses."""

import numpy as np

from robustlab.analysis import Results, confusion, main_conditions
from robustlab.analysis.classes import class_sizes, errors_per_class
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import counted, hundredths, percent, signed
from robustlab.corruptions import Condition
from robustlab.report.charts import ColourKey, HeatMap, Numbers, Selection, Tick
from robustlab.report.charts.labelling import (
    images_note,
    pairing,
    proportion_text,
    seed_note,
    seen_mark,
    seen_note,
    sentences,
)
from robustlab.report.themes import Scale

_TRUE_CLASS = "True class"


def confusion_maps(
    results: Results, condition: Condition, *, in_percent: bool = False
) -> dict[str, HeatMap]:
    """For each model that was scored under the condition, on one scale."""
    models = results.models_under(condition)
    top = max((_most_errors(_values(results, m, condition, in_percent)) for m in models), default=0)
    return {m: confusion_map(results, m, condition, in_percent=in_percent, top=top) for m in models}


def confusion_map(
    results: Results, model: str, condition: Condition, *, in_percent: bool = False, top: float = 0
) -> HeatMap:
    """The diagonal has a scale of its own, so that errors show. `top` extends theirs."""
    classes, sizes = results.classes, class_sizes(results, model, condition)
    counts = confusion(results, model, condition)
    values = _values(results, model, condition, in_percent)
    top = max(top, _most_errors(values)) or 1
    shades = _error_shades(values, top)
    np.fill_diagonal(shades, counts.diagonal() / np.where(sizes, sizes, np.nan))

    def text(row: int, column: int) -> str:
        count = counts[row, column]
        if not count:
            return ""
        rate = count / sizes[row]
        return (hundredths(rate, 0) if rate >= 0.005 else "<1") if in_percent else f"{count}"

    def tooltip(row: int, column: int) -> str:
        rate = proportion_text(Proportion.of(counts[row, column], sizes[row]))
        images = counted(counts[row, column], "image")
        predicted = results.predictable[column]
        return f"True class: {classes[row]}\nPredicted: {predicted}\n{images}\n{rate}"

    right, n = np.trace(counts), sizes.sum()
    return HeatMap(
        title=f"Confusion · {pairing(model, condition)}",
        note=sentences(f"{percent(right / n)} right ({right:,} of {n:,})", seed_note(results)),
        row_title=_TRUE_CLASS,
        column_title="Predicted class",
        rows=classes,
        columns=results.predictable,
        values=values,
        shades=shades,
        scales=np.where(np.eye(*counts.shape), Scale.RIGHT, Scale.WRONG).astype(np.uint8),
        keys=(
            percent_key(Scale.RIGHT, "Right (% of class)"),
            _error_key("Wrong (% of class)" if in_percent else "Wrong (images)", top),
        ),
        text=text,
        tooltip=tooltip,
        selection=lambda row, column: Selection(model, condition, row, column),
        square=True,
    )


def confusion_difference(results: Results, model: str, other: str, condition: Condition) -> HeatMap:
    """`model`'s counts less `other`'s, coloured by whether `model` does better."""
    classes = results.classes
    ours, theirs = (confusion(results, name, condition) for name in (model, other))
    change = ours - theirs
    harm = np.where(np.eye(*change.shape), -change, change)
    top = max(int(np.abs(change).max()), 1)

    def tooltip(row: int, column: int) -> str:
        return (
            f"True class: {classes[row]}\nPredicted: {results.predictable[column]}\n"
            f"{model}: {ours[row, column]:,}\n{other}: {theirs[row, column]:,}"
        )

    def selection(row: int, column: int) -> Selection:
        return Selection(model if change[row, column] >= 0 else other, condition, row, column)

    ticks = (Tick(0, f"{top:,} better"), Tick(0.5, "0"), Tick(1, f"{top:,} worse"))
    return HeatMap(
        title=f"Confusion · {model} minus {pairing(other, condition)}",
        note=sentences(
            f"Blue: {model} does better", images_note(results, condition), seed_note(results)
        ),
        row_title=_TRUE_CLASS,
        column_title="Predicted class",
        rows=classes,
        columns=results.predictable,
        values=change.astype(float),
        shades=0.5 + 0.5 * np.sign(harm) * _error_shades(np.abs(harm), top),
        scales=np.full(change.shape, Scale.DIFFERENCE, np.uint8),
        keys=(ColourKey(Scale.DIFFERENCE, "Difference (images)", ticks),),
        text=lambda row, column: signed(change[row, column], 0) if change[row, column] else "",
        tooltip=tooltip,
        selection=selection,
        square=True,
    )


def error_grid(results: Results, model: str, including: Condition | None = None) -> HeatMap:
    """Errors for each class under the main conditions, and under one more if given."""
    wanted = {*main_conditions(results), including}
    conditions = [
        c
        for c in (*results.conditions, *results.attacks)
        if c in wanted and results.scored(model, c)
    ]
    classes = results.classes
    sizes, errors = (
        np.array([count(results, model, c) for c in conditions], np.int64).reshape(-1, len(classes))
        for count in (class_sizes, errors_per_class)
    )
    values = np.where(sizes, errors, np.nan)
    # Rows of fewer images are shaded as if they had them all.
    scaled = values * results.n / sizes.sum(axis=1, keepdims=True).clip(min=1)
    top = max(round(float(np.nan_to_num(scaled).max(initial=0))), 1)
    is_whole = (sizes.sum(axis=1) == results.n).all()

    def tooltip(row: int, column: int) -> str:
        rate = proportion_text(Proportion.of(errors[row, column], sizes[row, column]))
        wrong = counted(errors[row, column], "error")
        return f"{conditions[row]}\nTrue class: {classes[column]}\n{wrong}\n{rate}"

    def heading(row: int) -> str:
        """Errors among fewer images would otherwise pass for fewer errors."""
        condition, n = conditions[row], sizes[row].sum()
        among = f"(of {n:,})" if n < results.n else ""
        return " ".join(filter(None, (str(condition), seen_mark(results, model, condition), among)))

    return HeatMap(
        title=f"Errors by class and condition · {model}",
        note=sentences(images_note(results), seed_note(results), seen_note(results)),
        row_title="Condition",
        column_title=_TRUE_CLASS,
        rows=tuple(map(heading, range(len(conditions)))),
        columns=classes,
        values=values,
        shades=_error_shades(scaled, top).clip(max=1),
        scales=np.full(values.shape, Scale.WRONG, np.uint8),
        keys=(_error_key("Errors (images)" if is_whole else f"Errors per {results.n:,}", top),),
        text=lambda row, column: f"{errors[row, column] or ''}",
        tooltip=tooltip,
        selection=lambda row, column: Selection(model, conditions[row], column, mistakes_only=True),
    )


def percent_key(scale: Scale, title: str) -> ColourKey:
    return ColourKey(scale, title, tuple(Tick(at / 100, f"{at}") for at in (0, 50, 100)))


def _values(results: Results, model: str, condition: Condition, in_percent: bool) -> Numbers:
    sizes = class_sizes(results, model, condition)[:, None]
    counts = np.where(sizes, confusion(results, model, condition), np.nan)
    return 100 * counts / np.maximum(sizes, 1) if in_percent else counts


def _most_errors(values: Numbers) -> float:
    return float(
        np.nan_to_num(values[~np.eye(len(values), values.shape[1], dtype=bool)]).max(initial=0)
    )


def _error_shades(values: Numbers, top: float) -> Numbers:
    """By square root, so that a few errors show beside hundreds."""
    return np.sqrt(values / top)


def _error_key(title: str, top: float) -> ColourKey:
    levels = (0, round(top / 4), top) if top >= 4 else (0, top)
    ticks = (Tick((level / top) ** 0.5, f"{round(level, 1):,g}") for level in levels)
    return ColourKey(Scale.WRONG, title, tuple(ticks))
