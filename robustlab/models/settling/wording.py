"""What the user reads: the notes on a settled model, and the table for an undecided one."""

from collections.abc import Sequence
from itertools import groupby

from robustlab.corruptions import Condition
from robustlab.models.settling.outcome import AS_SET, Candidate
from robustlab.models.settling.trials import Reading

DEFAULT = "the default"

_MOST_NAMES = 30


def notes(reading: Reading, provenance: dict[str, str]) -> list[str]:
    used = reading.input.preprocessing

    def cited(**phrases: str) -> str:
        """Only the settings that matter. Neighbours with one source cite it once."""
        groups = groupby((name for name in phrases if name in provenance), provenance.get)
        return ", ".join(
            ", ".join(phrases[name] for name in names)
            + (f" ({source})" if source in (AS_SET, DEFAULT) else f" (from {source})")
            for source, names in groups
        )

    pixels = cited(scaling=f"scaling {used.scaling}", channels=f"{used.channels.upper()} order")
    images = cited(
        size=f"taken at {used.shape[1]}×{used.shape[0]}",
        resize={"crop": "centre-cropped", "none": "not resized"}.get(used.resize, "not cropped"),
        crop_fraction=f"keeping {100 * used.crop_fraction:.3g}%",
        interpolation=f"with {used.interpolation} interpolation",
    )
    classes = cited(classes=reading.order.label)
    if extra := len(reading.order.extra):
        classes += f"; the model has {extra:,} more, and to predict one counts as wrong"
    sentences = {"Pixels have": pixels, "Images are": images, "Classes are": classes}
    return [f"{start} {rest}." for start, rest in sentences.items() if rest]


def label(reading: Reading, settings: Sequence[str]) -> str:
    words = reading.settings | {
        "channels": reading.input.preprocessing.channels.upper(),
        "classes": f"classes {reading.order.label}",
    }
    return ", ".join(str(words[name]) for name in settings)


def table(
    readings: Sequence[Reading],
    candidates: Sequence[Candidate],
    settings: Sequence[str],
    probe: Condition,
    count: int,
) -> str:
    """`settings` are those in which the readings differ."""
    orders = list(dict.fromkeys(reading.order for reading in readings))
    files = {order: f"FILE{number}" for number, order in enumerate(orders, start=1)}

    def option(reading: Reading, name: str) -> str:
        value = files[reading.order] if name == "classes" else str(reading.settings[name])
        return f"--{name}{'=' if value.startswith('-') else ' '}{value}"

    width = len(str(probe))
    lines = [f"   clean  {probe}  (accuracy on {count:,} images)"]
    lines += [
        f"  {each.accuracy:6.1%}  {each.corrupted_accuracy:{width}.1%}  "
        + " ".join(option(reading, name) for name in settings)
        for reading, each in zip(readings, candidates, strict=True)
    ]
    lines.append("")
    if "classes" in settings:
        lines.append("--classes FILE names the model's outputs in order, one a line.")
        for order, file in files.items():
            names = ", ".join(order.names[:_MOST_NAMES]) + ", …" * (len(order.names) > _MOST_NAMES)
            lines.append(f"{file} ({order.label}): {names}")
    if "scaling" in settings:
        lines.append(
            "A wrong scaling can score higher than the true one, so check the training code. "
            "--scaling also takes any MEAN/DEVIATION on 0..1."
        )
    keys = ", ".join(settings)
    lines.append(f"Add one row's options. In a study file or robustlab.evaluate, set {keys}.")
    return "\n".join(lines)
