"""Every chart builder, and the kinds of run that each must cope with."""

from functools import cache
from pathlib import Path

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.thresholds import threshold_or_reason
from robustlab.models.export.checking import Check, Tally
from robustlab.models.export.description import Description
from robustlab.models.export.exporting import Export
from robustlab.models.training.history import Schedule
from robustlab.papers.string_scores import string_readers
from robustlab.report import class_maps
from robustlab.report.charts import (
    accuracy_curves,
    calibration,
    class_scores,
    disagreement,
    exports,
    image_grids,
    papers,
    previews,
    profiles,
    score_tables,
    scorecards,
    studies,
    training_curves,
    trials,
)
from robustlab.report.themes import Style
from robustlab.study import Trial, find_recipe
from tests.analysis.made_runs import (
    AWKWARD_NAMES,
    LONG_NAME,
    made_images,
    made_run,
    run_with_everything,
)
from tests.analysis.replaying import sampled_again

MODULES = (
    accuracy_curves,
    calibration,
    class_scores,
    disagreement,
    exports,
    class_maps,
    image_grids,
    papers,
    previews,
    profiles,
    score_tables,
    studies,
    training_curves,
    trials,
)


_TRIALS = [
    Trial(number, 1, Schedule(5, 32, 0.1**number), state, checks)
    for number, (state, checks) in enumerate(
        [("finished", (0.5, 0.9)), ("dropped", (0.2,)), ("running", ())], 1
    )
]


_EXPORT = Export(
    Path("$5_$10.onnx"),
    1000,
    Path("usage.py"),
    Description(classes=("a", "unsure"), preprocessing={"shape": (8, 8, 1)}, threshold=0.5),
    (
        Check("clean", 9, 8, 0, Tally(8, 7), Tally(7, 7)),
        Check("fog@3", 9, 9, 0, *[Tally(0, 0)] * 2),
    ),
)


def _renamed(*names):
    return [find_recipe("rotated").model_copy(update={"name": name}) for name in names]


def _interrupted(model, seed, condition, labels):
    unfinished = model == "rotated" or (model == "mixed" and (seed or "rotate" in condition))
    return None if unfinished else labels


_FOGS = [f"fog@{severity}" for severity in range(1, 6)]

RUNS = {
    "everything": lambda: Results(run_with_everything(classes=AWKWARD_NAMES, repeats=2)),
    "2 classes, 20 models": lambda: Results(
        made_run(
            classes=("ants", "x" * 60),
            models=_renamed(*AWKWARD_NAMES, *"abcdefghijklm"),
            tests=["clean", "rotate=90", "rotate=180"],
        )
    ),
    "100 classes": lambda: Results(
        made_run(classes=(*map(str, range(99)), LONG_NAME), models=["clean", "broad"])
    ),
    "one model, no clean": lambda: Results(
        made_run(models=["mixed"], tests=["fog@2", "fog@4", "invert"])
    ),
    "interrupted": lambda: Results(made_run(repeats=2, predicted=_interrupted)),
    "absent classes": lambda: Results(
        made_run(labels=[*range(10), *[1] * 10], sources=("a", "b")), "b"
    ),
    "sampled": lambda: Results(
        sampled_again(made_run(n=1500, models=["clean", "mixed"], tests=["clean", *_FOGS]), seed=0)
    ),
    "two runs": lambda: Results(
        [made_run(models=["clean"]), made_run(models=["clean"], tests=["clean", "fog@5"], seed=1)]
    ),
}


@cache
def two_versions():
    return Results(made_run(models=["a.onnx", "b.onnx"]))


@cache
def results_of(kind):
    return RUNS[kind]()


@cache
def charts_of(kind):
    """By builder; None where the run has nothing for it."""
    results = results_of(kind)
    images = made_images(len(results.run.test))
    model, other, condition = results.models[0], results.models[-1], results.conditions[0]
    corruption = next(iter(accuracy_curves.sweeps(results)))
    reader = next(iter(string_readers(results)), None)
    counts = {
        "train": np.arange(len(results.classes)) * 700,
        "test": np.bincount(results.labels, minlength=len(results.classes)),
    }
    chances = counts["test"] / results.n
    threshold, _ = threshold_or_reason(results, model, 0.5)
    calls = {
        calibration.answered_curves: (results, model, results.conditions[:3], threshold),
        calibration.calibration_table: (results, model, threshold),
        calibration.reliability_diagram: (results, model, results.conditions[:3]),
        exports.export_table: (_EXPORT,),
        accuracy_curves.accuracy_curves: (results, corruption),
        accuracy_curves.confidence_curves: (results, corruption),
        accuracy_curves.polar_curves: (results,),
        class_scores.class_table: (results, model, condition),
        class_scores.confused_pairs_table: (results, model, condition),
        class_scores.error_bars: (results, condition),
        class_scores.swaps_table: (results,),
        class_maps.confusion_difference: (results, model, other, condition),
        class_maps.confusion_map: (results, model, condition),
        class_maps.error_grid: (results, other),
        image_grids.predictions_grid: (results, images, condition, 6),
        image_grids.disagreement_grid: (results, images, model, other, condition, 6),
        image_grids.image_grid: (results, images, model, condition),
        papers.string_examples: reader and (results, images, reader, 2),
        profiles.breaking_point_table: (results,),
        profiles.corruption_error_table: (results,),
        profiles.noise_by_angle_map: (results, model),
        profiles.profile_map: (results, model),
        score_tables.accuracy_bars: (results,),
        score_tables.accuracy_table: (results,),
        score_tables.condition_table: (results, condition),
        score_tables.difference_table: (results,),
        score_tables.overview_table: (results,),
        score_tables.source_table: (results,),
        scorecards.family_examples: (results, images),
        scorecards.regression_table: (results,),
        disagreement.disagreement_table: (results, model, other),
        scorecards.scorecard: (results,),
        studies.models_table: (results,),
        papers.published_table: (results,),
        papers.string_curves: reader and (results, reader),
        previews.class_balance: (results.classes, counts),
        previews.pca_variance_curve: ([0.5, 0.3, 0.1], 2),
        previews.probability_bars: (model, Style(), results.classes, chances),
        training_curves.training_curves: (training_curves.histories(results), "accuracy"),
        trials.trial_chart: (_TRIALS, _TRIALS[0]),
    }
    return {build.__name__: given and build(*given) for build, given in calls.items()} | {
        "calibration_charts": next(
            calibration.calibration_charts(results, [other], [condition]), None
        ),
        "confusion_maps": class_maps.confusion_maps(results, condition, in_percent=True)[other],
        "error_shares": class_scores.error_bars(results, condition, in_percent=True),
        "version_tables": disagreement.version_tables(two_versions(), 3)[0],
        "variance_curves": next(iter(studies.variance_curves(results)), None),
    }
