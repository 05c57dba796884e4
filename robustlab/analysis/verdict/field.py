"""What the field sets and the fixes add to a verdict."""

from collections.abc import Iterator
from dataclasses import replace

from robustlab.analysis.comparison import weighted_difference
from robustlab.analysis.field import (
    Change,
    FieldGap,
    FixOutcome,
    field_gaps,
    fix_outcomes,
    on_field,
)
from robustlab.analysis.results import ALL, Results
from robustlab.analysis.verdict.decision import FEWEST_IMAGES
from robustlab.analysis.verdict.value import Doubt, Verdict
from robustlab.analysis.wording import (
    called,
    capitalised,
    counted,
    interval,
    listed,
    percent,
    points,
)
from robustlab.corruptions import CLEAN
from robustlab.study.fields.records import FieldRecord

# A smaller rise in one class's share of the predictions is not worth a sentence.
_NOTABLE_RISE = 0.1
# A fix that loses more on clean images has that in its first sentence.
_NOTABLE_COST = 0.02
_VERBS = {"helped": "helped", "hurt": "made it worse", "no-clear-gain": "did not clearly help"}


def with_field(found: Verdict, results: Results) -> Verdict:
    """A poor score in the field, or a fix that failed, never hides behind the headline."""
    if results.subset != ALL or not (results.run.fields or results.run.manifest.fixes):
        return found
    gaps, fixes = field_gaps(results), fix_outcomes(results)
    model = found.recommended or found.baseline or ""
    if not any(each.model == model and each.score for each in gaps):
        # No field image can judge this fix, so its original's score is all that is known.
        model = next((e.record.original for e in fixes if e.record.model == model), model)
    scored = [each for each in gaps if each.model == model and each.score]
    worst = min(scored, key=lambda each: each.score.value if each.score else 1, default=None)
    headline = [found.headline]
    if worst and worst.score:
        subject = "it" if len(results.models) == 1 else called(model)
        headline.append(f"In the field, on {worst.field}, {subject} {_scores(worst)}.")
    headline += [f"{_outcome(each)}." for each in fixes[-1:] if each.outcome != "helped"]
    about = fixes[-1].record.original if fixes else model
    reasons = [sentence for each in reversed(fixes) for sentence in fix_sentences(each, results)]
    for field in results.run.fields:
        reasons += gap_sentences(results, field.record, about)
        reasons += diagnosis_sentences(results, field.record, about)
    return replace(
        found,
        headline=" ".join(headline),
        doubts=(*found.doubts, *(d for f in results.run.fields for d in field_doubts(f.record))),
        reasons=(*(each for each in reasons if each not in headline), *found.reasons),
        fields=results.run.manifest.fields,
        field_gaps=gaps,
        fixes=fixes,
    )


def field_doubts(record: FieldRecord) -> Iterator[Doubt]:
    doubts = list(record.doubts)
    if record.is_labelled and record.count < FEWEST_IMAGES:
        doubts.append(f"With only {counted(record.count, 'image')}, its scores are rough.")
    if doubts:
        yield Doubt("field", f"The field set {record.name}: {' '.join(doubts)}")


def gap_sentences(results: Results, record: FieldRecord, model: str) -> Iterator[str]:
    gaps = _gaps(results, record)
    if not (gap := gaps.get(model)):
        yield capitalised(f"{called(model)} has not been scored on {record.name}.")
    elif gap.score:
        yield _on_score(gap)
        yield from _on_better(results, gap, list(gaps.values()))
    elif record.is_labelled:
        yield f"Every image of {record.name} shaped {called(model)}, so none can judge it."
    else:
        yield _on_shift(gap)


def diagnosis_sentences(results: Results, record: FieldRecord, model: str) -> Iterator[str]:
    if record.diagnosis is None:
        yield f"There are too few photos for a diagnosis of {record.name}."
        return
    yield f"{record.name}: " * (len(results.run.fields) > 1) + record.diagnosis.sentence
    if (gap := _gaps(results, record).get(model)) and gap.simulated:
        share = "" if gap.explained is None else percent(gap.explained, 0)
        yield (
            f"On test images made to look like that, {called(model)} scores "
            f"{percent(gap.simulated.value)}"
            f"{share and f', which explains {share} of the accuracy gap'}."
        )


def _gaps(results: Results, record: FieldRecord) -> dict[str, FieldGap]:
    return {each.model: each for each in field_gaps(results) if each.field == record.name}


def _scores(gap: FieldGap) -> str:
    assert gap.score
    verb = "scores" if gap.metric == "accuracy" else f"has a {gap.metric} of"
    return f"{verb} {percent(gap.score.value)}"


def _on_score(gap: FieldGap) -> str:
    assert gap.score
    text = (
        f"On {counted(gap.images, 'image')} from {gap.field}, {called(gap.model)} {_scores(gap)} "
        f"(95% interval {interval(gap.score)})"
    )
    if not gap.home or gap.gap is None:
        return f"{text}."
    ending = f"a gap of {points(gap.gap)}" if gap.is_clear else "no clear loss"
    return f"{text}, against {percent(gap.home.value)} at home: {ending}."


def _on_shift(gap: FieldGap) -> str:
    confidence, share = gap.confidence, gap.favourite_share
    rise = (
        f", and it calls {percent(share.field, 0)} of the images “{gap.favourite}”, against "
        f"{percent(share.home, 0)}"
    ) * (share.field - share.home >= _NOTABLE_RISE)
    return (
        f"{gap.field} has no labels, so accuracy there is unknown. The mean confidence of "
        f"{called(gap.model)} is {percent(confidence.field, 0)} there, against "
        f"{percent(confidence.home, 0)} at home{rise}."
    )


def _on_better(results: Results, gap: FieldGap, gaps: list[FieldGap]) -> Iterator[str]:
    """A fix has sentences of its own."""
    fixed = [each.model for each in results.run.manifest.fixes]
    rivals = [each for each in gaps if each.score and each.model not in fixed]
    best = max(rivals, key=lambda each: each.score.value if each.score else 0, default=gap)
    there = on_field(results, gap.field)
    lead = weighted_difference(there, best.model, gap.model, {CLEAN: 1})
    if lead and replace(lead, p=lead.p * max(1, len(rivals) - 1)).is_clear_gain:
        yield capitalised(f"{called(best.model)} does better on {gap.field}: it {_scores(best)}.")


def _outcome(fix: FixOutcome) -> str:
    name = f"The fix of {called(fix.record.original)}"
    if not fix.deciding:
        return f"{name} has not been tested on what it trained on"
    where = "in the field" if fix.fields else "under the corruptions that it trained on"
    return f"{name} {_VERBS[fix.outcome]} {where}"


def _with_figures(fix: FixOutcome) -> str:
    figures = listed([_moved(each, named=bool(fix.fields)) for each in fix.deciding])
    text, clean = ": ".join(filter(None, [_outcome(fix), figures])), fix.clean
    if clean and clean.is_clear_loss and -clean.difference.gain > _NOTABLE_COST:
        return f"{text}, and it costs {points(clean.difference.gain)} on clean images."
    return f"{text}."


def fix_sentences(fix: FixOutcome, results: Results) -> Iterator[str]:
    yield _with_figures(fix)
    places = {
        "On what it trained on": fix.trained if fix.fields else None,
        "On corruptions that it never saw": fix.unseen,
        "On clean images": fix.clean,
    }
    others = (f"{place}: {_moved(change)}." for place, change in places.items() if change)
    yield " ".join([f"The fixed model is “{fix.record.model}”.", *others])
    if results.run.fields and not fix.fields:
        yield (
            "Whether that carries over to the field is not measured: it takes labelled field "
            "photos that did not shape the fix."
        )


def _moved(change: Change, *, named: bool = False) -> str:
    where = f" on {counted(change.images, 'held-out image')} of {change.field}" * named
    if change.after == change.before:
        return f"{percent(change.after)} before and after{where}"
    doubt = "" if change.difference.is_significant else f" ({change.difference.doubt})"
    return f"from {percent(change.before)} to {percent(change.after)}{where}{doubt}"
