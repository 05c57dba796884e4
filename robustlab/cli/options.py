"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, get_annotations, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from robustlab.data import DataRequest

Size = Annotated[
    str | None,
    typer.Option(
        "--size", metavar="N|WxH", help="The working size in pixels. [default: from the images]"
    ),
]
Colour = Annotated[
    str | None,
    typer.Option(
        "--colour",
        "--color",
        metavar="auto|grey|colour",
        help="Work in grey or in colour. [default: auto]",
    ),
]
Kind = Annotated[
    str | None,
    typer.Option(
        metavar="auto|photo|drawing",
        help="Drawings, such as digits, are marks on a plain ground. [default: auto]",
    ),
]
Groups = Annotated[
    str | None,
    typer.Option(
        metavar="auto|none|PATTERN",
        help="What a drawn split keeps together: near-copies and a table's group column, or also "
        "the files in whose paths this regular expression captures the same. [default: auto]",
    ),
]
Decisions = Annotated[
    str | None,
    typer.Option(metavar="FILE.csv", help="A review's labels to change and images to leave out."),
]
Cpu = Annotated[bool, typer.Option("--cpu", help="Compute on the CPU, even if there is a GPU.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
MovedData = Annotated[
    list[str] | None, typer.Option(metavar="PATH", help="Where the data is, if it has moved.")
]
ModelName = Annotated[str, typer.Option("--model", metavar="NAME", help="One of the run's models.")]
ModelSeed = Annotated[
    int | None, typer.Option("--seed", help="Which repeat of the model. [default: the first]")
]


def with_cpu_option(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*, cpu: bool, **others: Any) -> None:
        heed_cpu(cpu)
        command(**others)

    own = signature(command)
    added = Parameter("cpu", Parameter.KEYWORD_ONLY, default=False, annotation=Cpu)
    vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), added])
    run.__annotations__ = {**get_annotations(command), "cpu": Cpu}
    return run


def heed_cpu(is_given: bool) -> None:
    if is_given:
        from robustlab.models.device import use_cpu

        use_cpu()


def given(**options: Any) -> dict[str, Any]:
    """Only the options that the user set."""
    return {name: value for name, value in options.items() if value is not None}


def data_changes(
    paths: list[str] | None, size: str | None, colour: str | None, **others: str | None
) -> dict[str, Any]:
    """The keys of a study's data table that these options set."""
    from robustlab.data.named import as_typed

    paths = [as_typed(path) for path in paths or []]
    if size is None:
        return given(paths=paths or None, colour=colour, **others)
    sides = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x×]\s*(\d{1,9})\s*)?", size, re.IGNORECASE)
    if not sides:
        raise RobustLabError(f"--size is a number or WIDTHxHEIGHT, such as 64x48, not '{size}'.")
    width, height = map(int, sides.groups(sides[1]))
    return given(paths=paths or None, colour=colour, size=(height, width), **others)


def data_request(
    paths: list[str], size: str | None, colour: str | None, **others: str | None
) -> DataRequest:
    from robustlab.data import DataRequest

    return DataRequest.checked(data_changes(paths, size, colour, **others))


def refuse_overwrite(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise RobustLabError(f"{path} already exists. Choose another name, or add --force.")
