"""Turns a study into a run, or adds to one."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from robustlab.corruptions import Condition
from robustlab.data import Dataset
from robustlab.errors import RobustLabError
from robustlab.models.recipe import Recipe
from robustlab.progress import Progress
from robustlab.study.advice import open_data_for
from robustlab.study.benchmark import with_benchmark_tests
from robustlab.study.completing import complete
from robustlab.study.definition import Study
from robustlab.study.fields.records import FixRecord
from robustlab.study.fields.scoring import NewField, store_fields
from robustlab.study.making import bring_models, open_model
from robustlab.study.network_trial import NetworkTrial, with_network_chosen
from robustlab.study.runs import resuming, run_folder
from robustlab.study.runs.library import own_copy
from robustlab.study.runs.run import DatasetRecord, Manifest, Run
from robustlab.study.runs.versions import library_versions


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
    brought = bring_models(study, dataset, folder, progress)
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
        return complete(run_folder.open_run(folder), dataset, brought, fields, progress)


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
    may_sample: bool = False,
) -> Run:
    """Add models, conditions or field sets, or with none, finish the run. Nothing is trained twice.

    Unless it `may_sample` them, `tests` get every image, which refines those that were sampled.
    An example is copied to the user's runs first, so use the folder of the run returned.
    """
    models, tests = tuple(models), tuple(tests)
    wider = run.study.extended(models, tests, may_sample=may_sample)
    has_more_images = wider.tests != run.study.tests or {*run.sampled} - {*wider.sampled}
    for recipe in run.study.models if fields or has_more_images else ():
        if not recipe.is_stored:
            open_model(run, recipe.name, None, progress)  # Says why it cannot be tested further.
    dataset = resuming.as_in_run(run.manifest, dataset, progress)
    resuming.refuse_other_data(run.folder, run.manifest, dataset)
    resuming.refuse_changed_files(run.folder, models, run.study.seeds)
    brought = bring_models(wider, dataset, run.folder, progress)
    folder = own_copy(run).folder
    with run_folder.locked(folder):
        before = run_folder.read_manifest(folder)
        study = before.study.extended(models, tests, may_sample=may_sample)
        fixes = {each.model: each for each in (*before.fixes, fix) if each}
        changes = {"study": study, "fixes": tuple(fixes.values())}
        run_folder.write_manifest(folder, before.model_copy(update=changes))
        store_fields(folder, fields)
        try:
            return complete(run_folder.open_run(folder), dataset, brought, fields, progress)
        except RobustLabError:
            # A newcomer that cannot be made would otherwise fail every later extension too.
            now = run_folder.open_run(folder)
            made = {model.name for model in now.models}
            kept = [r for r in study.models if r in before.study.models or r.name in made]
            fixed = tuple(e for e in fixes.values() if e in before.fixes or e.model in made)
            update = {"study": study.changed(models=kept), "fixes": fixed}
            run_folder.write_manifest(folder, now.manifest.model_copy(update=update))
            raise


def _new_manifest(study: Study, dataset: Dataset, trial: NetworkTrial | None) -> Manifest:
    return Manifest(
        title=f"{study.about.title or study.name} on {dataset.name}",
        created=datetime.now().astimezone(),
        versions=library_versions(),
        dataset=DatasetRecord.of(dataset),
        study=study,
        network_trial=trial,
    )
