"""What a settled model was tested with, and where each setting came from."""

from itertools import groupby

from robustlab.models.settling.inputs import has_colour, stored_sizes
from robustlab.models.settling.outcome import AS_SET
from robustlab.models.settling.question import CandidateTable
from robustlab.models.settling.search import CandidateSearch
from robustlab.models.settling.trials import Hypothesis

_DEFAULT = "the default"
_SCORES = "its scores on these images"


def provenance(reading: Hypothesis, search: CandidateSearch) -> dict[str, str]:
    """Only the settings that matter."""
    used, trials = reading.input.preprocessing, search.trials
    spec, signature = trials.sample.task.spec, trials.running.model.signature
    sources = {"scaling": "its batch normalisation and scores" if search.verified else _SCORES}
    if has_colour(spec, used.shape):
        sources["channels"] = sources["scaling"]
    if used.resize == "none":
        sources["resize"] = AS_SET
    elif stored_sizes(spec) != (used.shape[:2],) or used.crop_fraction < 1:
        sources |= {"size": "the model", "interpolation": _DEFAULT}
        if len(trials.frames) > 1 or "resize" in search.known:
            sources["resize"] = _SCORES
        if used.crop_fraction < 1:
            sources["crop_fraction"] = AS_SET
    elif not signature.size and not signature.is_flat:
        sources["size"] = "the images"
    sources |= {name: each.source for name, each in search.known.items() if name in sources}
    return sources | {"classes": reading.order.source or _SCORES}


def notes(reading: Hypothesis, sources: dict[str, str]) -> list[str]:
    used = reading.input.preprocessing

    def cited(**phrases: str) -> str:
        """Neighbours with one source cite it once."""
        groups = groupby((name for name in phrases if name in sources), sources.get)
        return ", ".join(
            ", ".join(phrases[name] for name in names)
            + (f" ({source})" if source in (AS_SET, _DEFAULT) else f" (from {source})")
            for source, names in groups
        )

    pixels = cited(scaling=f"scaling {used.scaling}", channels=f"{used.channels.upper()} order")
    images = cited(
        size=f"taken at {used.shape[1]}×{used.shape[0]}",
        resize={"crop": "centre-cropped", "none": "not resized"}.get(used.resize, "stretched"),
        crop_fraction=f"keeping {100 * used.crop_fraction:.3g}%",
        interpolation=f"with {used.interpolation} interpolation",
    )
    classes = cited(classes=reading.order.label)
    if extra := len(reading.order.extra):
        classes += f"; the model has {extra:,} more, and to predict one counts as wrong"
    sentences = {"Pixels have": pixels, "Images are": images, "Classes are": classes}
    if used.resize == "none" and (used.scaling, used.channels) == ("0..255", "rgb"):
        sentences = {"Images are": "passed to it as they are", "Classes are": classes}
    return [f"{start} {rest}." for start, rest in sentences.items() if rest]


def on_interpolation(table: CandidateTable) -> str:
    figures = " and ".join(
        f"{row.corrupted_accuracy:.0%} with {row.reading.input.preprocessing.interpolation}"
        for row in table.rows
    )
    return (
        f"The interpolation matters (--interpolation): on {table.count:,} images under "
        f"{table.condition} it scores {figures}."
    )
