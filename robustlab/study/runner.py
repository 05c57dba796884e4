"""Turns a study into a run, one saved model at a time."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from robustlab.corruptions import Condition
from robustlab.data import Dataset, Split
from robustlab.errors import RobustLabError
from robustlab.files import remove_partial_files
from robustlab.models.examples import Examples
from robustlab.models.files.recipe import LEAST_EVIDENCE, ForeignRecipe, NotStored
from robustlab.models.model import Model, load_model, train_model
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.tuning.recipe import TunedRecipe
from robustlab.progress import Event, Notice, Progress
from robustlab.study import breaking_points, validation
from robustlab.study.advice import open_data_for
from robustlab.study.attacks import score_attacks
from robustlab.study.benchmark import with_benchmark_tests
from robustlab.study.definition import Study
from robustlab.study.fields.records import FixRecord
from robustlab.study.fields.scoring import FieldScorer, NewField, store_fields
from robustlab.study.network_trial import NetworkTrial, with_network_chosen
from robustlab.study.runs import resuming, run_folder
from robustlab.study.runs.library import own_copy
from robustlab.study.runs.revisions import bring_up_to_date
from robustlab.study.runs.run import DatasetRecord, Manifest, Run, TrainedModel
from robustlab.study.runs.versions import library_versions
from robustlab.study.sample_sizes import first_size
from robustlab.study.scoreboard import Entry, Scoreboard, ScoresSaved
from robustlab.study.scoring import Scorer
from robustlab.study.tuning import tune

Made = tuple[Model, TrainingRecord]


@dataclass(frozen=True, slots=True)
class ModelStarted(Event):
    """The `TrainingPoint`s that follow belong to this model."""

    name: str
    seed: int
    later: int = 0
    """How many more models will follow it."""


@dataclass(frozen=True, slots=True)
class ModelFinished(ScoresSaved):
    """The model is scored and saved; `open_run(folder)` now includes it."""

    name: str
    seed: int


def run_study(
    study: Study,
    dataset: Dataset,
    folder: Path,
    progress: Progress,
    fields: Sequence[NewField] = (),
) -> Run:
    """Train and score whatever `folder` still lacks. It must be new, empty or this study's."""
    run_folder.refuse_foreign_folder(folder, run_folder.MANIFEST)
    manifest_file = folder / run_folder.MANIFEST
    if is_resumed := manifest_file.exists():
        manifest = run_folder.read_manifest(folder)
        dataset = resuming.as_in_run(manifest, dataset, progress)
        study = with_benchmark_tests(study.for_data(dataset.spec), dataset, progress)
        resuming.refuse_other_study(folder, manifest, study, dataset)
        sampled = [each for each in study.sampled if each in manifest.study.sampled]
        study = study.changed(training=manifest.study.training, sampled=sampled)
        study = _settled(study, dataset, study.baseline or manifest.study.baseline)
        manifest = manifest.model_copy(
            update={"study": study, "dataset": DatasetRecord.of(dataset)}
        )
    else:
        dataset = open_data_for(study, progress, dataset)
        study = with_benchmark_tests(study.for_data(dataset.spec), dataset, progress)
    brought = _bring(study, dataset, folder, progress)
    if not is_resumed:
        study, trial = with_network_chosen(study, dataset, progress)
        manifest = _new_manifest(_settled(study, dataset, study.baseline_name), dataset, trial)
    with run_folder.locked(folder):
        if manifest_file.exists() != is_resumed:
            raise RobustLabError(f"Another RobustLab has just started a run in {folder}.")
        if is_resumed:
            latest = run_folder.read_manifest(folder)
            update = {"revisions": latest.revisions, "sample_sizes": latest.sample_sizes}
            manifest = manifest.model_copy(update=update)
        run_folder.write_manifest(folder, manifest)
        run_folder.write_test(folder, dataset)
        store_fields(folder, fields)
        return _complete(run_folder.open_run(folder), dataset, brought, fields, progress)


def _settled(study: Study, dataset: Dataset, baseline: str | None) -> Study:
    """With nothing left to a default that a later version could choose differently."""
    return study.changed(baseline=baseline, data=dataset.request or study.data)


def extend_run(
    run: Run,
    dataset: Dataset,
    progress: Progress,
    *,
    models: Iterable[Recipe] = (),
    tests: Iterable[Condition | str] = (),
    fields: Sequence[NewField] = (),
    fix: FixRecord | None = None,
) -> Run:
    """Add models, conditions or field sets, or with none, finish the run. Nothing is trained twice.

    A test that the run has sampled gets the rest of its images if it is among `tests`.
    An example is copied to the user's runs first, so use the folder of the run returned.
    """
    models, tests = tuple(models), tuple(tests)
    wider = run.study.extended(models, tests)
    is_refined = not set(wider.sampled).issuperset(run.sampled)
    for recipe in (
        run.study.models if fields or is_refined or wider.tests != run.study.tests else ()
    ):
        if not recipe.is_stored:
            open_model(run, recipe.name, None, progress)  # Says why it cannot be tested further.
    dataset = resuming.as_in_run(run.manifest, dataset, progress)
    resuming.refuse_other_data(run.folder, run.manifest, dataset)
    resuming.refuse_changed_files(run.folder, models, run.study.seeds)
    brought = _bring(wider, dataset, run.folder, progress)
    folder = own_copy(run).folder
    with run_folder.locked(folder):
        before = run_folder.read_manifest(folder)
        study = before.study.extended(models, tests)
        fixes = {each.model: each for each in (*before.fixes, fix) if each}
        changes = {"study": study, "fixes": tuple(fixes.values())}
        run_folder.write_manifest(folder, before.model_copy(update=changes))
        store_fields(folder, fields)
        try:
            return _complete(run_folder.open_run(folder), dataset, brought, fields, progress)
        except RobustLabError:
            # A newcomer that cannot be made would otherwise fail every later extension too.
            now = run_folder.open_run(folder)
            made = {model.name for model in now.models}
            kept = [r for r in study.models if r in before.study.models or r.name in made]
            fixed = tuple(e for e in fixes.values() if e in before.fixes or e.model in made)
            update = {"study": study.changed(models=kept), "fixes": fixed}
            run_folder.write_manifest(folder, now.manifest.model_copy(update=update))
            raise


def make_model(
    recipe: Recipe, study: Study, dataset: Dataset, seed: int, progress: Progress
) -> Made:
    """Train it or, if it is from elsewhere, settle how it takes its images. Nothing is saved."""
    train, held_out = (Examples.of(dataset, s) for s in (Split.TRAIN, Split.VALIDATION))
    if isinstance(recipe, ForeignRecipe):
        # Its evidence comes from the test images only if there are too few others.
        others = Examples.of(dataset, Split.TRAIN, Split.VALIDATION)
        held_out = others if len(others) >= LEAST_EVIDENCE else Examples.of(dataset, *Split)
    return train_model(TrainingJob(recipe, study.training, train, held_out, seed), progress)


def _bring(study: Study, dataset: Dataset, folder: Path, progress: Progress) -> dict[str, Made]:
    """Models from elsewhere go first, so that a refusal or a question comes before any writing."""
    brought = {}
    for recipe in study.models:
        places = (run_folder.model_folder(folder, recipe.name, seed) for seed in study.seeds)
        if all(map(run_folder.is_finished, places)):
            continue
        if recipe.needs_training_images and Split.TRAIN not in dataset.splits:
            raise RobustLabError(
                f"'{recipe.name}' needs training images, and this run has only test images. "
                "Start a new run for it."
            )
        if isinstance(recipe, ForeignRecipe):
            _, record = brought[recipe.name] = make_model(
                recipe, study, dataset, study.seed, progress
            )
            progress.emit(Notice(f"{recipe.name}: {' '.join(record.notes)}"))
    return brought


def _complete(
    run: Run,
    dataset: Dataset,
    brought: dict[str, Made],
    fields: Sequence[NewField],
    progress: Progress,
) -> Run:
    run = bring_up_to_date(_with_first_sizes(run), dataset, progress)
    study, scorer = run.study, Scorer(run, Examples.of(dataset, Split.TEST))
    board, in_field = Scoreboard(scorer, progress), FieldScorer(run, dataset, fields, progress)
    before = {(model.name, model.seed): model for model in run.models}
    places = [(recipe, seed) for seed in study.seeds for recipe in study.models]
    lacking = {(r.name, seed): run.lacking(before.get((r.name, seed))) for r, seed in places}
    # All models take part in the rounds of samples, but for code that the run does not hold.
    has_rounds = any(test in run.sample_sizes for tests in lacking.values() for test in tests)
    due = [
        (recipe, seed)
        for recipe, seed in places
        if lacking[recipe.name, seed]
        or in_field.missing(before.get((recipe.name, seed)))
        or (has_rounds and recipe.is_stored)
    ]
    entries, failures = [], dict[str, RobustLabError]()

    def fail(name: str, seed: int, error: RobustLabError) -> None:
        failures[name] = error
        if (name, seed) not in before:
            with suppress(RobustLabError):
                run_folder.discard_predictions(run_folder.model_folder(run.folder, name, seed))

    for at, (recipe, seed) in enumerate(due, 1):
        if recipe.name in failures:
            continue
        progress.emit(ModelStarted(recipe.name, seed, len(due) - at))
        earlier = before.get((recipe.name, seed))
        whole = [test for test in lacking[recipe.name, seed] if test not in run.sample_sizes]
        try:
            entry = _entered(run, recipe, seed, earlier, dataset, brought, progress)
            in_field.score(entry.model, in_field.missing(earlier), entry.folder)
            board.score_whole(entry, [test for test in whole if not test.attack])
            board.find_breaking_points(entry)
            if (attacks := [test for test in whole if test.attack]) and entry.predictions:
                # An attack may be long, and cancelling it must not cost the model.
                entry.save()
            entry.predictions |= score_attacks(entry.model, scorer, attacks, entry.folder, progress)
            if recipe.is_stored or not has_rounds:
                entry.save()
                saved = run_folder.read_model(
                    entry.folder, recipe, seed, run.manifest, len(run.test)
                )
                run = replace(run, models=(*run.models, saved))
        except RobustLabError as error:
            fail(recipe.name, seed, error)
        else:
            entries += [entry] * has_rounds
            if not has_rounds:
                progress.emit(ModelFinished(run.folder, recipe.name, seed))
    if entries:
        board.score_samples(entries, may_grow=len(due) == len(places))
    for entry in entries:
        try:
            if entry.failure:
                raise entry.failure
            board.find_breaking_points(entry)
            entry.save()
        except RobustLabError as error:
            fail(entry.name, entry.seed, error)
        else:
            progress.emit(ModelFinished(run.folder, entry.name, entry.seed))
    if failures:
        raise RobustLabError(_describe(failures))
    return run_folder.open_run(run.folder)


def _with_first_sizes(run: Run) -> Run:
    if (size := first_size(run.test)) == len(run.test) or not run.study.sampled:
        return run
    sizes = dict.fromkeys(run.study.sampled, size) | run.sample_sizes
    run_folder.write_manifest(run.folder, manifest := run.manifest.with_sample_sizes(sizes))
    return replace(run, manifest=manifest)


def _entered(
    run: Run,
    recipe: Recipe,
    seed: int,
    earlier: TrainedModel | None,
    dataset: Dataset,
    brought: dict[str, Made],
    progress: Progress,
) -> Entry:
    """The model, with whatever is known of it so far."""
    folder = run_folder.model_folder(run.folder, recipe.name, seed)
    remove_partial_files(folder)
    model = _load_or_train(run, recipe, seed, dataset, brought, progress)
    extras = {
        **(earlier.extras if earlier and earlier.predictions else {}),
        **recipe.extra_results(model, Examples.of(dataset, Split.TEST), run.study.seed, progress),
        **validation.measure(model, run, dataset, progress),
    }
    entry = Entry(model, seed, folder, dict(earlier.predictions) if earlier else {}, extras)
    # A job that stopped early had not yet looked for breaking points.
    if not breaking_points.were_sought(extras):
        entry.fresh.update(entry.predictions)
    return entry


def _describe(failures: dict[str, RobustLabError]) -> str:
    names_by_cause: dict[str, list[str]] = {}
    for name, error in failures.items():
        names_by_cause.setdefault(str(error), []).append(f"'{name}'")
    return "\n".join(
        f"Could not finish {', '.join(names)}. {cause}" for cause, names in names_by_cause.items()
    )


def _load_or_train(
    run: Run,
    recipe: Recipe,
    seed: int,
    dataset: Dataset,
    brought: dict[str, Made],
    progress: Progress,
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
    elif isinstance(recipe, TunedRecipe):
        original = open_model(run, recipe.tunes, seed, progress)
        model, record = tune(recipe, original, run, dataset, seed, progress)
    else:
        made = brought.get(recipe.name)
        model, record = made or make_model(recipe, run.study, dataset, seed, progress)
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
    except NotStored:
        raise
    except RobustLabError as error:
        raise RobustLabError(
            f"{error} The model's saved scores are not affected. To make it again, delete the "
            f"folder {trained.folder} and resume the run."
        ) from error


def _new_manifest(study: Study, dataset: Dataset, trial: NetworkTrial | None) -> Manifest:
    return Manifest(
        title=f"{study.about.title or study.name} on {dataset.name}",
        created=datetime.now().astimezone(),
        versions=library_versions(),
        dataset=DatasetRecord.of(dataset),
        study=study,
        network_trial=trial,
    )
