"""When a model should say "unsure": a threshold on its confidence, and what that really gives.

A threshold is never judged on the images that chose it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.calibration import (
    Answers,
    answers,
    calibration,
    top_accuracy,
    why_no_confidence,
)
from robustlab.analysis.field.subsets import on_field
from robustlab.analysis.results import ALL, Results, remembered
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import called, capitalised, counted, interval, percent
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.study import Run
from robustlab.study.scoring import validation

_ROUND_TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
# With fewer validation images than this, half of a larger test set is better evidence.
_FEWEST_VALIDATION = 50
# A few answers can all be right by luck.
_FEWEST_ANSWERED = 10


@dataclass(frozen=True, slots=True)
class Outcome:
    answered: Proportion
    accuracy: Proportion
    """Among those answered."""

    @classmethod
    def of(cls, given: Answers, threshold: float) -> Outcome:
        kept = given.only(given.confidence >= threshold)
        return cls(Proportion.of(len(kept), len(given)), kept.accuracy)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """One entry for each distinct confidence, from the highest down."""

    confidence: NDArray[np.float64]
    answered: NDArray[np.intp]
    right: NDArray[np.intp]

    @classmethod
    def of(cls, given: Answers) -> Tradeoff:
        levels, places = np.unique(-given.confidence, return_inverse=True)
        right = np.bincount(places[given.right], minlength=len(levels))
        return cls(-levels, np.bincount(places).cumsum(), right.cumsum())


@dataclass(frozen=True, slots=True)
class Threshold:
    value: float
    """The model answers if its confidence is at least this."""
    target: float
    outcome: Outcome
    """On the images that chose it."""
    on_validation: bool
    """Otherwise half of the test images chose it."""

    @property
    def sentence(self) -> str:
        answered, accuracy = self.outcome.answered, self.outcome.accuracy
        rule = f"say “unsure” below a confidence of {self.value:.4g}"
        images = counted(
            answered.n, f"clean {'validation' if self.on_validation else 'test'} image"
        )
        doubt = " So few images cannot promise it." * (1 - accuracy.low > 3 * (1 - self.target))
        return (
            f"For {100 * self.target:g}% accuracy, {rule if self.value else 'answer every image'}. "
            f"Chosen on {images}, where it answers {percent(answered.value)} with an accuracy of "
            f"{percent(accuracy.value)} (95% interval {interval(accuracy)}).{doubt}"
            + " The other test images judge it."
            * (not self.on_validation)
        )


def choose_threshold(results: Results, model: str, target: float) -> Threshold:
    """The lowest at which the fraction `target` of the answers are right."""
    if reason := why_no_confidence(results, model):
        raise RobustLabError(reason)
    given, on_validation = _evidence(results, model)
    tradeoff = Tradeoff.of(given)
    accuracy = np.where(
        tradeoff.answered >= _FEWEST_ANSWERED, tradeoff.right / tradeoff.answered, np.nan
    )
    if np.isnan(accuracy).all():
        raise RobustLabError(
            f"A threshold is chosen on clean validation images, or on half of the clean test "
            f"images, and needs {_FEWEST_ANSWERED} of them. This run has {len(given)}."
        )
    reaching = np.flatnonzero(accuracy >= target - 1e-12)
    if not len(reaching):
        raise RobustLabError(
            f"{capitalised(called(model))} does not reach {100 * target:g}% accuracy even on the "
            f"images that it is surest of. The most is {percent(float(np.nanmax(accuracy)))}."
        )
    last = reaching[-1]
    value = 0.0 if last == len(accuracy) - 1 else _just_below(float(tradeoff.confidence[last]))
    return Threshold(value, target, Outcome.of(given, value), on_validation)


def threshold_or_reason(
    results: Results, model: str, target: float | None = None
) -> tuple[Threshold | None, str]:
    """With a sentence on the threshold, or on why there is none."""
    try:
        threshold = choose_threshold(results, model, target or usual_target(results, model))
    except RobustLabError as error:
        return None, str(error)
    return threshold, threshold.sentence


def usual_target(results: Results, model: str) -> float:
    """A round accuracy that at least halves the errors, for where nobody has asked for one."""
    given, _ = _evidence(results, model)
    halved = (1 + given.accuracy.value) / 2
    return next((each for each in _ROUND_TARGETS if each >= halved), _ROUND_TARGETS[-1])


def tests_of(results: Results, model: str) -> list[tuple[str, Results, Condition]]:
    """Each condition that the model was scored under, and then each labelled field set."""
    tests = [(str(condition), results, condition) for condition in results.conditions]
    labelled = [field.name for field in results.run.fields if field.record.is_labelled]
    tests += [(f"field set {name}", on_field(results, name), CLEAN) for name in labelled]
    return [test for test in tests if model in test[1].models and test[1].scored(model, test[2])]


def figures(results: Results, model: str, threshold: Threshold | None) -> dict[str, Any]:
    """Plain values for JSON. A figure that the run cannot give is None."""

    def under(name: str, results: Results, condition: Condition) -> dict[str, Any]:
        given, found = answers(results, model, condition), calibration(results, model, condition)
        top = top_accuracy(results, model, condition)
        outcome = threshold and Outcome.of(judged(results, model, condition), threshold.value)
        return {
            "condition": name,
            "n": len(given),
            "accuracy": given.accuracy.value,
            "top5": top and top.value,
            "confidence": found.confidence,
            "calibration_error": found.error,
            "judged": outcome and outcome.answered.n,
            "answered": outcome.answered.value if outcome and outcome.answered.n else None,
            "answered_accuracy": outcome.accuracy.value if outcome and outcome.accuracy.n else None,
        }

    return {
        "model": model,
        "target": threshold and threshold.target,
        "threshold": threshold and threshold.value,
        "chosen_on": threshold and ("validation" if threshold.on_validation else "half of test"),
        "conditions": [under(*test) for test in tests_of(results, model)],
    }


def judged(results: Results, model: str, condition: Condition) -> Answers:
    """Those of the test images that have no part in choosing the model's threshold."""
    _, on_validation = _evidence(results, model)
    return answers(results, model, condition, on_validation or ~_choosing_half(results))


def of_one_model(run: Run, name: str, seed: int | None) -> Results:
    """Each repeat has confidences, and so thresholds, of its own."""
    return Results(replace(run, models=(run.model(name, seed),)))


@remembered
def _evidence(results: Results, model: str) -> tuple[Answers, bool]:
    confidence, right = validation.stored(results.model(model).repeats[0].extras)
    held_out = Answers(confidence.astype(float), right)
    whole = results.within(ALL)
    if len(held_out) >= _FEWEST_VALIDATION or not whole.scored(model, CLEAN):
        return held_out, True
    half = answers(whole, model, CLEAN, _choosing_half(whole))
    return (held_out, True) if len(held_out) >= len(half) else (half, False)


def _choosing_half(results: Results) -> NDArray[np.bool_]:
    """By content, so that an image and its copies are on one side."""
    is_even: NDArray[np.bool_] = results.run.test.keys[results.indices] % 2 == 0
    return is_even


def _just_below(confidence: float) -> float:
    """Confidences are stored in half precision. This parts them alike before and after rounding."""
    return (confidence + float(np.nextafter(np.float16(confidence), np.float16(0)))) / 2
