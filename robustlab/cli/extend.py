"""`robustlab extend`."""

from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options, study_options
from robustlab.cli.run import carry_out, show
from robustlab.errors import RobustLabError


def extend(
    run: options.RunFolder,
    models: study_options.Models = None,
    tests: study_options.Tests = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Add a model trained on this condition."),
    ] = None,
    data: options.MovedData = None,
    scaling: study_options.Scaling = None,
    channels: study_options.Channels = None,
    resize: study_options.Resize = None,
    interpolation: study_options.Interpolation = None,
    classes: study_options.Classes = None,
) -> None:
    """Add models or conditions to a run, or finish it. Nothing is trained twice."""
    from robustlab.corruptions import Condition
    from robustlab.study import extend_run, read_manifest, recipe_against, relocate_data, reopen_run
    from robustlab.study.recipes import named_apart
    from robustlab.study.study_file import anchored, choose_recipes

    study = read_manifest(run).study
    weak = [Condition.parse(text, study.tests) for text in against or []]
    chosen = choose_recipes(study, study_options.model_names(models, study))
    given = study_options.for_each_model(scaling, channels, resize, interpolation, classes)
    chosen = study_options.with_options(chosen, given)
    added = list(dict.fromkeys([*chosen, *map(recipe_against, weak)]))
    if added:
        added = list(anchored(study.changed(models=added), Path.cwd()).models)
        added = named_apart(added, beside=study.models)
    wider = study.extended(added, [*study_options.conditions(tests, study.tests), *weak])
    request = anchored(wider.changed(data=options.data_changes(data, None, None)), Path.cwd()).data
    try:
        dataset = study_options.open_data(request)
    except RobustLabError as error:
        hint = "" if data else " If the run's data has moved, give --data."
        raise RobustLabError(f"{error}{hint}") from error
    opened = reopen_run(run, dataset)
    if data:
        opened = relocate_data(opened, request, dataset)
    finished = carry_out(
        lambda progress: extend_run(opened, dataset, progress, models=added, tests=wider.tests),
        dataset,
    )
    show(finished)
