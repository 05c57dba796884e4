"""The verdict, with what a published study adds to it."""

from collections.abc import Iterator
from dataclasses import replace

from robustlab.analysis import ALL, Results, Verdict, verdict
from robustlab.analysis.comparison import differences
from robustlab.analysis.denoisers import denoiser_controls
from robustlab.analysis.results import remembered
from robustlab.analysis.wording import called, counted, listed, percent, situation
from robustlab.corruptions import CLEAN
from robustlab.papers.published import replications
from robustlab.papers.string_scores import string_readers, string_scores


@remembered
def study_findings(results: Results) -> Verdict:
    found = verdict(results)
    if found.recommended and (own := _rescue_headline(results) or _strings_headline(results)):
        found = replace(found, headline=own, reasons=(found.headline, *found.reasons))
    return replace(found, remarks=(*found.remarks, *_on_strings(results), *_on_published(results)))


def _rescue_headline(results: Results) -> str | None:
    """What PCA gains where it has only a corrupted training set to learn from and repair."""
    helped = [
        effect.is_clear_gain
        for model, control in denoiser_controls(results).items()
        if (denoiser := results.model(model).recipe.denoiser)
        and (denoiser.fit_on, denoiser.apply_to) == ("corrupted", "training")
        and (effect := differences(results).get((model, control, CLEAN)))
    ]
    if len(helped) < 2:
        return None
    return (
        f"PCA fitted on a corrupted training set gives {sum(helped) or 'none'} of "
        f"{len(helped)} classifiers a clear gain over its control on clean images."
    )


def _strings_headline(results: Results) -> str | None:
    if results.baseline is None or results.baseline not in string_readers(results):
        return None
    longest = string_scores(results, results.baseline)[-1]
    return (
        f"In rotated strings of {longest.length}, {called(results.baseline)} reads "
        f"{percent(longest.images_together.value)} of images with context and "
        f"{percent(longest.images_alone.value)} without."
    )


def _on_strings(results: Results) -> Iterator[str]:
    parts = [(part, model) for part in results.by_source() for model in string_readers(part)[:1]]
    for part, model in parts:
        longest = string_scores(part, model)[-1]
        source = "" if part.subset == ALL else f" from {part.subset}"
        alone, together = longest.images_alone, longest.images_together
        overlap = alone.low <= together.high and together.low <= alone.high
        caveat = "; the intervals overlap" if overlap else ""
        yield (
            f"When strings of {counted(longest.length, 'image')}{source} vote on their angle, "
            f"{called(model)} misreads {percent(1 - together.value)} of the images, against "
            f"{percent(1 - alone.value)} one at a time{caveat}."
        )


def _on_published(results: Results) -> Iterator[str]:
    if not (compared := replications(results)):
        return
    differing = [each for each in compared if not each.agrees]
    if not differing:
        yield f"The published figures are reproduced ({len(compared)} compared)."
        return
    widest = max(differing, key=lambda each: abs(each.gap))
    published, higher = widest.published, sum(each.gap > 0 for each in differing)
    subset = f" ({published.subset})" if published.subset != ALL else ""
    sides = {"higher": higher, "lower": len(differing) - higher}
    split = listed([f"{count} {side}" for side, count in sides.items() if count])
    yield (
        f"Ours differ from {len(differing)} of {counted(len(compared), 'published figure')} "
        f"({split} here). The widest gap is for "
        f"{called(widest.model)} {situation(published.condition)}{subset}: "
        f"{percent(widest.ours.value)} here, {published.accuracy:g}% published."
    )
