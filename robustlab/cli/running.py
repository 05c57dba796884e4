"""`robustlab run` and `robustlab extend`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from robustlab.cli import options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Event, Progress

if TYPE_CHECKING:
    from robustlab.data import DataRequest, Dataset
    from robustlab.study import Run, Study

StudyName = Annotated[
    str,
    typer.Argument(
        metavar="[STUDY]",
        help="A TOML file or a preset: four-models, noise-and-rotation, turned-photos, "
        "pca-rescue, digit-strings.",
    ),
]
Data = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="A path or a dataset's name. Repeat it to pool several."),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where to save, or resume. [default: your data folder]"),
]
Models = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B",
        help="Recipes (clean, mixed, rotated, rotated-mixed, pca-denoised, broad, ...), "
        "or .keras and .onnx files.",
    ),
]
Tests = Annotated[
    list[str] | None,
    typer.Option(
        "--test",
        metavar="CONDITION",
        help="Such as rotate=any+gaussian-noise=100 or fog@3; or a set: default, profile, "
        "noise-by-angle. Repeat it for more.",
    ),
]
Network = Annotated[
    Literal["compact", "deep", "original", "equivariant", "pretrained"] | None,
    typer.Option(help="The network that all models share. [default: compact]"),
]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same numbers.")]


def run(
    study: StudyName = "four-models",
    data: Data = None,
    out: Out = None,
    models: Models = None,
    tests: Tests = None,
    effort: Annotated[
        Literal["quick", "standard", "thorough"] | None,
        typer.Option(help="How long to train. [default: standard]"),
    ] = None,
    network: Network = None,
    method: Annotated[
        Literal["fast", "plain"] | None,
        typer.Option(help="plain is the published recipe: Adam at 1e-4, batch 16, 15 epochs."),
    ] = None,
    backbone: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="The weights for --network pretrained."),
    ] = None,
    seed: Seed = None,
    repeats: Annotated[int | None, typer.Option(help="Train each model this many times.")] = None,
    size: options.Size = None,
    colour: options.Colour = None,
) -> None:
    """Train a study's models, test them under its conditions, and save the run."""
    from robustlab.models.imported_file import check_model_file
    from robustlab.study import is_run, new_run_folder, run_study
    from robustlab.study.advice import recommends_pretrained, uses_pretrained

    chosen = choose_study(
        study,
        models,
        data=options.data_changes(data, size, colour),
        training=options.given(effort=effort, network=network, method=method, backbone=backbone),
        **options.given(tests=_conditions(tests) or None, seed=seed, repeats=repeats),
    )
    dataset = open_data(chosen.data)
    # A bad file is refused now, rather than after the models before it have trained.
    for recipe in chosen.models:
        if recipe.file and not (out and is_run(out)):
            check_model_file(recipe.file.path, len(dataset.classes))
    if not uses_pretrained(chosen) and recommends_pretrained(dataset):
        say("With so few photos, --network pretrained is usually far more accurate.")
    folder = out or new_run_folder(chosen.name)
    _carry_out(lambda progress: run_study(chosen, dataset, folder, progress), dataset)


def extend(
    run: options.RunFolder,
    models: Models = None,
    tests: Tests = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Add a model trained on this condition."),
    ] = None,
    data: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Where the data is, if it has moved.")
    ] = None,
) -> None:
    """Add models or conditions to a run, or finish it. Nothing is trained twice."""
    from robustlab.corruptions import Condition
    from robustlab.study import extend_run, open_run, recipe_against, relocate_data
    from robustlab.study.study_file import anchored, choose_recipes

    opened = open_run(run)
    weak = [Condition.parse(text) for text in against or []]
    chosen = choose_recipes(opened.study, _split(models, opened.study))
    added = list(dict.fromkeys([*chosen, *map(recipe_against, weak)]))
    if added:
        added = list(anchored(opened.study.changed(models=added), Path.cwd()).models)
    wider = opened.study.extended(added, [*_conditions(tests), *weak])
    request = anchored(wider.changed(data=options.data_changes(data, None, None)), Path.cwd()).data
    try:
        dataset = open_data(request)
    except RobustLabError as error:
        hint = "" if data else " If the run's data has moved, give --data."
        raise RobustLabError(f"{error}{hint}") from error
    if data:
        opened = relocate_data(opened, request, dataset)
    _carry_out(
        lambda progress: extend_run(opened, dataset, progress, models=added, tests=wider.tests),
        dataset,
    )


def choose_study(name: str, models: list[str] | None, **changes: object) -> "Study":
    """A preset or study file, overridden by options."""
    from robustlab.study import load_study
    from robustlab.study.advice import working_request
    from robustlab.study.study_file import anchored, choose_recipes

    study = load_study(name)
    if models:
        changes["models"] = choose_recipes(study, _split(models, study))
    study = anchored(study.changed(**changes), Path.cwd())
    return study.changed(data=working_request(study))


def open_data(request: "DataRequest") -> "Dataset":
    from robustlab.data import open_dataset, summarise

    with terminal_progress() as progress:
        dataset = open_dataset(request, progress)
    say("\n".join(summarise(dataset).sentences))
    return dataset


def _split(models: list[str] | None, study: "Study") -> list[str]:
    """Names apart by commas, except a comma within a file's name or one of the study's own."""
    own = {_tight(recipe.name.casefold()): recipe.name for recipe in study.models}
    names = []
    for text in models or []:
        rest = [text] if Path(text).is_file() else _tight(text).split(",")
        while rest:
            starts = (",".join(rest[:count]).casefold() for count in range(len(rest), 1, -1))
            longest = next((start for start in starts if start in own), None)
            names.append(own[longest] if longest else rest[0])
            del rest[: longest.count(",") + 1 if longest else 1]
    return list(filter(None, names))


def _tight(text: str) -> str:
    return ",".join(part.strip() for part in text.split(","))


def _conditions(tests: list[str] | None) -> list[str]:
    """Checked here, so that a message speaks of the condition rather than of a study's key."""
    from robustlab.corruptions import Condition
    from robustlab.study import SUITES

    return [text if text.lower() in SUITES else str(Condition.parse(text)) for text in tests or []]


def _carry_out(work: Callable[[Progress], "Run"], dataset: "Dataset") -> None:
    from robustlab.report import summary_table, write_outputs, write_results
    from robustlab.study import ModelFinished, open_run

    saved: list[Path] = []

    def on_event(event: Event) -> None:
        if isinstance(event, ModelFinished):
            saved.append(event.folder)

    try:
        with terminal_progress(on_event) as progress:
            finished = work(progress)
            write_outputs(finished, dataset, progress)
    except (Cancelled, KeyboardInterrupt, RobustLabError):
        if saved:
            with suppress(RobustLabError):
                write_results(open_run(saved[0]))
            say(f'Finished models are saved. To carry on: robustlab extend "{saved[0]}"')
        raise
    typer.echo(summary_table(finished))
    typer.echo(f"Saved in {finished.folder}")
