"""`robustlab explain`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.report import Code, data_of, from_code
from robustlab.cli.terminal import terminal_progress
from robustlab.errors import RobustLabError


def explain(
    run: options.RunFolder,
    image: Annotated[
        Path | None, typer.Argument(help="Any image. Without one, it lists groups of mistakes.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of the run's. [default: the baseline]")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Where to save it; also .svg or .pdf.")
    ] = None,
    test: Annotated[
        str, typer.Option(metavar="CONDITION", help="Such as fog@3 or attack=8.")
    ] = "clean",
    label: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The image's true class. [default: its folder's name]"),
    ] = None,
    code: Code = None,
    data: options.MovedData = None,
    force: options.Force = False,
) -> None:
    """Draw heat maps over an image, or find what a model's mistakes have in common."""
    from robustlab.analysis import Results
    from robustlab.analysis.groups.traits import traits_of
    from robustlab.corruptions import Condition
    from robustlab.data import read_unlabelled
    from robustlab.data.readers.listing import existing_path
    from robustlab.report.charts import Chart
    from robustlab.report.explaining.heat_maps import new_image_grid
    from robustlab.report.explaining.tables import group_table
    from robustlab.report.render.export import save_chart
    from robustlab.report.render.text_tables import plain_text
    from robustlab.study import open_model, open_run

    opened = open_run(run)
    name = opened.model(model or opened.study.baseline_name).name
    condition = Condition.parse(test, opened.study.tests)
    if image and not out:
        raise RobustLabError("Say where to save the heat maps, as in --out why.png.")
    if out:
        options.refuse_overwrite(out, force)
    chart: Chart
    with terminal_progress() as progress:
        if image:
            existing_path(image)
            if code:
                ready = from_code(opened, name, code, data_of(opened, data, progress), progress)
            elif opened.study.recipe(name).is_stored:
                ready = open_model(opened, name, None, progress)
            else:
                raise RobustLabError(f"The run does not hold '{name}'. Give it with --code.")
            side = ready.clean_side(opened.manifest.revisions.photo_side)
            _, photos, _ = read_unlabelled(image, opened.dataset.spec, progress, side)
            if len(photos) > 1:
                raise RobustLabError(f"{image} holds {len(photos):,} images. Give a single one.")
            folder = image.absolute().parent.name
            label = label or (folder if folder in opened.dataset.classes else None)
            chart = new_image_grid(opened, ready, photos[0], condition, label, progress)
            said = (" ".join(caption.text for caption in tile.captions) for tile in chart.tiles)
            text = "\n".join(list(said)[::3])
        else:
            results = Results(opened)
            results.predictions(name, condition)
            traits = traits_of(opened, data_of(opened, data, progress), progress)
            chart = group_table(results, traits, name, condition)
            width = min(shutil.get_terminal_size((120, 24)).columns, 120)
            text = plain_text(chart, width) if chart.rows else chart.note
    typer.echo(text)
    if out:
        save_chart(chart, out)
        typer.echo(f"Saved {out}")
