"""Reasons to trust a run's figures less, the gravest first."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from robustlab.analysis.metric import chance, class_counts, metric, score_on
from robustlab.analysis.results import Results
from robustlab.analysis.verdict import decision
from robustlab.analysis.verdict.value import Doubt, Standing
from robustlab.analysis.wording import called, capitalised, counted, percent, several, situation
from robustlab.corruptions import CLEAN
from robustlab.data.audit.scenes import scene_warnings
from robustlab.data.classes import some_of

# The effective test images for a 95% interval within 10 points, and within 5, of any score.
_ROUGH_IMAGES, _GOOD_IMAGES = 93, 381
# A model is called no better than guessing only if its interval ends this near to it.
_NEAR_CHANCE = 0.15
_NO_BETTER = "no better than guessing"


def doubts(results: Results) -> Iterator[Doubt]:
    judged = decision.judged(results)
    yield from _few_images(judged)
    yield from _leak(results)
    yield from (Doubt("leak", text) for text in scene_warnings(results.run.dataset.notes))
    for check in (_labels, _reviewed, _unbalanced, _chance, _unreadable, _incomplete):
        yield from check(judged)


def _few_images(results: Results) -> Iterator[Doubt]:
    if (n := decision.evidence(results)) >= _ROUGH_IMAGES:
        return
    rough, good = (_rounded_up(wanted * results.n / n) for wanted in (_ROUGH_IMAGES, _GOOD_IMAGES))
    images = counted(results.n, "test image")
    if metric(results) == "balanced accuracy":
        images += f", {class_counts(results).min():,} of them in the smallest class"
    limit = (
        "too few to tell how good a model is, or which is better"
        if n < decision.FEWEST_IMAGES
        else "so only large differences show"
    )
    yield Doubt(
        "few-images",
        f"The run has only {images}, {limit}. About {rough:,} would measure a score to within "
        f"10 points, and {good:,} to within 5.",
    )


def _rounded_up(images: float) -> int:
    step = 10 ** max(2, int(math.log10(images)) - 1)
    return int(math.ceil(images / step) * step)


def _leak(results: Results) -> Iterator[Doubt]:
    leaked = decision.leaked(results)
    if not (count := int(np.count_nonzero(leaked))):
        return
    if count == results.n:
        yield Doubt(
            "leak",
            f"All {counted(count, 'test image')} leak: training or validation holds a copy or "
            "near-copy of each, or others of its group, so the scores show what was memorised. "
            "Test on images kept out of training.",
        )
        return
    text = (
        f"{count:,} of the {results.n:,} test images {'has' if count == 1 else 'have'} a copy, a "
        "near-copy or others of the same group in training or validation, "
    )
    if decision.judged(results) is not results:
        yield Doubt(
            "leak",
            f"{text}and this leak would change the choice of model. The verdict rests on the "
            f"other {results.n - count:,}; the tables and charts count them all.",
        )
        return
    text += "and this leak can flatter the scores."
    model = decision.recommended(results) or decision.standings(results)[0].model
    condition = CLEAN if results.scored(model, CLEAN) else decision.ranked_tests(results)[0]
    if rest := score_on(results, model, condition, ~leaked):
        text += (
            f" On the other {results.n - count:,}, {called(model)} scores {percent(rest.value)} "
            f"{situation(condition)}, against "
            f"{percent(decision.score(results, model, condition).value)} on all."
        )
    yield Doubt("leak", text)


def _labels(results: Results) -> Iterator[Doubt]:
    counts = np.bincount(results.labels, minlength=len(results.classes))
    if absent := [f"“{results.classes[at]}”" for at in np.flatnonzero(counts == 0)]:
        them = "it" if len(absent) == 1 else "them"
        yield Doubt(
            "absent-classes",
            f"No test image shows {some_of(absent, 3)}, so the scores say nothing about {them}.",
        )
    if conflicts := results.run.dataset.conflicts:
        yield Doubt(
            "conflicting-labels",
            f"{conflicts:,} images have an identical copy under another label. Check the labels.",
        )


def _reviewed(results: Results) -> Iterator[Doubt]:
    data = results.run.dataset
    if data.relabelled_tests or data.left_out_tests:
        yield Doubt(
            "reviewed",
            f"A review changed {counted(data.relabelled_tests, 'test label')} and left out "
            f"{counted(data.left_out_tests, 'test image')}, so the scores do not compare with "
            "those on the original test set.",
        )


def _chance(results: Results) -> Iterator[Doubt]:
    """With too few images, a good model would fail the same test."""
    standings = decision.standings(results)
    failed = [each for each in standings if not each.beats_chance]
    if not failed or decision.evidence(results) < decision.FEWEST_IMAGES:
        return
    best = max((each.clean or each.overall).value for each in failed)
    standing = beside_guessing(results, failed)
    # A lone interval may lie above chance, and the reader should know why that is not enough.
    is_luck = any((each.clean or each.overall).low > chance(results) for each in failed)
    luck = " With several scores to pick from, that can be luck." if is_luck else ""
    text = (
        f"{capitalised(several([each.model for each in failed]))} "
        f"{'is' if len(failed) == 1 else 'are'} {standing}: "
        f"{'' if len(failed) == 1 else 'at best '}{percent(best)}, where guessing scores "
        f"{percent(chance(results))}.{luck}"
    )
    if len(failed) == len(standings):
        advice = "Check the labels" if standing == _NO_BETTER else "More images may settle it"
        text += f" Such scores say nothing about corruption. {advice}."
    yield Doubt("chance", text)


def beside_guessing(results: Results, failed: Sequence[Standing]) -> str:
    """Failing to show that a model is better does not show that it is not."""
    highest = max((each.clean or each.overall).high for each in failed)
    is_shown = highest <= chance(results) + _NEAR_CHANCE
    return _NO_BETTER if is_shown else "not clearly better than guessing"


def _unbalanced(results: Results) -> Iterator[Doubt]:
    if metric(results) == "balanced accuracy":
        counts = np.bincount(results.labels)
        yield Doubt(
            "unbalanced",
            f"The classes are unbalanced: always predicting “{results.classes[counts.argmax()]}” "
            f"has an accuracy of {percent(counts.max() / results.n)}. The verdict uses balanced "
            f"accuracy, in which classes count equally and guessing scores "
            f"{percent(chance(results))}.",
        )


def _unreadable(results: Results) -> Iterator[Doubt]:
    if skipped := results.run.dataset.skipped:
        yield Doubt("unreadable", f"The scores leave out {counted(skipped, 'skipped file')}.")


def _incomplete(results: Results) -> Iterator[Doubt]:
    yield from (Doubt("incomplete", note) for note in results.notes)
    ranked = decision.ranked_tests(results)
    wanted = results.run.study.matters or results.conditions
    if missing := [each for each in wanted if each not in ranked]:
        yield Doubt(
            "incomplete",
            f"The ranking leaves out {counted(len(missing), 'test')} that not every model was "
            f"scored on, such as {missing[0]}.",
        )
