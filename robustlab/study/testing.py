"""The study that tests models from elsewhere and trains nothing. All three fronts build it here."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robustlab.corruptions import CLEAN, Condition
from robustlab.data import DataRequest, Dataset, Split
from robustlab.data.in_memory import NAME as IN_MEMORY
from robustlab.models.examples import Examples
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.recipe import FileRecipe, ObjectRecipe
from robustlab.models.recipe import Recipe
from robustlab.study.definition import Study
from robustlab.study.recipes import named_apart

if TYPE_CHECKING:
    from robustlab.models.files.objects import ModelObject

_PROBE_IMAGES = 48


def file_recipe(path: str | Path, options: ModelOptions) -> FileRecipe:
    path = Path(path).expanduser().absolute()
    file = {**_with_class_names(options).model_dump(), "path": str(path)}
    return FileRecipe.checked({"name": path.stem[:200], "file": file})


def recipes_for(
    models: Sequence[tuple[Any, str | None]], options: Sequence[ModelOptions], dataset: Dataset
) -> list[Recipe]:
    """Each model is a path or an object, with its name or None, and has its own options."""
    from robustlab.models.files.objects import library_model

    is_file = [isinstance(model, str | os.PathLike) for model, _ in models]
    names = [name or _own_name(model) for model, name in models]
    wrapped = [
        None if file else library_model(model, name)
        for (model, _), name, file in zip(models, names, is_file, strict=True)
    ]
    # A function prepares its own input, so what is said once for all is meant for the others.
    is_for_others = len(set(options)) == 1 and (any(is_file) or any(wrapped))
    recipes: list[Recipe] = []
    for at, ((model, name), given) in enumerate(zip(models, options, strict=True)):
        if is_file[at]:
            file = file_recipe(model, given)
            recipes.append(file.model_copy(update={"name": name or file.name}))
            continue
        if is_for_others and not wrapped[at]:
            given = ModelOptions(classes=given.classes, class_order=given.class_order)
        recipes.append(_object_recipe(model, wrapped[at], names[at], given, dataset))
    return recipes


def _own_name(model: Any) -> str:
    name = getattr(model, "__name__", None) or getattr(model, "name", None) or type(model).__name__
    return str(name).strip("<>")


def _object_recipe(
    model: Any, wrapped: ModelObject | None, name: str, options: ModelOptions, dataset: Dataset
) -> ObjectRecipe:
    from robustlab.models.files.functions import wrapped_function

    options = _with_class_names(options)
    if not wrapped and dataset.source_names == (IN_MEMORY,) and dataset.spec.sizes:
        # A program's own function expects arrays at the size that the program holds them in.
        options = options.model_copy(update={"photo_side": min(dataset.spec.sizes[0])})
    recipe = ObjectRecipe(name=name[:200], function=name, options=options)
    if wrapped:
        return recipe.holding(wrapped, options)
    test, rows = Examples.of(dataset, Split.TEST), slice(_PROBE_IMAGES)
    probe = test.photos(rows, recipe.photo_side())[:], test.labels[rows]
    return recipe.holding(*wrapped_function(model, name, options, dataset.classes, probe))


def study_of(
    models: Sequence[Recipe],
    request: DataRequest,
    tests: Iterable[Condition | str] | None = None,
    benchmark: str | None = None,
    *,
    full: bool = False,
) -> Study:
    """The first model is the baseline. With no `tests`, the models get the profile, sampled."""
    models, tests = named_apart(models), list(tests or ())
    profile = [] if tests or benchmark else ["profile"]
    names = ", ".join(recipe.name for recipe in models)
    return Study.checked(
        {
            "name": "test",
            "about": {"title": names if len(models) < 3 else f"{len(models)} models"},
            "data": request,
            "models": models,
            "baseline": models[0].name,
            "tests": [CLEAN, *tests, *profile],
            "sampled": [] if full else profile,
            "benchmark": benchmark and str(Path(benchmark).expanduser().absolute()),
        }
    )


def _with_class_names(options: ModelOptions) -> ModelOptions:
    """The run then keeps the names themselves, whatever becomes of their file."""
    from robustlab.models.files.metadata import read_class_names

    if not isinstance(options.classes, str):
        return options
    return options.model_copy(update={"classes": read_class_names(options.classes)})
