"""From options to a study and its data, for the commands that train."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from robustlab.cli import options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from robustlab.corruptions import Condition
    from robustlab.data import DataRequest, Dataset
    from robustlab.models.files.options import ModelOptions
    from robustlab.models.recipe import Recipe
    from robustlab.study import Study

ForEachModel = dict[str, list[str] | None]
"""The options that say how models from elsewhere are read, by their keys."""

StudyName = Annotated[
    str,
    typer.Argument(
        metavar="[STUDY]",
        help="A TOML file or a preset: four-models, noise-and-rotation, turned-photos, "
        "pca-rescue, digit-strings.",
    ),
]
Data = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="A path or a dataset's name. Repeat it to combine several."),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where to save, or resume. [default: your data folder]"),
]
Models = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B",
        help="Recipes (clean, mixed, rotated, rotated-mixed, pca-denoised, broad, ...), "
        "or model files.",
    ),
]
Tests = Annotated[
    list[str] | None,
    typer.Option(
        "--test",
        metavar="CONDITION",
        help="Such as rotate=any+gaussian-noise=100 or fog@3; or a set: default, profile, "
        "camera, camera-check, noise-by-angle. Repeat it for more.",
    ),
]
Benchmark = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Test on the arrays of CIFAR-10-C, MNIST-C or their like."),
]
Network = Annotated[
    Literal["auto", "compact", "deep", "original", "equivariant", "pretrained", "fine-tuned"]
    | None,
    typer.Option(help="The network that all models share. [default: auto, by a trial]"),
]
Scaling = Annotated[
    list[str] | None,
    typer.Option(
        metavar="S",
        help="A model's input: 0..1, 0..255, -1..1, imagenet, caffe, or means/deviations such as "
        "0.1307/0.3081. Give this and the next four once for all models, or once for each.",
    ),
]
Channels = Annotated[list[str] | None, typer.Option(metavar="rgb|bgr", help="Its channel order.")]
Resize = Annotated[
    list[str] | None, typer.Option(metavar="stretch|crop", help="How photos reach its size.")
]
Interpolation = Annotated[
    list[str] | None,
    typer.Option(metavar="HOW", help="area, bilinear, bicubic, lanczos or nearest."),
]
Classes = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="Its class names in order, one a line.")
]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same numbers.")]


def choose_study(
    name: str, models: list[str] | None, given: ForEachModel | None = None, **changes: object
) -> Study:
    """A preset or study file, overridden by options."""
    from robustlab.study import load_study
    from robustlab.study.advice import working_request
    from robustlab.study.study_file import anchored, choose_recipes

    study = load_study(name)
    if models:
        changes["models"] = choose_recipes(study, model_names(models, study))
    changes["on_photos"] = {field: () for field in ("models", "tests") if field in changes}
    study = study.changed(**changes)
    if given and any(given.values()):
        study = study.changed(models=with_options(study.models, given))
    study = anchored(study, Path.cwd())
    return study.changed(data=working_request(study))


def for_each_model(*values: list[str] | None) -> ForEachModel:
    keys = ("scaling", "channels", "resize", "interpolation", "classes")
    return dict(zip(keys, values, strict=True))


def model_options(count: int, given: ForEachModel, size: str | None = None) -> list[ModelOptions]:
    """For each of `count` models from elsewhere. "auto" leaves a setting open for one of them."""
    from robustlab.models.files.options import ModelOptions

    tables = [options.data_changes(None, size, None) for _ in range(count)]
    for name, values in options.given(**given).items():
        if len(values) not in (1, count):
            raise RobustLabError(f"Give --{name} once, or once for each of {count} model files.")
        for table, value in zip(tables, cycle(values)):
            table[name] = None if value == "auto" else value if name == "classes" else value.lower()
    return list(map(ModelOptions.checked, tables))


def with_options(recipes: Sequence[Recipe], given: ForEachModel) -> list[Recipe]:
    """The model files among `recipes` take what `model_options` makes of the options."""
    from robustlab.models.files.recipe import FileRecipe

    files = [recipe for recipe in recipes if isinstance(recipe, FileRecipe)]
    if (named := options.given(**given)) and not files:
        raise RobustLabError(f"--{next(iter(named))} is for a model file, and there is none.")
    changed = {}
    for recipe, own in zip(files, model_options(len(files), given), strict=True):
        file = recipe.file.model_copy(update=own.model_dump(exclude_none=True))
        changed[recipe.name] = recipe.model_copy(update={"file": file})
    return [changed.get(recipe.name, recipe) for recipe in recipes]


@contextmanager
def run_folder(out: Path | None, study: Study, dataset: Dataset) -> Iterator[Path]:
    """`out`, an unfinished run of this study, or a new folder, which goes again if left empty."""
    from robustlab.study import new_run_folder, unfinished_folder

    if out is None and (out := unfinished_folder(study, dataset)):
        say(f"Resuming the unfinished run in {out}")
    folder = out or new_run_folder(study.name)
    try:
        yield folder
    finally:
        with suppress(OSError):
            if out is None:
                folder.rmdir()


def open_data(request: DataRequest, out: Path | None = None) -> Dataset:
    """If `out` holds earlier work, the data is split and sized as it was for that."""
    from robustlab.data import open_dataset, summarise
    from robustlab.study import open_search, read_manifest
    from robustlab.study.search import SEARCH_FILE

    with suppress(RobustLabError):
        if out:
            earlier = open_search(out) if (out / SEARCH_FILE).exists() else read_manifest(out)
            request = request.like(earlier.study.data)
    with terminal_progress() as progress:
        dataset = open_dataset(request, progress)
    say("\n".join(summarise(dataset).sentences))
    return dataset


def model_names(models: list[str] | None, study: Study) -> list[str]:
    """Names apart by commas, except a comma within a file's name or one of the study's own."""
    own = {_tight(recipe.name.casefold()): recipe.name for recipe in study.models}
    names = []
    for text in models or []:
        rest = [text] if Path(text).is_file() else _tight(text).split(",")
        while rest:
            starts = (",".join(rest[:count]).casefold() for count in range(len(rest), 1, -1))
            longest = next((start for start in starts if start in own), None)
            names.append(own[longest] if longest else rest[0])
            del rest[: longest.count(",") + 1 if longest else 1]
    return list(filter(None, names))


def _tight(text: str) -> str:
    return ",".join(part.strip() for part in text.split(","))


def conditions(tests: list[str] | None, known: Sequence[Condition] = ()) -> list[str]:
    """Checked here, so that a message speaks of the condition rather than of a study's key."""
    from robustlab.corruptions import Condition
    from robustlab.study import SUITES

    return [
        text if text.lower() in SUITES else Condition.parse(text, known).spelling
        for text in tests or []
    ]
