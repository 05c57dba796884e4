"""Fixing one of a run's models: by training it, or by handing the recipe over."""

from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from robustlab.analysis.wording import called, capitalised
from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition, in_profile
from robustlab.data import Dataset, Split
from robustlab.errors import RobustLabError
from robustlab.fixing.fields import add_fields, prepare_fields
from robustlab.fixing.handover import hand_over
from robustlab.fixing.planning import Plan, from_field, from_weak_spots, model_to_fix
from robustlab.models.recipe import Recipe, TrainedRecipe
from robustlab.models.tuning.recipe import TunedRecipe, can_be_tuned
from robustlab.progress import Notice, Progress
from robustlab.study import Run, extend_run, open_model
from robustlab.study.fields.records import FixRecord
from robustlab.study.runs import resuming
from robustlab.study.tuning import open_training_data

# One of each family, to show what a fix does to corruptions that it never saw.
_STRANGERS = ("impulse-noise", "motion-blur", "fog", "pixelate", "shear", "occlusion", "saturate")
_FEWEST_UNSEEN = 4

# A model that is fine-tuned knows clean images already, and so needs fewer of them.
_TUNED_FRACTION = 0.85


@dataclass(frozen=True, slots=True)
class FixRequest:
    model: str | None = None
    field: Path | None = None
    """A field set to add, and to fix for alone. By default the fix is for all that the run has."""
    against: tuple[Condition, ...] = ()
    """In place of the diagnosis."""
    data: str | None = None
    """Training images, for a run that has none."""
    among: tuple[str, ...] | None = None
    """Only these of the run's field sets. With none, the fix is for the weak spots."""


def can_train(run: Run, name: str) -> bool:
    """Whether RobustLab can make the fixed model itself, as far as can be told without Keras."""
    model = run.model(name)
    is_keras = any((model.folder / f"model{suffix}").exists() for suffix in (".keras", ".h5"))
    return isinstance(model.recipe, TrainedRecipe) or (is_keras and not model.recipe.denoiser)


def has_training_images(run: Run) -> bool:
    return run.dataset.counts[str(Split.TRAIN)] > 0


def fix_model(run: Run, dataset: Dataset, request: FixRequest, progress: Progress) -> Run:
    """Add the fixed model to the run. Use the folder of the run returned, as with `extend_run`."""
    name = model_to_fix(run, request.model)
    original = run.study.recipe(name)
    if not isinstance(original, TrainedRecipe) and not (
        can_train(run, name) and can_be_tuned(open_model(run, name, None, progress))
    ):
        raise RobustLabError(
            f"RobustLab cannot train {called(name)}. 'robustlab fix --out DIR' hands over the "
            "recipe for your own training."
        )
    if not (request.data or has_training_images(run)):
        raise RobustLabError(
            f"This run has only test images. To fix {called(name)}, give the images that it was "
            "trained on (--data PATH)."
        )
    run, dataset, training, plan = _planned(run, dataset, name, request, progress)
    recipe = _fixed_recipe(run, original, plan, request.data if training is not dataset else None)
    progress.emit(Notice(f"The fix is “{recipe.name}”. {plan.basis}"))
    earlier = [each.shaped_by for each in run.manifest.fixes if each.model in (name, recipe.name)]
    record = FixRecord(
        model=recipe.name,
        original=name,
        augment=plan.augment,
        basis=plan.basis,
        shaped_by=tuple(sorted({*plan.shaped_by, *chain(*earlier)})),
    )
    can_test = all(each.is_stored for each in run.study.models)
    tests = [CLEAN, *plan.tests, *_unseen_tests(run, recipe)] if can_test else []
    return extend_run(run, dataset, progress, models=[recipe], tests=tests, fix=record)


def hand_over_fix(
    run: Run, dataset: Dataset, request: FixRequest, folder: Path, progress: Progress
) -> tuple[Run, str]:
    """Write the recipe to `folder`, for the user's own training. Also says what is there."""
    name = model_to_fix(run, request.model)
    run, _, training, plan = _planned(run, dataset, name, request, progress)
    written = hand_over(plan, run, training, folder, progress)
    return run, capitalised(f"the recipe for {called(name)} is in {folder}. {plan.basis} {written}")


def _planned(
    run: Run, dataset: Dataset, name: str, request: FixRequest, progress: Progress
) -> tuple[Run, Dataset, Dataset, Plan]:
    """The run with any new field set, its own data, the data to train on, and the plan."""
    dataset = resuming.as_in_run(run.manifest, dataset, progress)
    resuming.refuse_other_data(run.folder, run.manifest, dataset)
    fields = [each for each in run.fields if request.among is None or each.name in request.among]
    if request.field:
        new = prepare_fields([request.field], run.study, dataset, run, progress)
        fields = [each.field for each in new]
        if all(each.is_stored for each in run.study.models):
            run = add_fields(run, dataset, new, progress)
    training = dataset
    if request.data and not has_training_images(run):
        training = open_training_data(request.data, run, dataset, progress)
    plan = from_field(run, fields, request.against) or from_weak_spots(
        run, name, training, progress
    )
    return run, dataset, training, plan


def _fixed_recipe(run: Run, original: Recipe, plan: Plan, data: str | None) -> Recipe:
    """The same fix again is the same model; another one gets a number."""
    augment = (*original.trained_on, *plan.augment)
    recipe: Recipe
    if isinstance(original, TrainedRecipe):
        recipe = original.model_copy(update={"augment": augment})
    else:
        # A model that was tuned before keeps what it learnt then, by training on that too.
        added = (each.model_copy(update={"probability": _TUNED_FRACTION}) for each in plan.augment)
        augment, turns = (*original.trained_on, *added), original.average_turns
        recipe = TunedRecipe(
            name=original.name, tunes=original.name, augment=augment, data=data, average_turns=turns
        )
    stem, taken = f"{original.name[:185]}-fixed", {r.name.casefold(): r for r in run.study.models}
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    named = (recipe.model_copy(update={"name": name}) for name in names)
    return next(each for each in named if taken.get(each.name.casefold(), each) == each)


def _unseen_tests(run: Run, recipe: Recipe) -> list[Condition]:
    met = {step.name for each in recipe.trained_on for one in each.one_of for step in one.steps}
    tested = {test.steps[0].name for test in run.study.tests if len(test.steps) == 1} - met
    names = dict.fromkeys((*_STRANGERS, *filter(in_profile, CORRUPTIONS)))
    strangers = [Condition.parse(f"{name}@3") for name in names if name not in met | tested]
    return strangers[: max(0, _FEWEST_UNSEEN - len(tested))]
