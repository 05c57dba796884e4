"""Where two versions of a model, or a model and its quantised copy, predict differently."""

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.robustness import profile
from robustlab.analysis.statistics import Proportion
from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition
from robustlab.models.files.recipe import ForeignRecipe
from robustlab.report.charts import Cell, Selection, Table
from robustlab.report.charts.labelling import (
    condition_title,
    headings,
    images_note,
    proportion_cell,
    seed_note,
    sentences,
)


def versions(results: Results) -> list[str]:
    """The models from elsewhere that are compared with a baseline from elsewhere."""
    brought = [m for m in results.models if isinstance(results.model(m).recipe, ForeignRecipe)]
    return [m for m in brought if m != results.baseline and results.baseline in brought]


def version_tables(results: Results, limit: int | None = None) -> list[Table]:
    return [disagreement_table(results, m, results.baseline or m, limit) for m in versions(results)]


def disagreement_table(results: Results, model: str, other: str, limit: int | None = None) -> Table:
    """A row for each condition, or for each corruption of the profile; the most different first."""
    ladders = {
        f"{CORRUPTIONS[name].title}, 1 to 5": each for name, each in profile(results).items()
    }
    in_ladder = {condition for ladder in ladders.values() for condition in ladder}
    singles = {condition_title(c): (c,) for c in results.conditions if c not in in_ladder}
    rows = []
    for title, conditions in (singles | ladders).items():
        counts = np.array([_counts(results, model, other, each) for each in conditions])
        if n := int(counts[:, 0].min()):
            rates = counts[:, 1:] / counts[:, :1]
            widest = conditions[int(rates[:, 0].argmax())]
            cells = [
                proportion_cell(
                    Proportion.of(rate * n, n), shade=rate, selection=Selection(name, widest)
                )
                for rate, name in zip(rates.mean(axis=0), (model, model, other), strict=True)
            ]
            rows.append((Cell(title), *cells))
    rows.sort(key=lambda row: (row[0].text != condition_title(CLEAN), -(row[1].value or 0)))
    return Table(
        title=f"Where {model} and {other} disagree (% of images)",
        note=sentences(images_note(results), "Ranges are 95% Wilson intervals", seed_note(results)),
        header=headings(
            "Condition", "Predictions differ", f"Only {other} is right", f"Only {model} is right"
        ),
        rows=tuple(rows[:limit]),
    )


def _counts(results: Results, model: str, other: str, condition: Condition) -> tuple[int, ...]:
    """The images that both saw, that they differ on, that `model` loses, and that it wins."""
    if not (results.scored(model, condition) and results.scored(other, condition)):
        return 0, 0, 0, 0
    shared = results.covered(model, condition) & results.covered(other, condition)
    ours, theirs = (results.predictions(name, condition).predicted for name in (model, other))
    labels = results.labels
    kinds = (
        shared,
        ours != theirs,
        (theirs == labels) & (ours != labels),
        (ours == labels) & (theirs != labels),
    )
    return tuple(int(np.count_nonzero(shared & kind)) for kind in kinds)
