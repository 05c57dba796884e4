"""Whether work belongs in a run that exists, so that unlike results are never mixed."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path

from robustlab.data import Dataset, open_dataset
from robustlab.errors import RobustLabError
from robustlab.models.pretrained.weights import default_backbone
from robustlab.models.recipe import Recipe, TrainedRecipe
from robustlab.progress import Progress
from robustlab.study.advice import uses_pretrained
from robustlab.study.definition import Study
from robustlab.study.runs import run_folder
from robustlab.study.runs.library import list_runs
from robustlab.study.runs.run import Manifest, Run
from robustlab.study.study_file import without_folders


def unfinished_folder(study: Study, dataset: Dataset) -> Path | None:
    """The newest of the user's runs in which this study, on this data, stopped early.

    A sampled run has, for a study that wants every image.
    """
    for run in list_runs():
        if run.manifest and not run.is_example and run.manifest.study.name == study.name:
            with suppress(RobustLabError):
                refuse_other_study(run.folder, run.manifest, study, dataset)
                found, sampled = run_folder.open_run(run.folder), set(study.sampled)
                is_short = not (found.is_complete and sampled.issuperset(found.sampled))
                if is_short and sampled.issubset(found.study.sampled):
                    return run.folder
    return None


def reopen_run(folder: Path, dataset: Dataset) -> Run:
    """Open the run that was made from `dataset`, restoring its list of test images if need be."""
    refuse_other_data(folder, run_folder.read_manifest(folder), dataset)
    with suppress(RobustLabError):
        return run_folder.open_run(folder)
    with run_folder.locked(folder):
        run_folder.write_test(folder, dataset)
    return run_folder.open_run(folder)


def as_in_run(manifest: Manifest, dataset: Dataset, progress: Progress) -> Dataset:
    """`dataset` or, if it was opened without the run in mind, the same data as the run had it."""
    request = dataset.request
    if request is None or manifest.dataset.describes(dataset):
        return dataset
    wanted = request.like(manifest.study.data)
    return dataset if wanted == request else open_dataset(wanted, progress)


def refuse_other_study(folder: Path, manifest: Manifest, study: Study, dataset: Dataset) -> None:
    refuse_changed_files(folder, study.models, study.seeds)
    study = _as_settled(study.for_data(dataset.spec), manifest)
    # Files may have moved; their content, not their path, says whether they are the same.
    new, old = (
        without_folders(each).changed(training=each.training) for each in (study, manifest.study)
    )
    differing = [
        name
        for name in ("seed", "repeats", "tests", "training", "models", "benchmark")
        if new.model_dump(include={name}) != old.model_dump(include={name})
    ]
    if differing:
        raise RobustLabError(
            f"{folder} holds a different study (it differs in {', '.join(differing)}). "
            "Choose another folder, or add to that run with 'robustlab extend'."
        )
    refuse_other_data(folder, manifest, dataset)


def _as_settled(study: Study, manifest: Manifest) -> Study:
    """With the run's network and backbone, where leaving those open could have led to them."""
    ours, theirs, trial = study.training, manifest.study.training, manifest.network_trial
    if ours.network == "auto" and theirs.network == (trial.winner if trial else "compact"):
        study = study.changed(training={"network": theirs.network})
    is_default = theirs.backbone == default_backbone(theirs.network, theirs.effort)
    if not ours.backbone and (is_default or not uses_pretrained(manifest.study)):
        study = study.changed(training={"backbone": theirs.backbone})
    return study


def refuse_changed_files(folder: Path, recipes: Iterable[Recipe], seeds: range) -> None:
    """A model that was retrained under its old name would be shown with the old one's scores."""
    for recipe, seed in product(recipes, seeds):
        place = run_folder.model_folder(folder, recipe.name, seed)
        if not isinstance(recipe, TrainedRecipe) and run_folder.is_finished(place):
            recipe.check_unchanged(place, run_folder.read_record(place))


def refuse_other_data(folder: Path, manifest: Manifest, dataset: Dataset) -> None:
    if dataset.fingerprint != manifest.dataset.fingerprint:
        raise RobustLabError(
            f"The run in {folder} was made with different data, or the data has changed since. "
            "Use the original data, or start a new run."
        )
    ours, theirs = dataset.spec, manifest.dataset.spec
    if (ours.background, ours.photo_side) != (theirs.background, theirs.photo_side):
        raise RobustLabError(
            f"The run in {folder} treated these images as another kind. Start a new run."
        )
