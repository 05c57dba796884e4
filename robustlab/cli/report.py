"""`robustlab report`, and the options that `figures` shares with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robustlab.cli import options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

if TYPE_CHECKING:
    from robustlab.analysis import Results
    from robustlab.images import Photos
    from robustlab.report import Section
    from robustlab.study import Run

Runs = Annotated[
    list[Path],
    typer.Argument(metavar="RUN...", help="A run's folder, or several on the same test images."),
]
Subset = Annotated[str, typer.Option(metavar="NAME", help="One source of combined data.")]
WithImages = Annotated[
    bool, typer.Option("--images/--no-images", help="Whether to show any of the test images.")
]
Sections = Annotated[
    list[str] | None,
    typer.Option("--section", metavar="NAME", help="Only this section. Repeat it for more."),
]


def report(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="FILE.html|FILE.pdf", help="Where to save it.")],
    subset: Subset = "all",
    sections: Sections = None,
    data: options.MovedData = None,
    images: WithImages = True,
    force: options.Force = False,
) -> None:
    """Write findings, figures, tables, methods and the study into one file."""
    from robustlab.report import save_report

    options.refuse_overwrite(out, force)
    with terminal_progress() as progress:
        results, chosen = open_sections(runs, subset, sections, data, images, progress)
        save_report(results, chosen, out, progress)
    typer.echo(f"Saved {out}")


def open_sections(
    folders: list[Path],
    subset: str,
    keys: list[str] | None,
    data: list[str] | None,
    with_images: bool,
    progress: Progress,
) -> "tuple[Results, list[Section]]":
    from robustlab.analysis import Results
    from robustlab.report import report_sections
    from robustlab.study import open_run

    results = Results([open_run(folder) for folder in folders], subset)
    if not results.models:
        raise RobustLabError(" ".join(["There is no finished model to report on.", *results.notes]))
    for note in results.notes:
        say(note)
    images = _test_images(results.run, data, progress) if with_images else None
    sections = {section.key: section for section in report_sections(results, images)}
    for key in keys or ():
        if key not in sections:
            raise RobustLabError(
                f"There is no section '{key}'. Choose from: {', '.join(sections)}."
            )
    return results, [section for key, section in sections.items() if not keys or key in keys]


def _test_images(run: "Run", paths: list[str] | None, progress: Progress) -> "Photos | None":
    """A report starts no download, and does without images that the user has not pointed to."""
    from robustlab.data import needs_download, open_dataset
    from robustlab.study.benchmark import stored_sets

    request = run.study.changed(data=options.data_changes(paths, None, None)).data
    try:
        if not paths and needs_download(request):
            raise RobustLabError("The data has not been downloaded.")
        if run.study.benchmark:
            stored_sets(run.study.benchmark)
        dataset = open_dataset(request, progress)
        return run.test_photos(dataset)
    except RobustLabError as error:
        if paths:
            raise
        say(f"{error} The grids of images are left out; to include them, give --data.")
        return None
