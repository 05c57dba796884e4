"""Which of a run's classes each of a field set's labels stands for."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from robustlab.data.classes import encode, natural_key, printable, some_of
from robustlab.images import Labels

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class MatchedLabels:
    labels: Labels
    """Among the run's classes, or `UNKNOWN`."""
    unknown: str
    """The labels that are no class, each with the class that it resembles, if any does."""
    missing: str
    """The classes that no image has."""
    respelt: str


def match_labels(given: Sequence[str], classes: Sequence[str]) -> MatchedLabels:
    """Case, spaces, hyphens, underscores and leading zeros make no difference."""
    from robustlab.models.settling.classes import matches  # loads SciPy

    names = sorted(Counter(given), key=natural_key)
    shown = {name: unicodedata.normalize("NFC", printable(name)) for name in names}
    found = matches(classes, [*shown.values()])
    codes = {n: at[0] if len(at) == 1 else UNKNOWN for n, at in zip(names, found, strict=True)}
    labels = encode(given, codes)
    missing = [classes[at] for at in np.setdiff1d(np.arange(len(classes)), labels).tolist()]

    def with_hint(name: str) -> str:
        close = get_close_matches(name, missing, n=1, cutoff=0.75)
        return f"“{name}” (did you mean “{close[0]}”?)" if close else f"“{name}”"

    known = {shown[name]: classes[code] for name, code in codes.items() if code != UNKNOWN}
    return MatchedLabels(
        labels,
        unknown=_some(with_hint(shown[name]) for name in names if codes[name] == UNKNOWN),
        missing=_some(f"“{name}”" for name in missing),
        respelt=_some(f"“{name}” as “{own}”" for name, own in known.items() if name != own),
    )


def _some(words: Iterable[str]) -> str:
    return some_of(list(words), 3)
