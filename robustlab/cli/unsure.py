"""The options with which `predict` and `export` may say "unsure"."""

from typing import TYPE_CHECKING, Annotated

import typer

from robustlab.cli.terminal import say
from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from robustlab.study import Run

Accuracy = Annotated[
    float | None,
    typer.Option(
        metavar="PERCENT",
        help='Say "unsure" as often as it takes for this many of the answers to be right.',
    ),
]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="0..1", help='Say "unsure" below this confidence.'),
]


def fraction(accuracy: float) -> float:
    if not 1 < accuracy <= 100:
        raise RobustLabError(f"--accuracy is a percentage, such as 99, not {accuracy:g}.")
    return accuracy / 100


def threshold_for(
    run: Run, model: str, seed: int | None, accuracy: float | None, threshold: float | None
) -> float | None:
    from robustlab.analysis.thresholds import choose_threshold, of_one_model

    if accuracy is None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise RobustLabError(f"--threshold is a confidence from 0 to 1, not {threshold:g}.")
        return threshold
    if threshold is not None:
        raise RobustLabError("Give --accuracy or --threshold, not both.")
    results = of_one_model(run, model, seed)
    chosen = choose_threshold(results, results.models[0], fraction(accuracy))
    say(chosen.sentence)
    return chosen.value
