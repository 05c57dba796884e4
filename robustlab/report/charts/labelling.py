"""The styles, tooltips, cells and small print that charts of results have in common."""

from dataclasses import replace

from robustlab.analysis import ALL, Results, Score
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import NO_VALUE, counted, extent, hundredths, interval, percent
from robustlab.corruptions import Condition, Corruption
from robustlab.report.charts import SEEN_MARK, SEEN_NOTE, Cell, Selection
from robustlab.report.themes import Style, model_style

EMPTY_CELL = Cell(NO_VALUE)


def style_of(results: Results, model: str) -> Style:
    return model_style(results.model(model).position)


def model_cell(results: Results, model: str) -> Cell:
    return Cell(model, style=style_of(results, model), selection=Selection(model))


def headings(*texts: str) -> tuple[Cell, ...]:
    return tuple(map(Cell, texts))


def pairing(model: str, condition: Condition) -> str:
    """In words, since `clean` names both a model and a condition."""
    return f"{model} under {condition}" if condition.steps else f"{model} on clean images"


def condition_title(condition: Condition) -> str:
    return str(condition) if condition.steps else "clean images"


def level_title(corruption: Corruption) -> str:
    return f"{corruption.title} ({corruption.unit})"


def sentences(*parts: str) -> str:
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def images_note(results: Results, condition: Condition | None = None) -> str:
    """For a chart of that condition alone, or else of any."""
    source = "" if results.subset == ALL else f" from {results.subset}"
    side, sizes = results.run.manifest.revisions.photo_side, results.run.dataset.spec.sizes
    is_reduced = side and (sizes is None or any(min(size) > side for size in sizes))
    reduced = f", corrupted at a shorter side of up to {side} px" if is_reduced else ""
    whole = f"{counted(results.n, 'test image')}{source}"
    if not (samples := results.sample_sizes(condition)):
        return f"n = {whole}{reduced}"
    if condition is None:
        return f"n = {whole}, or a sample of {extent(samples)} of them{reduced}"
    return f"n = a sample of {extent(samples)} of {whole}{reduced}"


def from_source(results: Results) -> str:
    """Ends a title."""
    return f" · {results.subset}" if len(results.subsets) > 1 else ""


def interval_note(results: Results, shown_as: str) -> str:
    """`shown_as` is a plural, such as "Bands"."""
    if all(len(results.model(model).repeats) == 1 for model in results.models):
        return f"{shown_as} are 95% Wilson intervals"
    return f"Means over seeds. {shown_as} span the 95% Wilson intervals of all seeds"


def seed_note(results: Results) -> str:
    """For charts that count single images."""
    repeated = any(len(results.model(model).repeats) > 1 for model in results.models)
    return "First seed only" if repeated else ""


def proportion_text(proportion: Proportion) -> str:
    if not proportion.n:
        return "No images"
    return (
        f"{percent(proportion.value)} (95% interval {interval(proportion)}, n = {proportion.n:,})"
    )


def score_tooltip(results: Results, model: str, condition: Condition) -> str:
    lines = [pairing(model, condition)]
    if not (score := results.score(model, condition)):
        return f"{lines[0]}\nNot scored"
    lines.append(proportion_text(score))
    if score.spread is not None:
        lines.append(f"Mean of {len(score.per_seed)} seeds, spread ± {100 * score.spread:.1f}")
    if results.seen(model, condition):
        lines.append("Seen in training")
    return "\n".join(lines)


def seen_mark(results: Results, model: str, condition: Condition) -> str:
    return SEEN_MARK if results.seen(model, condition) else ""


def seen_note(results: Results) -> str:
    pairs = ((model, each) for model in results.models for each in results.conditions)
    return SEEN_NOTE if any(results.seen(*pair) for pair in pairs) else ""


def proportion_cell(
    proportion: Proportion | None,
    *,
    mark: str = "",
    strong: bool = False,
    shade: float | None = None,
    tooltip: str = "",
    selection: Selection | None = None,
) -> Cell:
    if proportion is None or not proportion.n:
        return EMPTY_CELL
    spread = proportion.spread if isinstance(proportion, Score) else None
    return Cell(
        hundredths(proportion.value) + ("" if spread is None else f" ± {100 * spread:.1f}") + mark,
        interval(proportion),
        strong=strong,
        shade=shade,
        tooltip=tooltip or proportion_text(proportion),
        selection=selection,
        value=100 * proportion.value,
        interval=(100 * proportion.low, 100 * proportion.high),
    )


def score_cell(results: Results, model: str, condition: Condition, *, strong: bool = False) -> Cell:
    if not (score := results.score(model, condition)):
        return EMPTY_CELL
    cell = proportion_cell(
        score,
        mark=seen_mark(results, model, condition),
        strong=strong,
        shade=1 - score.value,
        tooltip=score_tooltip(results, model, condition),
        selection=Selection(model, condition, subset=results.subset),
    )
    return replace(cell, detail=f"{cell.detail}, n = {score.n:,}") if score.n < results.n else cell
