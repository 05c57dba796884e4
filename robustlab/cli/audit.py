"""`robustlab audit`: twins, suspect labels and odd images, as CSV files."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from robustlab.cli import options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import RobustLabError

_CHECKS = ("duplicates", "labels", "oddities")


def audit(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="A folder, file or dataset name. Several are combined."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the CSV files go.")],
    only: Annotated[
        Literal["duplicates", "labels", "oddities"] | None,
        typer.Option(help="One check. [default: all]"),
    ] = None,
    draws_map: Annotated[
        bool, typer.Option("--map", help="Also lay the images out, as map.png and map.csv.")
    ] = False,
    may_download: Annotated[
        bool,
        typer.Option(
            "--download/--no-download", help="Whether a pretrained network may be fetched."
        ),
    ] = True,
    groups: options.Groups = None,
    force: options.Force = False,
) -> None:
    """Find near-copies, suspect labels, odd images and shortcuts in a dataset."""
    from robustlab.analysis import audit as checks
    from robustlab.data import open_dataset

    chosen = [only] if only else _CHECKS
    if out.is_file():
        raise RobustLabError(f"{out} is a file, not a folder.")
    request = options.data_request(paths, None, None, groups=groups)
    checks.refuse_place_in_data(out, request)
    for name in [f"{check}.csv" for check in chosen] + ["map.csv", "map.png"] * draws_map:
        options.refuse_overwrite(out / name, force)

    def report(found: checks.Duplicates | checks.Suspects | checks.Oddities) -> None:
        found.save(out / found.file_name)
        sentences.extend(found.sentences)

    sentences: list[str] = []
    with terminal_progress() as progress:
        dataset = open_dataset(request, progress)
        if "duplicates" in chosen:
            report(checks.audit_duplicates(dataset, progress))
        if only != "duplicates" or draws_map:
            backbone = checks.fetch_backbone(dataset, progress, may_download=may_download)
            description = checks.describe(dataset, backbone, progress)
        if "labels" in chosen:
            report(checks.audit_labels(description))
        if "oddities" in chosen:
            report(checks.audit_oddities(dataset, progress).with_outliers(description))
        if draws_map:
            from robustlab.report.map_figure import by_class, save_map

            points = checks.lay_out(description, progress).points
            for name in ("map.csv", "map.png"):
                save_map(out / name, dataset, points, by_class(dataset))
    print(*sentences, sep="\n")
    say(f"Saved in {out}")
