"""How a run's images and models were made, so that unlike ones are never paired or mixed."""

import shutil
from contextlib import suppress
from itertools import count

import xxhash

from robustlab.corruptions import Condition, reach
from robustlab.data import Dataset, Split
from robustlab.data.photos import is_resized
from robustlab.errors import RobustLabError
from robustlab.models.examples import Examples
from robustlab.models.recipe import TrainedRecipe
from robustlab.progress import Notice, Progress
from robustlab.study.definition import Study
from robustlab.study.runs import run_folder
from robustlab.study.runs.run import Revisions, Run, TrainedModel
from robustlab.study.runs.versions import library_versions

_PROBE_IMAGES, _TYPICAL_OF, _REACH_OF = 4, 15, 100
_IMAGE_LIBRARIES = ("numpy", "opencv-python-headless")


def bring_up_to_date(run: Run, dataset: Dataset, progress: Progress) -> Run:
    """Before any work is added to a run, set aside whatever that work could not be paired with.

    The runner then makes it again. The run as it was is kept whole, in `earlier/N`.
    """
    if run.is_complete:
        return run
    now = _current_revisions(run, dataset, progress)
    conditions, models = _outdated_conditions(run, now), _outdated_models(run)
    if conditions and (lost := [m.name for m in run.models if not m.recipe.is_stored]):
        raise RobustLabError(
            f"This would take new scores for '{lost[0]}', whose code the run does not hold. "
            "Start a new run with all of the models."
        )
    if now.photo_side and now.photo_side != run.manifest.revisions.photo_side:
        reduced = f"a shorter side of at most {now.photo_side} pixels"
        progress.emit(Notice(f"Photos are corrupted in their own shapes, with {reduced}."))
    if conditions or models:
        places = (run_folder.inside(run.folder, "earlier", str(number)) for number in count(1))
        archive = next(place for place in places if not place.exists())
        run_folder.copy_run(run.folder, archive)
        for model in run.models:
            kept = {c: each for c, each in model.predictions.items() if c not in conditions}
            run_folder.write_predictions(model.folder, kept, model.extras)
        for model in models:
            with suppress(OSError):
                shutil.rmtree(model.folder)
        progress.emit(
            Notice(
                "The run's images or models are now made in another way, so its older "
                f"models are {'trained' if models else 'scored'} again. Their earlier results "
                f"are kept as a run of their own, in {archive}."
            )
        )
    run_folder.write_manifest(run.folder, run.manifest.model_copy(update={"revisions": now}))
    run = run_folder.open_run(run.folder)
    if _outdated_models(run):
        raise RobustLabError(f"Cannot replace the older models in {run.folder}.")
    return run


def photo_side(study: Study, dataset: Dataset, run: Run | None = None) -> int | None:
    """That with which the study's photos are corrupted, once it is added to `run` or starts one."""
    finished = {model.name for model in run.models} if run else set()
    sides = [recipe.photo_side() for recipe in study.models if recipe.name not in finished]
    sides.append(run.manifest.revisions.photo_side if run else None)
    if any(isinstance(recipe, TrainedRecipe) for recipe in study.models):
        sides.append(dataset.photo_side)
    return max(filter(None, sides), default=None) if is_resized(dataset) else None


def _current_revisions(run: Run, dataset: Dataset, progress: Progress) -> Revisions:
    then, side = run.manifest.revisions, photo_side(run.study, dataset, run)
    test = Examples.of(dataset, Split.TEST)
    photos = test.photos(slice(_TYPICAL_OF), side)[:]
    shapes = sorted((photo.shape for photo in photos), key=lambda shape: min(shape[:2]))
    own = dataset.spec.corrupted_shape
    steps = (step for condition in run.study.tests for step in condition.steps)
    now = Revisions(
        photo_side=side,
        photo_shape=(own if side == dataset.photo_side else shapes[len(shapes) // 2])
        if side
        else None,
        corruptions={step.name: step.corruption.revision_for(dataset.background) for step in steps},
        probes=then.probes,
        reach=reach(run.study.tests, test.photos(slice(_REACH_OF), side), dataset.background),
    )
    for condition in _pending(run, now):
        progress.check()
        probe = run.as_tested(photos[:_PROBE_IMAGES], condition, slice(_PROBE_IMAGES))
        now.probes[condition.spelling] = xxhash.xxh3_64_hexdigest(
            b"".join(p.tobytes() for p in probe)
        )
    return now


def _outdated_conditions(run: Run, now: Revisions) -> set[Condition]:
    then, versions = run.manifest.revisions, library_versions()
    same_libraries = all(run.manifest.versions.get(n) == versions.get(n) for n in _IMAGE_LIBRARIES)

    def makes_other_images(condition: Condition) -> bool:
        probe = then.probes.get(condition.spelling)
        return probe != now.probes[condition.spelling] if probe else not same_libraries

    scored = {condition for model in run.models for condition in model.predictions}
    return {
        each
        for each in scored & _pending(run, now)
        if then.of(each) != now.of(each) or (each.steps and makes_other_images(each))
    }


def _pending(run: Run, now: Revisions) -> set[Condition]:
    """Those under which some model is still to be scored, perhaps for a revised corruption."""
    planned, revisions = len(run.study.models) * run.study.repeats, run.manifest.revisions
    lacking = {condition for model in run.models for condition in run.lacking(model)}
    return {
        condition
        for condition in run.study.tests
        if len(run.models) < planned
        or condition in lacking
        or revisions.of(condition) != now.of(condition)
    }


def _outdated_models(run: Run) -> list[TrainedModel]:
    """Those from an older method, if a model of the same kind is still to be trained."""
    study, finished = run.study, [model.name for model in run.models]
    pending = {each.kind for each in study.models if finished.count(each.name) < study.repeats}
    trained_on = study.training, run.dataset.task, run.dataset.counts[str(Split.TRAIN)]
    return [
        model
        for model in run.models
        if model.recipe.kind in pending
        and model.record.revision != model.recipe.revision_on(*trained_on)
    ]
