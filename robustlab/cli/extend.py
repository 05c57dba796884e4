"""`robustlab extend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robustlab.cli import options, study_options
from robustlab.cli.run import carry_out, show
from robustlab.cli.terminal import say
from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from robustlab.data import Dataset
    from robustlab.progress import Progress
    from robustlab.study import Run

Fields = Annotated[
    list[Path] | None,
    typer.Option(
        "--field",
        metavar="PATH",
        help="Photos from where the model is used, with or without labels. Repeat it for more.",
    ),
]


def extend(
    run: options.RunFolder,
    models: study_options.Models = None,
    tests: study_options.Tests = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Add a model trained on this condition."),
    ] = None,
    fields: Fields = None,
    full: Annotated[
        bool, typer.Option("--full", help="Score the images that sampled tests left out.")
    ] = False,
    data: options.MovedData = None,
    scaling: study_options.Scaling = None,
    channels: study_options.Channels = None,
    resize: study_options.Resize = None,
    interpolation: study_options.Interpolation = None,
    classes: study_options.Classes = None,
) -> None:
    """Add models, conditions or field sets to a run, or finish it. Nothing is trained twice."""
    from robustlab.corruptions import Condition
    from robustlab.fixing import field_tests, prepare_fields
    from robustlab.study import extend_run, read_manifest, recipe_against
    from robustlab.study.advice import backbone_download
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
    named: list[Condition | str] = [*study_options.conditions(tests, study.tests), *weak]
    named += study.sampled if full else ()
    wider = study.extended(added, named)
    opened, dataset = reopened(run, data)
    if added and (download := backbone_download(wider.changed(models=added))):
        say(download)

    def work(progress: Progress) -> Run:
        new = prepare_fields(fields or [], wider, dataset, opened, progress)
        tests = [*named, *field_tests(new)]
        return extend_run(opened, dataset, progress, models=added, tests=tests, fields=new)

    show(carry_out(work, dataset))


def reopened(run: Path, data: list[str] | None) -> tuple[Run, Dataset]:
    """The run with its data, which is now at `data` if that is given."""
    from robustlab.study import read_manifest, relocate_data, reopen_run
    from robustlab.study.study_file import anchored

    study = read_manifest(run).study.changed(data=options.data_changes(data, None, None))
    request = anchored(study, Path.cwd()).data
    try:
        dataset = study_options.open_data(request)
    except RobustLabError as error:
        hint = "" if data else " If the run's data has moved, give --data."
        raise RobustLabError(f"{error}{hint}") from error
    opened = reopen_run(run, dataset)
    return relocate_data(opened, request, dataset) if data else opened, dataset
