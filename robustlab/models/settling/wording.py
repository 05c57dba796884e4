"""What the user reads: the notes on a settled model, and the question about an undecided one."""

from collections.abc import Sequence

from robustlab.data.images.spec import ImageSpec
from robustlab.models.settling.inputs import stored_sizes
from robustlab.models.settling.outcome import AS_SET, Candidate, Undecided
from robustlab.models.settling.trials import Reading

_MOST_NAMES = 20


def notes(reading: Reading, provenance: dict[str, str], spec: ImageSpec) -> tuple[str, ...]:
    used = reading.input.preprocessing

    def cited(*parts: tuple[str, str]) -> str:
        """Neighbours with one source cite it once."""
        kept = [(words, provenance[name]) for name, words in parts if name in provenance]
        following = [source for _, source in kept[1:]] + [""]
        return ", ".join(
            words if source == after else f"{words} ({_cite(source)})"
            for (words, source), after in zip(kept, following, strict=False)
        )

    pixels = cited(
        ("scaling", f"scaling {used.scaling}"), ("channels", f"{used.channels.upper()} order")
    )
    size = f"{used.shape[1]}×{used.shape[0]}"
    how = {"crop": "cropped at the centre", "none": "passed as they are"}.get(used.resize)
    part = f" to {used.crop_fraction:.1%}" * (used.crop_fraction < 1)
    resizing = cited(
        ("size", f"taken at {size}"),
        ("resize", (how or "stretched") + part),
        ("interpolation", f"resized with {used.interpolation} interpolation"),
    )
    classes = cited(("classes", reading.order.label))
    if extra := len(reading.order.extra):
        classes += f"; predicting any of the model's other {extra:,} counts as wrong"
    is_plain = stored_sizes(spec) == (used.shape[:2],) and provenance.get("size") == "the model"
    sentences = [f"Pixels have {pixels}.", f"Images are {resizing}.", f"Classes are {classes}."]
    return (sentences[0], sentences[2]) if is_plain and not part else tuple(sentences)


def undecided(
    question: str, rows: Sequence[tuple[Reading, Candidate]], settings: Sequence[str], count: int
) -> Undecided:
    """`settings` are those in question."""
    flags = [" ".join(_flag(reading, name) for name in settings) for reading, _ in rows]
    labels = [candidate.label for _, candidate in rows]
    width = max(map(len, labels))
    table = [f"  {'':{width}}   clean  corrupted  option"] + [
        f"  {each.label:{width}}  {each.accuracy:6.1%}  {each.corrupted_accuracy:9.1%}  {flag}"
        for (_, each), flag in zip(rows, flags, strict=True)
    ]
    advice = (
        f"Give what the model was trained with, even if another scores higher: "
        f"{' and '.join(f'--{name}' for name in settings)}. A study file and robustlab.evaluate "
        f"take the same {'keys' if len(settings) > 1 else 'key'}."
    )
    if "classes" in settings:
        names = rows[0][0].order.names
        listed = ", ".join(names[:_MOST_NAMES]) + ", …" * (len(names) > _MOST_NAMES)
        advice += f" FILE names the outputs in order, one a line; for the first row: {listed}."
    lines = [f"{question} Accuracy on {count:,} images:", "", *table, "", advice]
    return Undecided("\n".join(lines), question, [candidate for _, candidate in rows])


def label(reading: Reading, settings: Sequence[str]) -> str:
    used = reading.input.preprocessing
    words = {
        "scaling": used.scaling,
        "channels": used.channels.upper(),
        "resize": used.resize,
        "classes": f"classes {reading.order.label}",
    }
    return ", ".join(words[name] for name in settings)


def _flag(reading: Reading, name: str) -> str:
    value = "FILE" if name == "classes" else getattr(reading.input.preprocessing, name)
    return f"--{name}{'=' if value.startswith('-') else ' '}{value}"


def _cite(source: str) -> str:
    return source if source in (AS_SET, "the default") else f"from {source}"
