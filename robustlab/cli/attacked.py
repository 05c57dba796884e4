"""`robustlab attacked`."""

from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.terminal import terminal_progress


def attacked(
    run: options.RunFolder,
    condition: Annotated[str, typer.Argument(help="One of the run's attacks, such as attack=8.")],
    model: options.ModelName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    originals: Annotated[
        bool, typer.Option("--originals", help="Save the same images as they were before it.")
    ] = False,
    seed: options.ModelSeed = None,
    data: options.MovedData = None,
) -> None:
    """Save the images that an attack made for one model, as PNG files."""
    from robustlab.cli.report import data_of
    from robustlab.corruptions import Condition
    from robustlab.report.explaining.attacked import save_attacked
    from robustlab.study import open_run

    opened = open_run(run)
    trained, attack = opened.model(model, seed), Condition.parse(condition, opened.study.tests)
    with terminal_progress() as progress:
        dataset = data_of(opened, data, progress)
        count = save_attacked(opened, trained, attack, dataset, out, progress, originals=originals)
    typer.echo(f"Saved {count:,} images {'before' if originals else 'under'} {attack} in {out}")
