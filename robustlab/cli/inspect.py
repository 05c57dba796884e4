"""`robustlab inspect`: what was understood of some data, before anything trains."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robustlab.cli.options import (
    Colour,
    Decisions,
    Force,
    Groups,
    Kind,
    Size,
    data_request,
    refuse_overwrite,
)
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from robustlab.data import DataRequest, NoClasses, Skipped, Summary

_MOST_SKIPPED_SHOWN = 200


def inspect(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="A folder, file or dataset name. Several are combined."
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npz", help="Save every image as the models see it."),
    ] = None,
    size: Size = None,
    colour: Colour = None,
    kind: Kind = None,
    groups: Groups = None,
    decisions: Decisions = None,
    force: Force = False,
) -> None:
    """Show the classes, splits and skipped files of a dataset."""
    from robustlab.data import NoClasses, open_dataset, save_npz, summarise

    if save is not None:
        if save.suffix.lower() != ".npz":
            raise RobustLabError(f"--save needs a name that ends in .npz, not {save.name}.")
        refuse_overwrite(save, force)
    request = data_request(paths, size, colour, kind=kind, groups=groups, decisions=decisions)
    try:
        with terminal_progress() as progress:
            dataset = open_dataset(request, progress)
            if save is not None:
                save_npz(dataset, save, progress)
    except NoClasses as found:
        if as_json or save or len(paths) > 1:
            raise
        _show_unlabelled(found, request)
        return
    summary = summarise(dataset)
    if as_json:
        print(json.dumps(summary.as_json(), indent=2))
    else:
        _show(summary)
    if save is not None:
        say(f"Saved {save}")


def _show(summary: Summary) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE, show_footer=True)
    table.add_column("class", "total", overflow="fold")
    for split, total in summary.split_totals.items():
        table.add_column(str(split), f"{total:,}", justify="right")
    for name, *counts in zip(summary.classes, *summary.counts.values(), strict=True):
        table.add_row(name, *(f"{count:,}" for count in counts))
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(summary.name, style="bold")
    print(*summary.sentences, sep="\n")
    _list_skipped(summary.skipped, ", which --json lists")
    console.print(table)


def _show_unlabelled(found: NoClasses, request: DataRequest) -> None:
    from robustlab.data import describe_unlabelled

    with terminal_progress() as progress:
        sentence, skipped = describe_unlabelled(found.files, request, progress)
    print(sentence)
    if skipped:
        print(f"Skipped: {len(skipped):,}")
    _list_skipped(skipped)
    print(f"{found}\nTo have a trained model label them, use 'robustlab predict'.")


def _list_skipped(skipped: tuple[Skipped, ...], hint: str = "") -> None:
    for file in skipped[:_MOST_SKIPPED_SHOWN]:
        print(f"  {file.path}: {file.reason}")
    if len(skipped) > _MOST_SKIPPED_SHOWN:
        print(f"  and {len(skipped) - _MOST_SKIPPED_SHOWN:,} more{hint}")
