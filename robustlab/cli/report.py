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
    from robustlab.data import Dataset
    from robustlab.models.model import Model
    from robustlab.report import Section
    from robustlab.report.charts import ImageGrid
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
Code = Annotated[
    str | None,
    typer.Option(metavar="SCRIPT.py:FUNCTION", help="For a model that was tested as a function."),
]


def report(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="FILE.html|FILE.pdf", help="Where to save it.")],
    subset: Subset = "all",
    sections: Sections = None,
    data: options.MovedData = None,
    images: WithImages = True,
    heat_maps: Annotated[
        bool, typer.Option("--heat-maps", help="Run the models, to draw heat maps of mistakes.")
    ] = False,
    code: Code = None,
    force: options.Force = False,
) -> None:
    """Write findings, figures, tables, methods and the study into one file."""
    from robustlab.report import save_report

    options.refuse_overwrite(out, force)
    with terminal_progress() as progress:
        results, chosen = open_sections(
            runs, subset, sections, data, images, progress, heat_maps, code
        )
        save_report(results, chosen, out, progress)
    typer.echo(f"Saved {out}")


def open_sections(
    folders: list[Path],
    subset: str,
    keys: list[str] | None,
    data: list[str] | None,
    with_images: bool,
    progress: Progress,
    heat_maps: bool = False,
    code: str | None = None,
) -> tuple[Results, list[Section]]:
    from robustlab.analysis import Results
    from robustlab.analysis.groups.traits import traits_of
    from robustlab.report import report_sections
    from robustlab.study import open_run

    results = Results([open_run(folder) for folder in folders], subset)
    if not results.models:
        raise RobustLabError(" ".join(["There is no finished model to report on.", *results.notes]))
    for note in results.notes:
        say(note)
    try:
        dataset = data_of(results.run, data, progress) if with_images else None
    except RobustLabError as error:
        if data or heat_maps:
            raise
        say(f"{error} The grids of images are left out; to include them, give --data.")
        dataset = None
    if dataset is None:
        made = report_sections(results)
    else:
        grids = _heat_maps(results, dataset, code, progress) if heat_maps else ()
        traits = traits_of(results.run, dataset, progress)
        made = report_sections(results, results.run.test_photos(dataset), traits, grids)
    sections = {section.key: section for section in made}
    for key in keys or ():
        if key not in sections:
            raise RobustLabError(
                f"There is no section '{key}'. Choose from: {', '.join(sections)}."
            )
    return results, [section for key, section in sections.items() if not keys or key in keys]


def data_of(run: Run, paths: list[str] | None, progress: Progress) -> Dataset:
    """It starts no download that the user has not named."""
    from robustlab.data import needs_download, open_dataset
    from robustlab.study.benchmark import stored_sets

    request = run.study.changed(data=options.data_changes(paths, None, None)).data
    if not paths and needs_download(request):
        raise RobustLabError("The data has not been downloaded.")
    if run.study.benchmark:
        stored_sets(run.study.benchmark)
    dataset = open_dataset(request, progress)
    run.locate_test(dataset)
    return dataset


def from_code(run: Run, name: str, code: str, dataset: Dataset, progress: Progress) -> Model:
    from robustlab.models.files.functions import load_function
    from robustlab.study.reopening import model_from_code

    return model_from_code(run, name, load_function(code), dataset, progress)


def _heat_maps(
    results: Results, dataset: Dataset, code: str | None, progress: Progress
) -> tuple[ImageGrid, ...]:
    from robustlab.report.explaining.heat_maps import report_grids, stored_model

    def opened(name: str) -> Model | None:
        if code and Path(code).name == name:
            return from_code(results.run, name, code, dataset, progress)
        if not (model := stored_model(results, progress, name)):
            say(f"The run does not hold '{name}'. For its heat maps, give it with --code.")
        return model

    return report_grids(results, results.run.test_photos(dataset), opened, progress)
