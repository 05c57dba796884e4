"""`robustlab calibration`."""

import json
import shutil
import textwrap
from typing import Annotated

import typer

from robustlab.cli import options, unsure


def calibration(
    run: options.RunFolder,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: the recommended model]")
    ] = None,
    accuracy: unsure.Accuracy = None,
    subset: Annotated[
        str, typer.Option(metavar="NAME", help="One source of combined data.")
    ] = "all",
    seed: options.ModelSeed = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Show how far a model's confidence can be believed, and when it should say "unsure"."""
    from robustlab.analysis import Results, verdict
    from robustlab.analysis.calibration import why_no_confidence
    from robustlab.analysis.thresholds import figures, of_one_model, threshold_or_reason
    from robustlab.errors import RobustLabError
    from robustlab.report.charts.calibration import calibration_table
    from robustlab.report.render.text_tables import plain_text
    from robustlab.study import open_run

    opened = open_run(run)
    name = model or verdict(Results(opened)).recommended or opened.study.baseline_name
    results = of_one_model(opened, name, seed).within(subset)
    (name,) = results.models
    if reason := why_no_confidence(results, name):
        raise RobustLabError(reason)
    target = None if accuracy is None else unsure.fraction(accuracy)
    threshold, sentence = threshold_or_reason(results, name, target)
    if as_json:
        typer.echo(json.dumps({**figures(results, name, threshold), "text": sentence}, indent=2))
        return
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    table = plain_text(calibration_table(results, name, threshold), width)
    typer.echo(f"{table}\n\n{textwrap.fill(sentence, width)}")
