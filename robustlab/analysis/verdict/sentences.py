"""The choice of a model, in words."""

from collections.abc import Iterator

import numpy as np

from robustlab.analysis.comparison import differences, weighted_difference
from robustlab.analysis.families import by_family, family_weights
from robustlab.analysis.metric import chance, metric, metric_score
from robustlab.analysis.results import Results
from robustlab.analysis.verdict import decision
from robustlab.analysis.verdict.doubts import beside_guessing
from robustlab.analysis.verdict.value import Regression, WeakSpot
from robustlab.analysis.wording import (
    called,
    capitalised,
    counted,
    extent,
    interval,
    listed,
    percent,
    points,
    several,
    situation,
)
from robustlab.corruptions import CLEAN, Condition

NO_MODEL = "No model has finished yet."

# Of what a corruption took. On many images, even 10% to 12% is significant, but it is no remedy.
_LEAST_WON_BACK = 0.25
_MOST_NAMED = 3


def headline(results: Results) -> str:
    if not (model := decision.recommended(results)):
        return _why_none(results)
    own, tests = decision.standing(results, model), decision.ranked_tests(results)
    figures = [f"{percent(own.clean.value)} on clean images"] if own.clean else []
    spots = decision.weak_spots(results, model)
    if len(results.models) == 1 and spots:
        figures.append(f"falls to {_at(spots[0])}")
    elif tests != (CLEAN,):
        figures.append(f"{percent(own.overall.value)} {_scope(results)}")
    scores = f"{'scores' if metric(results) == 'accuracy' else 'has a balanced accuracy of'} "
    if len(results.models) == 1:
        return capitalised(f"{called(model)} {scores}{listed(figures)}.")
    verb = "Keep" if model == results.baseline else "Use"
    text = f"{verb} {called(model)}: it {scores}{listed(figures)}."
    # Between two versions of a model, the other's loss is the news.
    if verb == "Keep" and len(results.models) == 2 and (losses := decision.regressions(results)):
        loss = next((each for each in losses if each.condition == CLEAN), losses[0])
        text += f" {capitalised(called(loss.model))} is {points(loss.loss)} worse {_where(loss)}."
    return text


def _why_none(results: Results) -> str:
    if decision.evidence(results) < decision.FEWEST_IMAGES:
        if results.n >= decision.FEWEST_IMAGES:
            counts = np.bincount(results.labels)
            rare = min(np.flatnonzero(counts), key=lambda at: counts[at])
            images = counted(int(counts[rare]), "test image")
            return f"Too few to tell: the class “{results.classes[rare]}” has only {images}."
        return f"Too few to tell: the run has only {counted(results.n, 'test image')}."
    if not decision.has_evidence(results):
        leaked = int(decision.leaked(results).sum())
        return (
            f"These scores cannot be trusted: {leaked:,} of the {results.n:,} test images leak "
            "from the training data."
        )
    unit = "" if metric(results) == "accuracy" else f" in {metric(results)}"
    guess = (
        f"{beside_guessing(results, decision.standings(results))}, which scores "
        f"{percent(chance(results))}{unit}"
    )
    if len(results.models) == 1:
        return capitalised(f"{called(results.models[0])} is {guess}.")
    return f"No model can be recommended: they are {guess}."


def reasons(results: Results) -> Iterator[str]:
    if model := decision.recommended(results):
        yield from _on_choice(results, model)
        yield from _on_weak_spots(results, model)
        yield from _on_regressions(results, model)
        yield from _on_precision(results, model)
    elif any(each.beats_chance for each in decision.standings(results)):
        yield from _on_regressions(results, None)


def _on_choice(results: Results, model: str) -> Iterator[str]:
    base, gains = decision.baseline(results), decision.overall_gains(results)
    rivals = [each for each in decision.standings(results) if each.model != model]
    if model in gains:
        gain = gains[model]
        yield (
            f"{capitalised(called(model))} is {points(gain.gain)} "
            f"{'above' if gain.gain >= 0 else 'below'} the baseline, {called(base)}, "
            f"{_scope(results)}{'' if gain.is_significant else f', which is {gain.doubt}'}. "
            f"{_best_gain(results, model, base)}Its {_worst_loss(results, model, base)}."
        )
        weights = family_weights(decision.ranked_tests(results))
        level = [
            each.model
            for each in rivals
            if each.model != base
            and each.beats_chance
            and (lead := weighted_difference(results, model, each.model, weights))
            and not lead.is_clear_gain
        ]
        if level:
            verb = "is" if len(level) == 1 else "are"
            yield capitalised(f"{several(level)} {verb} not significantly below {called(model)}.")
    elif rivals and (best := rivals[0]).model in gains:
        gain = gains[best.model]
        doubt = f", a lead that is {gain.doubt}" if gain.gain > 0 else ""
        yield (
            f"No model clearly beats the baseline, {called(base)}: "
            f"{called(best.model)} scores {percent(best.overall.value)} {_scope(results)}{doubt}."
        )


def cost(results: Results) -> str:
    """What changing from the baseline to the recommended model costs, if the verdict advises it."""
    model, base = decision.recommended(results), results.baseline
    if not model or not base or model == base:
        return ""
    return f"Beside {called(base)}, its {_worst_loss(results, model, base)}."


def _best_gain(results: Results, model: str, base: str) -> str:
    """Under a single corruption, if there is a choice of tests."""
    tests = decision.ranked_tests(results)
    scores = {
        each: [decision.score(results, name, each).value for name in (model, base)]
        for each in tests
        if len(each.steps) == 1 and len(tests) > 1
    }
    best = max(scores, key=lambda each: scores[each][0] - scores[each][1], default=None)
    if best is None or scores[best][0] <= scores[best][1]:
        return ""
    ours, theirs = map(percent, scores[best])
    return f"It gains most {situation(best)}: {ours} against {theirs}. "


def _worst_loss(results: Results, model: str, other: str) -> str:
    """On any test, whether or not it matters. Fits after "its"."""
    scores = {
        each: [decision.score(results, name, each).value for name in (model, other)]
        for each in decision.shared_tests(results, model, other)
    }
    worst = min(scores, key=lambda each: scores[each][0] - scores[each][1])
    ours, theirs = scores[worst]
    if ours >= theirs:
        return "score is no lower on any test"
    sample = "".join(f" on a sample of {n:,}" for n in results.sample_sizes(worst)[:1])
    found = differences(results).get((model, other, worst)) if sample else None
    doubt = f", which is {found.doubt}" if found and not found.is_significant else ""
    return (
        f"worst loss is {points(theirs - ours)} {situation(worst)}: {percent(ours)} against "
        f"{percent(theirs)}{sample}{doubt}"
    )


def telling_spots(results: Results, model: str) -> list[WeakSpot]:
    """The worst few. A chain is nearly always worse than its parts, which say more of the cause."""
    spots = decision.weak_spots(results, model)
    alone = {each.condition.steps[0].name for each in spots if len(each.condition.steps) == 1}
    return [
        spot
        for spot in spots
        if len(steps := spot.condition.steps) == 1 or not alone & {step.name for step in steps}
    ][:_MOST_NAMED]


def _on_weak_spots(results: Results, model: str) -> Iterator[str]:
    if telling := telling_spots(results, model):
        rest = len(decision.weak_spots(results, model)) - len(telling)
        more = f" It has {counted(rest, 'more weak spot')}." if rest else ""
        yield capitalised(f"{called(model)} falls to {listed([*map(_at, telling)])}.{more}")
        remedies = {_remedy(results, spot): spot.condition for spot in reversed(telling)}
        for other, condition in reversed(remedies.items()):
            if other:
                there = percent(decision.score(results, other, condition).value)
                yield (
                    f"{capitalised(called(other))} scores {there} {situation(condition)}. "
                    f"Beside {called(model)}, its {_worst_loss(results, other, model)}."
                )
    elif tests := decision.judged_tests(results, model):
        yield _no_weak_spot(results, model, tests)
    else:
        yield "The verdict rests on clean images alone, so it says nothing about corruption."


def _no_weak_spot(results: Results, model: str, tests: list[Condition]) -> str:
    lowest = decision.score(results, model, tests[0])
    text = (
        f"The lowest score of {called(model)} is {percent(lowest.value)} {situation(tests[0])} "
        f"(95% interval {interval(lowest)})."
    )
    if clean := metric_score(results, model, CLEAN):
        text += (
            f" No weak spot shows, but a loss of {points(max(clean.high - lowest.low, 0))} from "
            f"clean images cannot be ruled out, and nothing is known beyond the "
            f"{counted(len(tests), 'corrupted test')}."
        )
    return text


def _remedy(results: Results, spot: WeakSpot) -> str | None:
    """The model that does best there, if it clearly wins back a fair part of the loss."""
    scores = {
        each.model: found
        for each in decision.standings(results)
        if each.beats_chance and (found := metric_score(results, each.model, spot.condition))
    }
    best = max(scores, key=lambda model: scores[model].value)
    is_enough = scores[best].value - spot.score >= _LEAST_WON_BACK * (spot.clean_score - spot.score)
    return best if is_enough and scores[best].low > scores[spot.model].high else None


def _on_regressions(results: Results, chosen: str | None) -> Iterator[str]:
    losses: dict[str, list[Regression]] = {}
    for each in sorted(decision.regressions(results), key=lambda r: (r.model != chosen, -r.loss)):
        losses.setdefault(each.model, []).append(each)
    base = called(decision.baseline(results))
    for model, found in list(losses.items())[:_MOST_NAMED]:
        # The loss on clean images is never left to the count.
        named = [found[0], *(each for each in found[1:] if each.condition == CLEAN)]
        rest = sum(isinstance(each.condition, Condition) for each in found if each not in named)
        places = [
            f"{_where(each)} ({percent(each.score)} against {percent(each.baseline_score)})"
            for each in named
        ]
        places += [f"on {counted(rest, 'more test')}"] if rest else []
        yield capitalised(f"{called(model)} is significantly worse than {base} {listed(places)}.")
    if others := list(losses)[_MOST_NAMED:]:
        verb = "is" if len(others) == 1 else "are"
        yield capitalised(f"{several(others, len(others))} {verb} also worse on some tests.")


def _on_precision(results: Results, model: str) -> Iterator[str]:
    if (clean := metric_score(results, model, CLEAN)) and (plain := results.score(model, CLEAN)):
        yield (
            f"On {counted(plain.n, 'clean test image')}, the {metric(results)} of {called(model)} "
            f"has a 95% interval of {interval(clean)}. Guessing scores {percent(chance(results))}."
        )
    if sizes := results.sample_sizes():
        yield f"Corrupted tests were scored on samples of {extent(sizes)} of those images."


def _scope(results: Results) -> str:
    tests = decision.ranked_tests(results)
    if len(tests) == 1:
        return situation(tests[0])
    if set(results.run.study.matters).issuperset(tests):
        return f"over the {len(tests)} tests that matter"
    families = len(by_family(tests))
    return f"over {len(tests)} tests{f' in {families} families' if families > 1 else ''}"


def _at(spot: WeakSpot) -> str:
    return f"{percent(spot.score)} {situation(spot.condition)}"


def _where(regression: Regression) -> str:
    place = regression.condition
    return situation(place) if isinstance(place, Condition) else "on average under corruption"
