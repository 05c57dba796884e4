"""The evidence for a verdict: scores by family of corruption, examples of each, and regressions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robustlab.analysis import Results, verdict
from robustlab.analysis.families import by_family, family_weights
from robustlab.analysis.metric import metric_score, weighted_score
from robustlab.analysis.wording import called, counted, hundredths, p_value, percent, signed
from robustlab.corruptions import CLEAN, Condition
from robustlab.images import Photos
from robustlab.report.charts import Caption, Cell, ImageGrid, Selection, Table, Tile
from robustlab.report.charts.labelling import (
    EMPTY_CELL,
    condition_title,
    headings,
    images_note,
    model_cell,
    proportion_cell,
    sentences,
)
from robustlab.report.charts.table_shapes import upright

_EXAMPLES = 8


def scorecard(results: Results, most: int | None = None) -> Table:
    """Families against models, the best first. The baseline and the one to use always stay."""
    found = verdict(results)
    ranked = [each.model for each in found.ranking]
    kept = sorted(ranked, key=lambda model: model not in (found.recommended, found.baseline))[:most]
    models = [model for model in ranked if model in kept]

    def row(title: str, tests: Sequence[Condition], *, strong: bool = False) -> tuple[Cell, ...]:
        label = Cell(title, counted(len(tests), "test") if len(tests) > 1 else "", strong=strong)
        cells = (replace(_mean_cell(results, model, tests), strong=strong) for model in models)
        return label, *cells

    rows = [row(family, tests) for family, tests in by_family(results.conditions).items()]
    is_chosen = len(found.tests) < len(results.conditions)
    if len(rows) > 1 or is_chosen:
        rows.append(row("Tests that decide" if is_chosen else "Overall", found.tests, strong=True))
    left_out = len(results.models) - len(models)
    table = Table(
        title=f"Scorecard: {found.metric} (%)",
        note=sentences(
            f"Guessing scores {percent(found.chance)}",
            "Beside a mean stands its lowest test, and beside one test its 95% interval",
            "Families count equally" if len(rows) > 1 else "",
            images_note(results),
            f"Not listed: {counted(left_out, 'more model')}" if left_out else "",
        ),
        header=(Cell("Tested on"), *(model_cell(results, model) for model in models)),
        rows=tuple(rows),
    )
    return upright(table)


def family_examples(results: Results, images: Photos) -> ImageGrid | None:
    """One test image under the hardest test of each family, for the model to use."""
    found = verdict(results)
    if not found.ranking:
        return None
    model = found.recommended or found.ranking[0].model
    groups = by_family(each for each in results.conditions if results.scored(model, each))
    hardest = {family: _lowest(results, model, tests) for family, tests in groups.items()}
    families = sorted(hardest, key=lambda f: (hardest[f][0] != CLEAN, hardest[f][1]))[:_EXAMPLES]
    # Right when clean and wrong as often as can be, so that it shows what the scores mean.
    right = np.array([results.right(model, hardest[family][0])[0] for family in families])
    covered = np.all([results.covered(model, hardest[family][0]) for family in families], axis=0)
    index = int(results.indices[np.lexsort((right.sum(axis=0), ~right[0], ~covered))[0]])
    tiles = []
    for family in families:
        condition, score = hardest[family]
        tiles.append(
            Tile(
                results.model(model).run.as_tested(
                    images[index : index + 1], condition, slice(index, index + 1)
                )[0],
                (Caption(percent(score)), Caption(_short(condition, family), "muted")),
                selection=Selection(model, condition, image=index),
            )
        )
    return ImageGrid(
        title="The hardest test of each family",
        note=f"Under each: the {found.metric} of {called(model)} under that test.",
        tiles=tuple(tiles),
        columns=max(len(tiles), 6),
        caption_titles=(found.metric.capitalize(), "Test"),
    )


def regression_table(results: Results) -> Table | None:
    found = verdict(results)
    if not found.regressions or not found.baseline:
        return None
    rows = []
    for each in found.regressions:
        test = each.condition if isinstance(each.condition, Condition) else None
        place = condition_title(test) if test else "mean under corruption"
        rows.append(
            (
                model_cell(results, each.model),
                Cell(place, selection=Selection(each.model, test)),
                *(Cell(hundredths(s), value=100 * s) for s in (each.score, each.baseline_score)),
                Cell(signed(-100 * each.loss), p_value(each.p), value=-100 * each.loss),
            )
        )
    return Table(
        title="Regressions",
        note=sentences(
            f"Every test on which a model's {found.metric} is significantly below that of the "
            f"baseline, {called(found.baseline)}",
            images_note(results),
        ),
        header=headings("Model", "Test", "Score (%)", "Baseline (%)", "Change (points)"),
        rows=tuple(rows),
        label_columns=2,
    )


def _short(condition: Condition, family: str) -> str:
    return family if len(condition.steps) > 2 else condition_title(condition).replace("+", " + ")


def _lowest(results: Results, model: str, tests: Sequence[Condition]) -> tuple[Condition, float]:
    scores = {each: s.value for each in tests if (s := metric_score(results, model, each))}
    return min(scores.items(), key=lambda item: item[1])


def _mean_cell(results: Results, model: str, tests: Sequence[Condition]) -> Cell:
    if not (mean := weighted_score(results, model, family_weights(tests))):
        return EMPTY_CELL
    worst, lowest = _lowest(results, model, tests)
    selection = Selection(model, worst, subset=results.subset)
    cell = proportion_cell(mean, shade=1 - mean.value, selection=selection)
    if len(tests) == 1:
        return cell
    tooltip = f"{cell.tooltip}\nLowest: {percent(lowest)}, {condition_title(worst)}"
    return replace(cell, detail=f"lowest {hundredths(lowest)}", tooltip=tooltip)
