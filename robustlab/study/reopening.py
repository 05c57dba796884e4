"""Opening a model that is code, which a run knows only by name, when the user gives it again."""

from typing import Any

from robustlab.data import Dataset
from robustlab.errors import RobustLabError
from robustlab.models.files.functions import OTHER_LABEL
from robustlab.models.files.recipe import ObjectRecipe
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.making import make_model
from robustlab.study.runs.run import Run
from robustlab.study.testing import recipes_for


def model_from_code(run: Run, name: str, code: Any, dataset: Dataset, progress: Progress) -> Model:
    """Read as the run read it: with the same options, on the same data."""
    recipe = run.study.recipe(name)
    if not isinstance(recipe, ObjectRecipe):
        raise RobustLabError(f"The run holds '{recipe.name}' itself, so it needs no code.")
    options = recipe.options
    if OTHER_LABEL in (options.classes or ()):
        # The function's own labels gave that list, and will give it again.
        options = options.model_copy(update={"classes": None})
    (held,) = recipes_for([(code, recipe.name)], [options], dataset)
    return make_model(held, run.study, dataset, run.study.seed, progress)[0]
