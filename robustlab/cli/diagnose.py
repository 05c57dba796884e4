"""`robustlab diagnose`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import RobustLabError


def diagnose(
    data: Annotated[str, typer.Argument(help="The dataset that models are trained on.")],
    field: Annotated[Path, typer.Argument(help="Photos from the field. They need no labels.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the diagnosis as JSON.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Save real and simulated photos side by side."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Say what is different about photos from the field, as a condition."""
    from robustlab.analysis.diagnosis import diagnose_folder
    from robustlab.data import open_dataset
    from robustlab.data.readers.listing import existing_path
    from robustlab.report.charts.diagnosis import diagnosis_grid
    from robustlab.report.render.export import FIGURE_FORMATS, save_chart

    existing_path(field)
    if out:
        options.refuse_overwrite(out, force)
        if out.suffix.lower().removeprefix(".") not in FIGURE_FORMATS:
            raise RobustLabError("The name of the figure must end in .png, .svg or .pdf.")
    with terminal_progress() as progress:
        dataset = open_dataset(options.data_request([data], None, None), progress)
        found, used = diagnose_folder(dataset, field, progress)
    if as_json:
        typer.echo(json.dumps(found.as_json() | {"field_images": used}, indent=2))
    else:
        typer.echo(f"{found.sentence}\n{found.basis}")
        if found.condition.steps:
            typer.echo(f"As a condition: {found.condition}")
    if out:
        save_chart(diagnosis_grid(found), out)
        say(f"Saved the figure in {out}")
