"""A field set as results of its own, so that every score and paired test applies to it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.results import Results, remembered
from robustlab.corruptions import CLEAN
from robustlab.errors import RobustLabError
from robustlab.study.fields.records import FieldSet
from robustlab.study.recipes import recipe_against
from robustlab.study.runs.run import UNSCORED, Run, ScoredImages, SourceRecord, TrainedModel


@remembered
def on_field(results: Results, name: str) -> Results:
    """The first run's models on a labelled set, whose one condition is clean.

    No model is scored on an image that shaped its training.
    """
    run = results.run
    field = next((f for f in run.fields if f.name == name and f.record.is_labelled), None)
    if field is None:
        raise RobustLabError(f"This run has no labelled field set called '{name}'.")
    sources = (*run.dataset.sources, SourceRecord(name=name, is_field=True))
    manifest = run.manifest.model_copy(
        update={
            "dataset": run.dataset.model_copy(update={"sources": sources}),
            "study": run.study.model_copy(update={"tests": (CLEAN,), "matters": ()}),
            "fields": (),
            "fixes": (),
            "sample_sizes": {},
        }
    )
    images = ScoredImages(field.keys, field.labels, np.full(len(field.keys), len(sources) - 1))
    models = (_in_field(run, model, field) for model in run.models if name in model.in_field)
    return Results(Run(run.folder, manifest, images, tuple(models)), name)


def _in_field(run: Run, model: TrainedModel, field: FieldSet) -> TrainedModel:
    whole = model.in_field[field.name]
    predicted = np.where(_shaped(run, model, field), np.int16(UNSCORED), whole.predicted)
    return replace(model, predictions={CLEAN: replace(whole, predicted=predicted)}, extras={})


def _shaped(run: Run, model: TrainedModel, field: FieldSet) -> NDArray[np.bool_]:
    """By their content, so they are known under another name too, or with labels added later."""
    keys = [key for fix in run.manifest.fixes if fix.model == model.name for key in fix.shaped_by]
    for each in run.fields:
        found, met = each.record.condition, model.recipe.trained_on
        if found.steps and all(step in met for step in recipe_against(found).trained_on):
            keys += each.keys[each.diagnosed].tolist()
    return np.isin(field.keys, np.array(keys, np.uint64))
