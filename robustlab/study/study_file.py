"""Studies as TOML files, the presets among them."""

import difflib
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import tomli_w

from robustlab.corruptions import CLEAN
from robustlab.data.named import absolute_path, as_typed, is_name
from robustlab.data.readers.listing import typed_path
from robustlab.errors import RobustLabError
from robustlab.files import write_text
from robustlab.folders import shipped_folder
from robustlab.models.pretrained.weights import is_hub_name
from robustlab.models.recipe import Recipe
from robustlab.study.definition import Study
from robustlab.study.recipes import built_in_named, built_in_recipes, find_recipe, named_apart
from robustlab.study.suites import profile_tests

DEFAULT_PRESET = "four-models"
_LARGEST_FILE_BYTES = 1_000_000


def presets() -> dict[str, Path]:
    """The shipped studies by name, the default first."""
    files = sorted((shipped_folder("resources") / "studies").glob("*.toml"))
    return {file.stem: file for file in sorted(files, key=lambda f: f.stem != DEFAULT_PRESET)}


def load_study(name_or_path: str | Path) -> Study:
    """Read a preset or a study file. A file's relative paths start from its own folder."""
    path = typed_path(name_or_path)
    if not path.is_file():
        path = presets().get(str(name_or_path).lower()) or _refuse_missing(Path(name_or_path))
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE_BYTES + 1)
        study = parse_study(content, name=path.stem)
    except (OSError, RobustLabError) as error:
        hint = "" if path.suffix.lower() == ".toml" else ". If it is data, use --data."
        raise RobustLabError(f"Cannot read the study {path}: {error}{hint}") from error
    paths = [as_typed(each, path.parent) for each in study.data.paths]
    return anchored(study.changed(data={"paths": paths}), path.parent)


def _refuse_missing(path: Path) -> Path:
    if path.is_dir():
        raise RobustLabError(f"{path} is a folder, not a study file. For images, use --data.")
    if is_name(str(path)):
        raise RobustLabError(f"{path} is a dataset, not a study. Use --data {path}.")
    close = difflib.get_close_matches(str(path), presets(), n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"The presets are: {', '.join(presets())}."
    raise RobustLabError(f"There is no study file or preset called '{path}'. {hint}")


def parse_study(content: bytes, name: str = "study") -> Study:
    if len(content) > _LARGEST_FILE_BYTES:
        raise RobustLabError("it is over 1 MB, which is too large for a study file")
    if not content.strip():
        raise RobustLabError("it is empty")
    try:
        return Study.checked({"name": name} | tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise RobustLabError("it is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        hint = ". Put Windows paths in 'single quotes'" if b"\\" in content else ""
        raise RobustLabError(f"it is not valid TOML: {error}{hint}") from error


def anchored(study: Study, folder: Path) -> Study:
    """`study` with its relative paths made absolute, starting from `folder`."""
    return _with_paths(study, lambda text: absolute_path(text, folder), folder)


def without_folders(study: Study) -> Study:
    """`study` with bare file names, for showing to people who should not see the paths."""
    return _with_paths(study, lambda text: Path(text).name, Path())


def _with_paths(study: Study, change: Callable[[str], str], folder: Path) -> Study:
    backbone = study.training.backbone
    return study.changed(
        data={
            "paths": [change(path) for path in study.data.paths],
            "decisions": study.data.decisions and change(study.data.decisions),
        },
        training={
            "backbone": backbone
            if not backbone or is_hub_name(backbone, folder)
            else change(backbone)
        },
        benchmark=study.benchmark and change(study.benchmark),
        models=[recipe.with_paths(change) for recipe in study.models],
    )


def study_toml(study: Study) -> str:
    """The study as a person would write it: defaults left out, built-in recipes by name."""
    table: dict[str, Any] = study.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    table["seed"] = study.seed
    table["tests"] = [test.spelling for test in study.tests]
    if set(study.sampled) == set(profile_tests()) - {CLEAN}:
        table["sampled"] = "profile"
    built_in = [entry.recipe for entry in built_in_recipes().values()]
    if all(recipe in built_in for recipe in study.models):
        table["models"] = [recipe.name for recipe in study.models]
    else:
        table["models"] = list(map(_recipe_table, study.models))
    return tomli_w.dumps({"name": study.name} | table)


def _recipe_table(recipe: Recipe) -> dict[str, Any]:
    """A table starts from the built-in recipe of its name, so it must spell out any difference."""
    is_altered = built_in_named(recipe.name) not in (None, recipe)
    return recipe.model_dump(mode="json", exclude_defaults=not is_altered, exclude_none=True)


def save_study(study: Study, path: Path) -> None:
    write_text(path, study_toml(study))


def choose_recipes(study: Study, names: Iterable[str]) -> list[Recipe]:
    """Each name's recipe: the study's own if it has one, else a built-in one or a file."""
    own = {recipe.name.casefold(): recipe for recipe in study.models}
    found = (own.get(name.casefold()) or find_recipe(name) for name in names)
    return named_apart(list(dict.fromkeys(found)))
