"""`robustlab export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robustlab.cli import options, unsure
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

if TYPE_CHECKING:
    from robustlab.data import Dataset
    from robustlab.study import Run


def export(
    run: options.RunFolder,
    model: options.ModelName,
    out: Annotated[
        Path, typer.Option(metavar="FILE.keras|FILE.onnx|FILE.tflite", help="The file to write.")
    ],
    int8: Annotated[
        bool, typer.Option("--int8", help="Quantise it, and report what that loses.")
    ] = False,
    accuracy: unsure.Accuracy = None,
    threshold: unsure.Threshold = None,
    seed: options.ModelSeed = None,
    data: options.MovedData = None,
    force: options.Force = False,
) -> None:
    """Save one of a run's networks as a checked file that runs without RobustLab."""
    from robustlab.report.charts.exports import export_summary, export_table
    from robustlab.report.render.text_tables import plain_text
    from robustlab.study import open_run
    from robustlab.study.exporting import check_export, export_from_run

    opened = open_run(run)
    trained = opened.model(model, seed)
    check_export(trained, out, int8=int8)
    options.refuse_overwrite(out, force)
    threshold = unsure.threshold_for(opened, model, seed, accuracy, threshold)
    with terminal_progress() as progress:
        dataset = _data(opened, data, progress)
        made = export_from_run(
            opened, trained, dataset, out, progress, threshold=threshold, int8=int8
        )
    if made.is_changed and (table := export_table(made)):
        typer.echo(plain_text(table, 120) + "\n")
    typer.echo(export_summary(made))


def _data(run: Run, paths: list[str] | None, progress: Progress) -> Dataset | None:
    """An export starts no download."""
    from robustlab.data import needs_download, open_dataset

    request = run.study.changed(data=options.data_changes(paths, None, None)).data
    try:
        if not paths and needs_download(request):
            raise RobustLabError("The data has not been downloaded.")
        dataset = open_dataset(request, progress)
        run.locate_test(dataset)
    except RobustLabError as error:
        if paths:
            raise
        say(f"{error} To use the run's images, give --data.")
        return None
    return dataset
