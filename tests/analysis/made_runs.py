"""Runs made up in memory, with predictions that get worse under what a recipe never trained on."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from robustlab.analysis import Results
from robustlab.corruptions import Condition, covers
from robustlab.data import ImageSpec
from robustlab.images import image_keys
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Denoiser
from robustlab.models.training.history import Schedule, TrainingPoint, TrainingRecord
from robustlab.papers.strings import AngleRecipe, StringReading, as_arrays
from robustlab.study import Predictions, Run, Study, TrainedModel
from robustlab.study.runs.run import DatasetRecord, Manifest, ScoredImages, SourceRecord

SHAPE = (16, 16, 1)
DIGITS = tuple("0123456789")
LONG_NAME = "a class whose name runs on and on, to sixty characters in all"[:60]
AWKWARD_NAMES = ("<b>x</b>", "$5_$10", "_a", "=1+1", "a&b%", "猫", LONG_NAME)


def made_images(n):
    return np.random.default_rng(0).integers(0, 256, (n, *SHAPE), np.uint8)


def made_run(
    *,
    classes=DIGITS,
    n=400,
    labels=None,
    sources=("digits",),
    field=(),
    predicted=None,
    folder=Path("made"),
    **study,
):
    """`predicted(model, seed, condition, labels)` may return None to leave a condition unscored."""
    study = Study.model_validate(study)
    labels = np.arange(n) % len(classes) if labels is None else np.array(labels)
    n = len(labels)
    test = ScoredImages(
        image_keys(made_images(n)), labels, (np.arange(n) * len(sources) // n).astype(np.uint8)
    )
    models = []
    for position, recipe in enumerate(study.models):
        for seed in study.seeds:
            random = np.random.default_rng([position, seed])
            predictions = {}
            for condition in study.tests:
                if predicted:
                    given = predicted(recipe.name, seed, str(condition), labels)
                else:
                    given = _erring(labels, _error_rate(recipe, condition), len(classes), random)
                if given is not None:
                    confidence = random.uniform(0.4, 1, n).astype(np.float16)
                    predictions[condition] = Predictions(np.array(given, np.int16), confidence)
            strings = (
                _strings(test, len(classes), random) if isinstance(recipe, AngleRecipe) else {}
            )
            if predictions:
                models.append(
                    TrainedModel(recipe, seed, folder, _record(recipe), predictions, strings)
                )
    dataset = DatasetRecord(
        name=" + ".join(sources),
        fingerprint="made",
        classes=classes,
        sources=[SourceRecord(name=name, is_field=name in field) for name in sources],
        spec=ImageSpec(SHAPE, (0,)),
        counts={"train": 4 * n, "validation": n // 2, "test": n},
    )
    manifest = Manifest(
        title=f"A study on {dataset.name}",
        created=datetime(2026, 1, 1, tzinfo=UTC),
        versions={"robustlab": "0"},
        dataset=dataset,
        study=study,
    )
    return Run(folder, manifest, test, tuple(models))


def run_on(study, dataset):
    """A made run whose manifest is that of `study` on `dataset`."""
    run, update = made_run(), {"study": study, "dataset": DatasetRecord.of(dataset)}
    return replace(run, manifest=run.manifest.model_copy(update=update))


def run_with_everything(**changes):
    """Every optional chart has something to show."""
    settings = {
        "sources": ("mnist", "usps"),
        "models": [
            "clean",
            "mixed",
            NetworkRecipe(name="pca-50", denoiser=Denoiser(variance=0.5)),
            NetworkRecipe(name="pca-90", denoiser=Denoiser(variance=0.9)),
            AngleRecipe(name="reader", reads_angle=True),
        ],
        "tests": [
            "default",
            "noise-by-angle",
            *(f"{name}@{level}" for name in ("gaussian-noise", "fog") for level in range(1, 6)),
        ],
        "published": [{"model": "clean", "subset": "usps", "accuracy": 62.02}],
        "about": {"credit": "A published study", "remarks": ["It chose on the test images."]},
    }
    return made_run(**settings | changes)


def scoring(percentages, **study):
    """Results on 100 images in which `percentages[model][condition]` are right."""

    def predicted(model, _, condition, labels):
        return wrong_on(labels, slice(by_name[model][condition], None))

    by_name = {Path(name).stem: scores for name, scores in percentages.items()}
    tests = [*next(iter(percentages.values()))]
    return Results(
        made_run(n=100, models=[*percentages], tests=tests, predicted=predicted, **study)
    )


def wrong_on(labels, indices, classes=10):
    """Right predictions, but for those images."""
    predicted = labels.copy()
    predicted[indices] = (predicted[indices] + 1) % classes
    return predicted


def _error_rate(recipe, condition: Condition):
    if covers(recipe.trained_on, condition, SHAPE) or isinstance(recipe, AngleRecipe):
        return 0.03
    harm = sum(
        (step.severity or 0) / 8 + min(step.level or 0, 100) / 150 + bool(step.level_range)
        for step in condition.steps
    )
    return min(0.03 + 0.7 * harm, 0.85)


def _erring(labels, rate, classes, random):
    wrong = random.random(labels.shape) < rate
    return (labels + wrong * random.integers(1, min(classes, 4), labels.shape)) % classes


def _strings(test, classes, random):
    readings = []
    for source in np.unique(test.sources):
        rows = np.flatnonzero(test.sources == source)
        for length in (1, 2, 5):
            members = rows[: len(rows) // length * length].reshape(-1, length)
            angles = random.uniform(0, 360, len(members)).astype(np.float32)
            alone, together = (
                _erring(test.labels[members], rate, classes, random) for rate in (0.2, 0.2 / length)
            )
            readings.append(StringReading(members, angles, angles.round(-1), alone, together))
    return as_arrays(readings)


def _record(recipe):
    history = tuple(
        TrainingPoint(at / 2, 2 / at, 1 - 0.5 / at, 0.9 if at % 2 else None) for at in range(1, 7)
    )
    components = round(40 * recipe.denoiser.variance) if recipe.denoiser else None
    return TrainingRecord(3.2, "CPU", Schedule(3, 128, 6e-3), 250_000, components, history)
