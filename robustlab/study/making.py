"""Making a study's models, and opening those that a run holds."""

from dataclasses import replace
from pathlib import Path

from robustlab.data import Dataset, Split
from robustlab.errors import RobustLabError
from robustlab.models.examples import Examples
from robustlab.models.files.recipe import LEAST_EVIDENCE, ForeignRecipe, NotStored
from robustlab.models.model import Model, load_model, train_model
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.tuning.recipe import TunedRecipe
from robustlab.progress import Notice, Progress
from robustlab.study.definition import Study
from robustlab.study.runs import run_folder
from robustlab.study.runs.run import Run
from robustlab.study.tuning import tune

Made = tuple[Model, TrainingRecord]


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


def bring_models(
    study: Study, dataset: Dataset, folder: Path, progress: Progress
) -> dict[str, Made]:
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


def load_or_make(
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
