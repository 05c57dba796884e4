"""`robustlab figures`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from robustlab.cli import options
from robustlab.cli.report import Runs, Sections, Subset, WithImages, open_sections
from robustlab.cli.terminal import terminal_progress


def figures(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save them in.")],
    file_format: Annotated[
        Literal["png", "svg", "pdf", "csv", "md", "tex"],
        typer.Option("--format", help="csv gives each chart's data; md and tex, the tables alone."),
    ] = "png",
    width: Annotated[float, typer.Option(help="In inches.")] = 6.5,
    height: Annotated[
        float | None, typer.Option(help="In inches. [default: what each chart needs]")
    ] = None,
    dpi: Annotated[int, typer.Option(help="Pixels per inch.")] = 200,
    subset: Subset = "all",
    sections: Sections = None,
    data: options.MovedData = None,
    images: WithImages = True,
    force: options.Force = False,
) -> None:
    """Write each figure and table of the report to a file of its own."""
    from robustlab.analysis.wording import counted
    from robustlab.report import chart_files, save_charts

    with terminal_progress() as progress:
        _, chosen = open_sections(runs, subset, sections, data, images, progress)
        files = chart_files(chosen, out, file_format)
        for path in files:
            options.refuse_overwrite(path, force)
        save_charts(files, progress, (width, height), dpi)
    typer.echo(f"Saved {counted(len(files), 'file')} in {out}")
