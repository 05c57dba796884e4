"""`robustlab fix`."""

from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.extend import reopened
from robustlab.cli.run import carry_out, show
from robustlab.cli.terminal import terminal_progress


def fix(
    run: options.RunFolder,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model to fix. [default: the recommended one]"),
    ] = None,
    field: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Photos from the field to fix it for; labels are optional."
        ),
    ] = None,
    data: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Training images, if the run has none; otherwise, where its data has moved.",
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Train against this instead of the diagnosis."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Train nothing, and hand over the recipe here. [default, for a model that "
            "RobustLab cannot train: NAME-fix]",
        ),
    ] = None,
) -> None:
    """Train a model against what the field, or its weak spots, call for, and test the result."""
    from robustlab import fixing
    from robustlab.corruptions import Condition
    from robustlab.data.named import absolute_path, as_typed
    from robustlab.files import file_name
    from robustlab.fixing.handover import refuse_used_folder
    from robustlab.report import write_results
    from robustlab.study import open_run

    opened = open_run(run)
    name, is_moved = fixing.model_to_fix(opened, model), fixing.has_training_images(opened)
    conditions = tuple(Condition.parse(text, opened.study.tests) for text in against or [])
    training = None if is_moved or not data else absolute_path(as_typed(data), Path.cwd())
    request = fixing.FixRequest(name, field, conditions, training)
    if not (out or fixing.can_train(opened, name)):
        out = Path(file_name(f"{name}-fix"))
    if out:
        refuse_used_folder(out, opened)
    opened, dataset = reopened(run, [data] if data and is_moved else None)
    if not out:
        show(
            carry_out(
                lambda progress: fixing.fix_model(opened, dataset, request, progress), dataset
            )
        )
        return
    with terminal_progress() as progress:
        opened, said = fixing.hand_over_fix(opened, dataset, request, out, progress)
    if field and not opened.is_example:
        write_results(opened)
    typer.echo(said)
