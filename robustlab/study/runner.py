"""Turns a study into a run, one saved model at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from robustlab.corruptions import Condition
from robustlab.data import Dataset, Split, open_dataset
from robustlab.errors import RobustLabError
from robustlab.files import remove_partial_files
from robustlab.models.examples import Examples
from robustlab.models.model import Model, load_model, train_model
from robustlab.models.recipe import Recipe
from robustlab.models.training.job import TrainingJob
from robustlab.progress import Event, Progress
from robustlab.study import breaking_points
from robustlab.study.advice import open_data_for
from robustlab.study.definition import Study
from robustlab.study.runs import resuming, run_folder
from robustlab.study.runs.library import own_copy
from robustlab.study.runs.revisions import bring_up_to_date
from robustlab.study.runs.run import DatasetRecord, Manifest, Run
from robustlab.study.runs.versions import library_versions
from robustlab.study.scoring import Scorer, Test


@dataclass(frozen=True, slots=True)
class ModelStarted(Event):
    """The `TrainingPoint`s that follow belong to this model."""

    name: str
    seed: int
    later: int = 0
    """How many more models will follow it."""


@dataclass(frozen=True, slots=True)
class ModelFinished(Event):
    """The model is scored and saved; `open_run(folder)` now includes it."""

    folder: Path
    name: str
    seed: int


def run_study(study: Study, dataset: Dataset, folder: Path, progress: Progress) -> Run:
    """Train and score whatever `folder` still lacks. It must be new, empty or this study's."""
    run_folder.refuse_foreign_folder(folder, run_folder.MANIFEST)
    with run_folder.locked(folder):
        if (folder / run_folder.MANIFEST).exists():
            manifest = run_folder.read_manifest(folder)
            dataset = _as_in_run(manifest, dataset, progress)
            resuming.refuse_other_study(folder, manifest, study, dataset)
            baseline = study.baseline or manifest.study.baseline
            known = {
                "study": _settled(study, dataset, baseline),
                "dataset": DatasetRecord.of(dataset),
            }
            manifest = manifest.model_copy(update=known)
        else:
            dataset = open_data_for(study, progress, dataset)
            manifest = _new_manifest(_settled(study, dataset, study.baseline_name), dataset)
        run_folder.write_manifest(folder, manifest)
        run_folder.write_test(folder, dataset)
        return _complete(run_folder.open_run(folder), dataset, progress)


def _settled(study: Study, dataset: Dataset, baseline: str | None) -> Study:
    """With nothing left to a default that a later version could choose differently."""
    return study.changed(baseline=baseline, data=dataset.request or study.data)


def _as_in_run(manifest: Manifest, dataset: Dataset, progress: Progress) -> Dataset:
    """`dataset` or, if it was opened with no size in mind, the same data at the run's size."""
    size, request = manifest.study.data.size, dataset.request
    if size is None or request is None or request.size or size == dataset.shape[:2]:
        return dataset
    return open_dataset(request.model_copy(update={"size": size}), progress)


def extend_run(
    run: Run,
    dataset: Dataset,
    progress: Progress,
    *,
    models: Iterable[Recipe] = (),
    tests: Iterable[Condition | str] = (),
) -> Run:
    """Add models or conditions, or with neither, finish the run. Nothing is trained twice.

    An example is copied to the user's runs first, so use the folder of the run returned.
    """
    models, tests = tuple(models), tuple(tests)
    run.study.extended(models, tests)
    dataset = _as_in_run(run.manifest, dataset, progress)
    resuming.refuse_other_data(run.folder, run.manifest, dataset)
    resuming.refuse_changed_files(run.folder, models, run.study.seeds)
    folder = own_copy(run).folder
    with run_folder.locked(folder):
        before = run_folder.read_manifest(folder)
        study = before.study.extended(models, tests)
        run_folder.write_manifest(folder, before.model_copy(update={"study": study}))
        try:
            return _complete(run_folder.open_run(folder), dataset, progress)
        except RobustLabError:
            # A newcomer that cannot be made would otherwise fail every later extension too.
            made = {model.name for model in run_folder.open_run(folder).models}
            kept = [r for r in study.models if r in before.study.models or r.name in made]
            update = {"study": study.changed(models=kept)}
            run_folder.write_manifest(folder, before.model_copy(update=update))
            raise


def _complete(run: Run, dataset: Dataset, progress: Progress) -> Run:
    study = run.study
    test = Examples.of(dataset, Split.TEST)
    run = bring_up_to_date(run, test, progress)
    scorer, every_image = Scorer(test, study.seed), np.arange(len(test))
    tests = [Test(every_image, condition) for condition in study.tests]
    finished = {(model.name, model.seed): model.predictions for model in run.models}
    failures: dict[str, RobustLabError] = {}
    due = len(study.models) * study.repeats - sum(len(p) == len(tests) for p in finished.values())
    for seed in study.seeds:
        for recipe in study.models:
            known = finished.get((recipe.name, seed), {})
            missing = [each for each in tests if each.condition not in known]
            if not missing or recipe.name in failures:
                continue
            progress.emit(ModelStarted(recipe.name, seed, due := due - 1))
            try:
                folder = run_folder.model_folder(run.folder, recipe.name, seed)
                remove_partial_files(folder)
                model = _load_or_train(run, recipe, seed, dataset, progress)
                scores = scorer.score(model, missing, progress)
                extras = recipe.extra_results(model, test, study.seed, progress)
                every = {**known, **scores}
                if seed == study.seed:
                    added = breaking_points.measure(model, test, seed, every, scores, progress)
                    extras = {
                        **(run.model(recipe.name, seed).extras if known else {}),
                        **extras,
                        **added,
                    }
                run_folder.write_predictions(folder, every, extras)
            except RobustLabError as error:
                failures[recipe.name] = error
            else:
                trained = run_folder.read_model(folder, recipe, seed, run.manifest, len(run.test))
                run = replace(run, models=(*run.models, trained))
                progress.emit(ModelFinished(run.folder, recipe.name, seed))
    if failures:
        raise RobustLabError(_describe(failures))
    return run_folder.open_run(run.folder)


def _describe(failures: dict[str, RobustLabError]) -> str:
    names_by_cause: dict[str, list[str]] = {}
    for name, error in failures.items():
        names_by_cause.setdefault(str(error), []).append(f"'{name}'")
    return "\n".join(
        f"Could not finish {', '.join(names)}. {cause}" for cause, names in names_by_cause.items()
    )


def _load_or_train(
    run: Run, recipe: Recipe, seed: int, dataset: Dataset, progress: Progress
) -> Model:
    # Averaging happens after training, so recipes that differ only in it share their weights.
    unlike = {"name": recipe.name, "average_turns": recipe.average_turns}
    twins = [
        m for m in run.models if m.seed == seed and m.recipe.model_copy(update=unlike) == recipe
    ]
    if any(twin.name == recipe.name for twin in twins):
        return open_model(run, recipe.name, seed, progress)
    if twins and recipe.average_turns:
        model = replace(open_model(run, twins[0].name, seed, progress), recipe=recipe)
        record = twins[0].record
    else:
        train, validation = (Examples.of(dataset, s) for s in (Split.TRAIN, Split.VALIDATION))
        job = TrainingJob(recipe, run.study.training, train, validation, seed)
        model, record = train_model(job, progress)
    folder = run_folder.model_folder(run.folder, recipe.name, seed)
    model.save(folder)
    run_folder.write_record(folder, record)
    return model


def open_model(run: Run, name: str, seed: int | None, progress: Progress) -> Model:
    """Rebuild a finished model, ready to predict. Use it on the thread that opened it."""
    trained = run.model(name, seed)
    task = run.dataset.task
    try:
        return load_model(trained.folder, trained.recipe, run.study.training, task, progress)
    except RobustLabError as error:
        raise RobustLabError(
            f"{error} The model's saved scores are not affected. To make it again, delete the "
            f"folder {trained.folder} and resume the run."
        ) from error


def _new_manifest(study: Study, dataset: Dataset) -> Manifest:
    return Manifest(
        title=f"{study.about.title or study.name} on {dataset.name}",
        created=datetime.now().astimezone(),
        versions=library_versions(),
        dataset=DatasetRecord.of(dataset),
        study=study,
    )
