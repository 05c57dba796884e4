"""A search's trials, as rows and as a chart."""

from collections.abc import Sequence

import numpy as np

from robustlab.report.charts import Curve, Curves
from robustlab.report.charts.axes import axis_over, percent_axis
from robustlab.report.themes import Style
from robustlab.study import Trial

TRIAL_HEADER = ("Trial", "Rate", "Batch", "Epochs", "Validation", "Time", "Outcome")

_STYLES = {
    "finished": Style(0, "circle", line=None),
    "best": Style(2, "star", line=None),
    "running": Style(1, "diamond", line=None),
    "dropped": Style(None, "triangle-down", line=None),
}


def trial_cells(trial: Trial, best: Trial | None) -> tuple[str, ...]:
    schedule = trial.schedule
    return (
        str(trial.number),
        f"{schedule.learning_rate:g}",
        str(schedule.batch_size),
        str(schedule.epochs),
        "" if trial.accuracy is None else f"{trial.accuracy:.2%}",
        f"{trial.seconds:.0f} s",
        _outcome(trial, best),
    )


def trial_chart(trials: Sequence[Trial], best: Trial | None) -> Curves:
    curves = []
    for outcome, style in _STYLES.items():
        if chosen := [t for t in trials if t.checks and _outcome(t, best) == outcome]:
            curves.append(
                Curve(
                    label=outcome,
                    style=style,
                    x=np.array([trial.number for trial in chosen], float),
                    y=np.array([100 * trial.checks[-1] for trial in chosen]),
                    tooltips=tuple(_tooltip(trial, best) for trial in chosen),
                )
            )
    return Curves(
        title="Trials",
        x=axis_over("Trial", (1, max(5, len(trials))), whole=True),
        y=percent_axis("Validation accuracy (%)", (y for curve in curves for y in curve.y)),
        curves=tuple(curves),
    )


def _outcome(trial: Trial, best: Trial | None) -> str:
    return "best" if trial == best else trial.state


def _tooltip(trial: Trial, best: Trial | None) -> str:
    return "\n".join(map(": ".join, zip(TRIAL_HEADER, trial_cells(trial, best), strict=True)))
