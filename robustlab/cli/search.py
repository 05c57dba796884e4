"""`robustlab search`."""

from typing import Annotated

import typer

from robustlab.cli import options, study_options
from robustlab.cli.terminal import say, terminal_progress
from robustlab.progress import Event


def search(
    study: study_options.StudyName = "four-models",
    data: study_options.Data = None,
    out: study_options.Out = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The recipe to tune. [default: the first]")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(help="Select on validation images under this. [default: clean]")
    ] = None,
    network: study_options.Network = None,
    seed: study_options.Seed = None,
    size: options.Size = None,
    colour: options.Colour = None,
    kind: options.Kind = None,
    groups: options.Groups = None,
    decisions: options.Decisions = None,
) -> None:
    """Find the best learning rate, batch size and epochs, on validation images."""
    from robustlab.study import Trial, run_search, save_study, search_folder
    from robustlab.study.study_file import choose_recipes

    chosen = study_options.choose_study(
        study,
        None,
        data=options.data_changes(
            data, size, colour, kind=kind, groups=groups, decisions=decisions
        ),
        training=options.given(network=network),
        search=options.given(condition=condition),
        **options.given(seed=seed),
    )
    if model:
        (recipe,) = choose_recipes(chosen, [model])
        chosen = chosen.extended([recipe]).changed(search={"model": recipe.name})
    dataset = study_options.open_data(chosen.data, out)
    folder = out or search_folder(chosen, dataset)

    def row(trial: Trial) -> str:
        schedule = trial.schedule
        accuracy = "" if trial.accuracy is None else f"{trial.accuracy:.2%}"
        return (
            f"{trial.number:5}  {trial.round:5}  {schedule.learning_rate:13g}  "
            f"{schedule.batch_size:5}  {schedule.epochs:6}  {accuracy:>10}  "
            f"{trial.seconds:7.0f}  {trial.state}"
        )

    def on_event(event: Event) -> None:
        if isinstance(event, Trial) and event.state != "running":
            say(f"  {event.state} at {event.accuracy or 0:.2%}")

    with terminal_progress(on_event) as progress:
        result = run_search(chosen, dataset, folder, progress)
    winner = folder / "best.toml"
    save_study(result.applied_to(chosen), winner)
    typer.echo("trial  round  learning rate  batch  epochs  validation  seconds  outcome")
    for trial in result.trials:
        typer.echo(row(trial) + (", best" if trial == result.best else ""))
    typer.echo(f"Judged on {result.validation_size:,} images under {chosen.search.condition}.")
    typer.echo(f'To train with the best setting: robustlab run "{winner}"')
