"""The study that tests models from elsewhere and trains nothing. All three fronts build it here."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from robustlab.corruptions import CLEAN, Condition
from robustlab.data import DataRequest, Dataset, Split
from robustlab.data.in_memory import NAME as IN_MEMORY
from robustlab.models.examples import Examples
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.recipe import FileRecipe, ObjectRecipe
from robustlab.models.recipe import Recipe
from robustlab.study.definition import Study
from robustlab.study.recipes import named_apart


def file_recipe(path: str | Path, options: ModelOptions) -> FileRecipe:
    path = Path(path).expanduser().absolute()
    file = {**_with_class_names(options).model_dump(), "path": str(path)}
    return FileRecipe.checked({"name": path.stem[:200], "file": file})


def object_recipe(model: Any, name: str, options: ModelOptions, dataset: Dataset) -> ObjectRecipe:
    """For a function, a Keras model or a scikit-learn estimator."""
    from robustlab.models.files.objects import wrapped

    recipe = ObjectRecipe(name=name[:200], function=name, options=_with_class_names(options))
    if dataset.source_names == (IN_MEMORY,) and dataset.spec.sizes:
        # A program's own function expects arrays at the size that the program holds them in.
        recipe = recipe.model_copy(update={"side": min(dataset.spec.sizes[0])})
    first = Examples.of(dataset, Split.TEST).photos(slice(1), recipe.photo_side())[0]
    probe = first[None].repeat(2, axis=0)
    return recipe.holding(*wrapped(model, name, recipe.options, dataset.classes, probe))


def study_of(
    models: Sequence[Recipe],
    request: DataRequest,
    tests: Iterable[Condition | str] = (),
    benchmark: str | None = None,
) -> Study:
    """The first model is the baseline. With no `tests`, the models get the whole profile."""
    models = named_apart(models)
    names = ", ".join(recipe.name for recipe in models)
    return Study.checked(
        {
            "name": "test",
            "about": {"title": names if len(models) < 3 else f"{len(models)} models"},
            "data": request,
            "models": models,
            "baseline": models[0].name,
            "tests": [CLEAN, *(list(tests) or ["profile"] * (not benchmark))],
            "benchmark": benchmark and str(Path(benchmark).expanduser().absolute()),
        }
    )


def _with_class_names(options: ModelOptions) -> ModelOptions:
    """The run then keeps the names themselves, whatever becomes of their file."""
    from robustlab.models.files.metadata import read_class_names

    if not isinstance(options.classes, str):
        return options
    return options.model_copy(update={"classes": read_class_names(options.classes)})
