"""Whether a model's confidence can be believed, and how often the true class is near the top."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.results import Results, remembered
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import called, capitalised
from robustlab.corruptions import Condition

BINS = 10
TOP = 5
# Among fewer classes, guessing alone is in the top five half of the time.
_FEWEST_FOR_TOP = 11


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry for each of some images."""

    confidence: NDArray[np.float64]
    right: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.right)

    @property
    def accuracy(self) -> Proportion:
        return Proportion.of(int(self.right.sum()), len(self))

    def only(self, chosen: NDArray[np.bool_]) -> Answers:
        return Answers(self.confidence[chosen], self.right[chosen])


@dataclass(frozen=True, slots=True)
class Bin:
    confidence: float
    """The mean."""
    accuracy: Proportion


@dataclass(frozen=True, slots=True)
class Calibration:
    bins: tuple[Bin, ...]
    """Of equal width, without the empty ones."""
    confidence: float
    error: float
    """The expected calibration error: the bins' mean gap between confidence and accuracy."""


def answers(
    results: Results, model: str, condition: Condition, among: NDArray[np.bool_] | bool = True
) -> Answers:
    """The first seed's, for the images that were scored."""
    predictions = results.predictions(model, condition)
    every = Answers(predictions.confidence.astype(float), predictions.predicted == results.labels)
    return every.only(results.covered(model, condition) & among)


@remembered
def calibration(results: Results, model: str, condition: Condition) -> Calibration:
    given = answers(results, model, condition)
    places = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], given.confidence)
    parts = (given.only(places == place) for place in np.unique(places))
    bins = tuple(Bin(float(part.confidence.mean()), part.accuracy) for part in parts)
    gaps = (each.accuracy.n * abs(each.accuracy.value - each.confidence) for each in bins)
    return Calibration(bins, float(given.confidence.mean()), sum(gaps) / len(given))


@remembered
def why_no_confidence(results: Results, model: str) -> str | None:
    """A model that gives only labels is stored as certain of every one."""
    tests = results.model(model).repeats[0].predictions.values()
    if any(((each.confidence < 1) & (each.confidence > 0)).any() for each in tests):
        return None
    return (
        f"{capitalised(called(model))} gives only labels, or is certain of every image, so it has "
        "no confidence to calibrate and cannot say “unsure”."
    )


def top_accuracy(results: Results, model: str, condition: Condition) -> Proportion | None:
    """None among few classes, and for a run in format 1, which did not keep the ranks."""
    first = results.scored(model, condition)[0]
    rank = first.predictions[condition].rank
    classes = len(results.classes) + len(first.record.extra_classes)
    if rank is None or classes < _FEWEST_FOR_TOP or why_no_confidence(results, model):
        return None
    ranks = rank[results.indices][results.covered(model, condition)]
    return Proportion.of(int((ranks < TOP).sum()), len(ranks))
