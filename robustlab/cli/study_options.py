"""From options to a study and its data, for the commands that train."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from robustlab.cli.terminal import say, terminal_progress

if TYPE_CHECKING:
    from robustlab.data import DataRequest, Dataset
    from robustlab.study import Study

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
        "or .keras and .onnx files.",
    ),
]
Tests = Annotated[
    list[str] | None,
    typer.Option(
        "--test",
        metavar="CONDITION",
        help="Such as rotate=any+gaussian-noise=100 or fog@3; or a set: default, profile, "
        "noise-by-angle. Repeat it for more.",
    ),
]
Network = Annotated[
    Literal["compact", "deep", "original", "equivariant", "pretrained"] | None,
    typer.Option(help="The network that all models share. [default: compact]"),
]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same numbers.")]


def choose_study(name: str, models: list[str] | None, **changes: object) -> "Study":
    """A preset or study file, overridden by options."""
    from robustlab.study import load_study
    from robustlab.study.advice import working_request
    from robustlab.study.study_file import anchored, choose_recipes

    study = load_study(name)
    if models:
        changes["models"] = choose_recipes(study, model_names(models, study))
    study = anchored(study.changed(**changes), Path.cwd())
    return study.changed(data=working_request(study))


def open_data(request: "DataRequest") -> "Dataset":
    from robustlab.data import open_dataset, summarise

    with terminal_progress() as progress:
        dataset = open_dataset(request, progress)
    say("\n".join(summarise(dataset).sentences))
    return dataset


def model_names(models: list[str] | None, study: "Study") -> list[str]:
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


def conditions(tests: list[str] | None) -> list[str]:
    """Checked here, so that a message speaks of the condition rather than of a study's key."""
    from robustlab.corruptions import Condition
    from robustlab.study import SUITES

    return [text if text.lower() in SUITES else str(Condition.parse(text)) for text in tests or []]
