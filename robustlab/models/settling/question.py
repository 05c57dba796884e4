"""The question about an undecided model: its candidates, their scores, and what settles it."""

from dataclasses import dataclass
from enum import Enum

from robustlab.corruptions import Condition
from robustlab.models.files.options import ModelOptions
from robustlab.models.settling.inputs import has_colour
from robustlab.models.settling.outcome import Candidate, Undecided
from robustlab.models.settling.trials import Hypothesis, Trials

_MOST_NAMES = 30


class Reason(Enum):
    """Why the evidence is not decisive. Each is worded to follow the model's name."""

    TIE = "fits these images about equally well in several ways that can give different results"
    UNUSUAL = "does not clearly fit any of the usual scalings"
    NARROW = "cannot show its scaling on images as dark or as faint as these"
    ORDER = "scores clearly better with its classes in another order"
    WEAK = "is too close to chance on this data to show how it takes its images"
    METADATA = "is at chance with the preprocessing that came with it, but not with another"
    INTERPOLATION = "scores differently when the photos are shrunk with another interpolation"


@dataclass(frozen=True, slots=True)
class CandidateRow:
    reading: Hypothesis
    accuracy: float
    corrupted_accuracy: float


@dataclass(frozen=True, slots=True)
class CandidateTable:
    rows: list[CandidateRow]
    condition: Condition
    """Of the corrupted accuracy."""
    count: int


def question(
    reason: Reason, table: CandidateTable, given: ModelOptions, trials: Trials
) -> Undecided:
    rows = table.rows
    every = [row.reading.settings for row in rows]
    differing = [name for name in every[0] if len({each[name] for each in every}) > 1]
    differing = differing or ["scaling"]
    candidates = [
        Candidate(
            _options(row.reading, differing, given, trials),
            _label(row.reading, differing),
            row.accuracy,
            row.corrupted_accuracy,
        )
        for row in rows
    ]
    asked = f"{trials.name} {reason.value}, so choose the way that it was trained."
    return Undecided("\n".join([asked, "", *_lines(table, differing)]), asked, candidates)


def _options(
    reading: Hypothesis, differing: list[str], given: ModelOptions, trials: Trials
) -> ModelOptions:
    """Everything that could be questioned, so that no second question follows."""
    matters = {
        "scaling": True,
        "channels": has_colour(trials.sample.task.spec, reading.input.preprocessing.shape),
        "resize": len(trials.frames) > 1,
        "interpolation": "interpolation" in differing,
        "classes": not given.class_order,
    }
    names = [name for name in matters if matters[name] and getattr(given, name) is None]
    return ModelOptions.model_validate({name: reading.settings[name] for name in names})


def _label(reading: Hypothesis, differing: list[str]) -> str:
    words = reading.settings | {
        "channels": reading.input.preprocessing.channels.upper(),
        "classes": f"classes {reading.order.label}",
    }
    return ", ".join(str(words[name]) for name in differing)


def _lines(table: CandidateTable, differing: list[str]) -> list[str]:
    rows, probe = table.rows, table.condition
    orders = dict.fromkeys(row.reading.order for row in rows)
    files = {order: f"FILE{number}" for number, order in enumerate(orders, start=1)}

    def option(reading: Hypothesis, name: str) -> str:
        value = files[reading.order] if name == "classes" else str(reading.settings[name])
        return f"--{name}{'=' if value.startswith('-') else ' '}{value}"

    lines = [f"   clean  {probe}  (accuracy on {table.count:,} images)"]
    for row in rows:
        options = " ".join(option(row.reading, name) for name in differing)
        lines.append(
            f"  {row.accuracy:6.1%}  {row.corrupted_accuracy:{len(str(probe))}.1%}  {options}"
        )
    lines.append("")
    if "classes" in differing:
        lines.append("--classes FILE names the model's outputs in order, one a line.")
        for order, file in files.items():
            names = ", ".join(order.names[:_MOST_NAMES]) + ", …" * (len(order.names) > _MOST_NAMES)
            lines.append(f"{file} ({order.label}): {names}")
    if "scaling" in differing:
        lines.append("A wrong scaling can score higher than the true one: check the training code.")
        lines.append("--scaling also takes any MEANS/DEVIATIONS on 0..1, such as 0.45/0.22.")
    keys = ", ".join(differing)
    return [*lines, f"Add one row's options. In a study file or robustlab.evaluate, set {keys}."]
