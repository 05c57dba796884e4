"""`robustlab export`."""

from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.terminal import terminal_progress


def export(
    run: options.RunFolder,
    model: options.ModelName,
    out: Annotated[Path, typer.Option(metavar="FILE.keras", help="The file to write.")],
    seed: options.ModelSeed = None,
    force: options.Force = False,
) -> None:
    """Save one of a run's networks as a .keras file that loads without RobustLab."""
    from robustlab.models.export.keras_file import check_export, export_model
    from robustlab.study import open_model, open_run

    opened = open_run(run)
    check_export(opened.model(model, seed).recipe, out)
    options.refuse_overwrite(out, force)
    with terminal_progress() as progress:
        trained = open_model(opened, model, seed, progress)
        progress.update(f"Exporting {model}")
        script = export_model(trained, out)
    typer.echo(f"Saved {out}\nIts class names and an example of its use are in {script}")
