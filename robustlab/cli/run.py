"""`robustlab run`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from robustlab.cli import options, study_options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Event, Progress

if TYPE_CHECKING:
    from robustlab.data import Dataset
    from robustlab.study import Run


def run(
    study: study_options.StudyName = "four-models",
    data: study_options.Data = None,
    out: study_options.Out = None,
    models: study_options.Models = None,
    tests: study_options.Tests = None,
    benchmark: study_options.Benchmark = None,
    effort: Annotated[
        Literal["quick", "standard", "thorough"] | None,
        typer.Option(help="How long to train. [default: standard]"),
    ] = None,
    network: study_options.Network = None,
    method: Annotated[
        Literal["fast", "plain"] | None,
        typer.Option(help="plain is the published recipe: Adam at 1e-4, batch 16, 15 epochs."),
    ] = None,
    backbone: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="The pretrained weights. [default: by effort]"),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model that the others are measured against."),
    ] = None,
    matters: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Rank the models by this test. Repeat it for more."),
    ] = None,
    seed: study_options.Seed = None,
    repeats: Annotated[int | None, typer.Option(help="Train each model this many times.")] = None,
    size: options.Size = None,
    colour: options.Colour = None,
    kind: options.Kind = None,
    groups: options.Groups = None,
    decisions: options.Decisions = None,
    scaling: study_options.Scaling = None,
    channels: study_options.Channels = None,
    resize: study_options.Resize = None,
    interpolation: study_options.Interpolation = None,
    classes: study_options.Classes = None,
) -> None:
    """Train a study's models, test them under its conditions, and save the run."""
    from robustlab.study import is_run, open_data_for, run_study
    from robustlab.study.advice import backbone_download

    given = study_options.for_each_model(scaling, channels, resize, interpolation, classes)
    chosen = study_options.choose_study(
        study,
        models,
        given,
        data=options.data_changes(
            data, size, colour, kind=kind, groups=groups, decisions=decisions
        ),
        training=options.given(effort=effort, network=network, method=method, backbone=backbone),
        **options.given(benchmark=benchmark),
        **options.given(tests=study_options.conditions(tests) or None, seed=seed, repeats=repeats),
    )
    chosen = chosen.ranked_by(study_options.conditions(matters, chosen.tests) or chosen.matters)
    dataset = study_options.open_data(chosen.data, out)
    if not (out and is_run(out)):
        with terminal_progress() as progress:
            dataset = open_data_for(chosen, progress, dataset)
    chosen = chosen.for_data(dataset.spec).changed(**options.given(baseline=baseline))
    if download := backbone_download(chosen, dataset):
        say(download)
    with study_options.run_folder(out, chosen, dataset) as folder:
        show(carry_out(lambda progress: run_study(chosen, dataset, folder, progress), dataset))


def show(finished: Run) -> None:
    from robustlab.report import summary_table

    typer.echo(f"{summary_table(finished)}\n{whereabouts(finished)}")


def whereabouts(run: Run) -> str:
    saved = f"Saved in {run.folder}"
    if not run.sampled:
        return saved
    if all(recipe.is_stored for recipe in run.study.models):
        return f'{saved}\nTo score every image: robustlab extend "{run.folder}" --full'
    return f"{saved}\nTo score every image, test again with --full."


def carry_out(work: Callable[[Progress], Run], dataset: Dataset) -> Run:
    from robustlab.analysis.wording import counted, percent
    from robustlab.report import write_outputs, write_results
    from robustlab.study import CleanScore, ScoresSaved, open_run, read_manifest

    saved: list[Path] = []

    def on_event(event: Event) -> None:
        if isinstance(event, ScoresSaved):
            saved.append(event.folder)
        elif isinstance(event, CleanScore):
            first = "the first " if event.n < event.among else ""
            images = counted(event.n, "clean image")
            say(f"{event.name}: {percent(event.accuracy)} right on {first}{images}")

    try:
        with terminal_progress(on_event) as progress:
            finished = work(progress)
            write_outputs(finished, dataset, progress)
    except Cancelled, KeyboardInterrupt, MemoryError, RobustLabError:
        if saved:
            with suppress(RobustLabError):
                write_results(open_run(saved[0]))
            has_code = any(not each.is_stored for each in read_manifest(saved[0]).study.models)
            how = "repeat the command" if has_code else f'robustlab extend "{saved[0]}"'
            say(f"What was finished is saved. To carry on: {how}")
        raise
    return finished
