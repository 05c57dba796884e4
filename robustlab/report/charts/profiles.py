"""The robustness profile and the noise-by-angle map."""

from collections.abc import Sequence

import numpy as np

from robustlab.analysis import Results, sweeps, verdict
from robustlab.analysis.robustness import (
    NOISE,
    ROTATE,
    Sweep,
    breaking_point,
    mean_corruption_error,
    noise_by_angle,
    profile,
)
from robustlab.analysis.wording import called, counted, hundredths, rounded
from robustlab.corruptions import CLEAN, CORRUPTIONS, SEVERITIES, Condition
from robustlab.report.charts import Cell, HeatMap, Selection, Table
from robustlab.report.charts.labelling import (
    EMPTY_CELL,
    headings,
    images_note,
    interval_note,
    level_title,
    model_cell,
    proportion_cell,
    score_tooltip,
    seed_note,
    seen_mark,
    seen_note,
    sentences,
)
from robustlab.report.charts.table_shapes import upright
from robustlab.report.class_maps import percent_key
from robustlab.report.themes import Scale
from robustlab.study.scoring.breaking_points import BREAKING_LOSS


def profile_map(results: Results, model: str) -> HeatMap | None:
    """If some corruption was tested at all five severities."""
    if not (ladders := profile(results)):
        return None
    rows = ("Corruption", [CORRUPTIONS[name].title for name in ladders])
    columns = ("Severity", [str(severity) for severity in SEVERITIES])
    return _accuracy_map("Robustness profile", results, model, [*ladders.values()], rows, columns)


def noise_by_angle_map(results: Results, model: str) -> HeatMap | None:
    if not (grid := noise_by_angle(results)):
        return None
    cells = [
        [grid.conditions.get((noise, angle)) for angle in grid.angles] for noise in grid.noises
    ]
    rows = (level_title(CORRUPTIONS[NOISE]), [f"{noise:g}" for noise in grid.noises])
    columns = (level_title(CORRUPTIONS[ROTATE]), [f"{angle:g}" for angle in grid.angles])
    return _accuracy_map("Noise by angle", results, model, cells, rows, columns)


def corruption_error_table(results: Results) -> Table | None:
    if not profile(results):
        return None

    def cells(model: str, seen: bool | None) -> tuple[Cell, Cell]:
        if not (found := mean_corruption_error(results, model, seen=seen)):
            return EMPTY_CELL, EMPTY_CELL
        error = proportion_cell(found.error, shade=found.error.value)
        if found.relative is None:
            return error, EMPTY_CELL
        over = counted(found.corruptions, "corruption")
        return error, Cell(f"{found.relative:.2f}", over, value=found.relative)

    split = any(mean_corruption_error(results, model, seen=True) for model in results.models)
    groups = {"All": None, "Seen": True, "Unseen": False} if split else {"All": None}
    return Table(
        title="Mean corruption error",
        note=sentences(
            "Mean error over corruptions and their five severities",
            f"Relative: divided by the error of {called(results.baseline or '')} on the same "
            "corruptions",
            "Seen corruptions are those that the model trained on, at any level" if split else "",
            images_note(results),
            interval_note(results, "Ranges"),
        ),
        header=headings(
            "Model", *(f"{name}: {what}" for name in groups for what in ("error (%)", "relative"))
        ),
        rows=tuple(
            (
                model_cell(results, model),
                *(c for seen in groups.values() for c in cells(model, seen)),
            )
            for model in results.models
        ),
    )


def breaking_point_table(results: Results) -> Table | None:
    """For the corruptions that were tested at two levels or more, besides clean."""
    graded = [sweep for sweep in sweeps(results).values() if len(sweep.conditions) > 2]
    found = verdict(results)
    # A model that only guesses would seem to hold under anything.
    models = [m for m in results.models if m in {s.model for s in found.ranking if s.beats_chance}]
    if not graded or CLEAN not in results.conditions or not found.recommended:
        return None
    table = Table(
        title="Breaking points",
        note=sentences(
            f"The level at which a model has lost {BREAKING_LOSS:.0%} of its clean {found.metric}, "
            "with the tested levels on either side",
            "Where those are far apart, only they are given",
            seed_note(results),
            "On samples, only the levels that clearly hold and clearly break are given"
            if results.sample_sizes()
            else "",
            "“Holds”: not reached at the strongest level tested",
            images_note(results),
        ),
        header=(Cell("Corruption (unit)"), *(model_cell(results, m) for m in models)),
        rows=tuple(
            (
                Cell(level_title(sweep.corruption)),
                *(_breaking_cell(results, model, sweep) for model in models),
            )
            for sweep in graded
        ),
    )
    return upright(table)


def _breaking_cell(results: Results, model: str, sweep: Sweep) -> Cell:
    if not (point := breaking_point(results, model, sweep)):
        return EMPTY_CELL
    scored = [level for level, each in sweep.conditions.items() if results.scored(model, each)]
    nearest = sweep.conditions[min(scored, key=lambda level: abs(level - point.level))]
    selection = Selection(model, nearest)
    if point.is_open:
        return Cell("unsettled", f"holds to {point.level:.3g}", selection=selection)
    if point.between and not point.is_close:
        return Cell("{:.3g} to {:.3g}".format(*point.between), shade=0.6, selection=selection)
    if point.between:
        tested = "between {:.3g} and {:.3g}".format(*point.between)
        return Cell(
            rounded(point.level, sweep.corruption.neutral),
            tested,
            shade=0.6,
            selection=selection,
            value=point.level,
        )
    return Cell("holds", f"to {point.level:.3g}", selection=selection)


def _accuracy_map(
    title: str,
    results: Results,
    model: str,
    cells: Sequence[Sequence[Condition | None]],
    rows: tuple[str, list[str]],
    columns: tuple[str, list[str]],
) -> HeatMap:
    """`rows` and `columns` are each a title and its labels."""
    accuracy = np.full((len(cells), len(cells[0])), np.nan)
    scored: dict[tuple[int, ...], Condition] = {}
    for row, column in np.ndindex(accuracy.shape):
        condition = cells[row][column]
        if condition is not None and (score := results.score(model, condition)):
            accuracy[row, column], scored[row, column] = score.value, condition

    def text(*at: int) -> str:
        if at not in scored:
            return ""
        n = int(results.covered(model, scored[at]).sum())
        sample = f"  ({n:,})" if n < results.n else ""
        return hundredths(accuracy[at]) + seen_mark(results, model, scored[at]) + sample

    return HeatMap(
        title=f"{title} · {model}",
        note=sentences(
            images_note(results),
            "In brackets: the images of a sample" if results.sample_sizes() else "",
            seen_note(results),
        ),
        row_title=rows[0],
        column_title=columns[0],
        rows=tuple(rows[1]),
        columns=tuple(columns[1]),
        values=100 * accuracy,
        shades=accuracy,
        scales=np.full(accuracy.shape, Scale.RIGHT, np.uint8),
        keys=(percent_key(Scale.RIGHT, "Accuracy (%)"),),
        text=text,
        tooltip=lambda *at: (
            score_tooltip(results, model, scored[at]) if at in scored else "Not scored"
        ),
        selection=lambda *at: Selection(model, scored[at]) if at in scored else None,
    )
