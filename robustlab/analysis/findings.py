"""What the numbers say, in a few plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from robustlab.analysis import robustness
from robustlab.analysis.classes import swapped_classes
from robustlab.analysis.comparison import Difference, best_model, differences
from robustlab.analysis.experiments import (
    denoiser_controls,
    is_control,
    replications,
    string_readers,
    string_scores,
)
from robustlab.analysis.results import ALL, Results, Score, remembered
from robustlab.analysis.wording import (
    counted,
    described,
    interval,
    listed,
    percent,
    points,
    situation,
)
from robustlab.corruptions import CLEAN, Condition

# Of what a corruption took. On many images, even 10% to 12% is more than noise, but it is no fix.
_LEAST_WON_BACK = 0.25


@dataclass(frozen=True, slots=True)
class Findings:
    headline: str
    sentences: tuple[str, ...]


@remembered
def findings(results: Results) -> Findings:
    if results.baseline is None:
        return Findings("No model has finished yet.", results.notes)
    writer = _Writer(results, results.baseline)
    sentences = (
        *writer.on_clean_images(),
        *writer.on_weak_spots(),
        *writer.on_denoiser(),
        *writer.on_profile(),
        *writer.on_swaps(),
        *_on_strings(results),
        *_on_published(results),
        *results.notes,
    )
    return Findings(writer.headline(), sentences)


class _Writer:
    """Words the comparison with the baseline model, from the main table's own tests."""

    def __init__(self, results: Results, baseline: str) -> None:
        self.results, self.baseline = results, baseline
        self.conditions = robustness.main_conditions(results)
        self.tests = differences(results, self.conditions)
        self.clean = results.score(baseline, CLEAN)
        weakest = [
            condition
            for condition in robustness.weakest_conditions(results, baseline)
            if condition in self.conditions
            and (not self.clean or self.score(baseline, condition).high < self.clean.low)
        ]
        # A chain is nearly always worse than its parts, which say more about the cause.
        single = [each for each in weakest if len(each.steps) == 1]
        self.weak_spots, self.lesser_spots = single[:2] or weakest[:1], single[2:]

    def score(self, model: str, condition: Condition) -> Score:
        score = self.results.score(model, condition)
        assert score
        return score

    def says(self, model: str, condition: Condition) -> str:
        return percent(self.score(model, condition).value)

    def is_variant(self, model: str) -> bool:
        """Whether it is the same kind of classifier as the baseline."""
        ours, theirs = (self.results.model(name).recipe for name in (model, self.baseline))
        return ours.classifier == theirs.classifier

    def fix(self, condition: Condition) -> tuple[str, Difference] | None:
        """The model furthest above the baseline, preferring one that is clearly above it.

        Another kind of classifier counts only if the baseline has no variant of its own kind.
        """
        others = [m for m in self.results.models if (m, self.baseline, condition) in self.tests]
        variants = [model for model in others if self.is_variant(model)]
        gains = {model: self.tests[model, self.baseline, condition] for model in variants or others}
        clear = tuple(m for m, each in gains.items() if each.is_clear_gain)
        best = best_model(self.results, condition, clear or tuple(gains)) if gains else None
        return (best, gains[best]) if best else None

    def remedy(self, condition: Condition) -> str | None:
        """The fix, if it clearly wins back a fair part of the baseline's loss."""
        if not (fix := self.fix(condition)):
            return None
        model, difference = fix
        loss = self.clean.value - self.score(self.baseline, condition).value if self.clean else 0
        is_enough = difference.is_clear_gain and difference.gain >= _LEAST_WON_BACK * loss
        return model if is_enough else None

    def headline(self) -> str:
        base = self.baseline
        if len(rescues := self._rescues()) > 1:
            helped = sum(effect.is_clear_gain for effect in rescues)
            return (
                f"PCA fitted on a corrupted training set gives {helped or 'none'} of "
                f"{len(rescues)} classifiers a clear gain over its control on clean images."
            )
        for condition in self.weak_spots:
            if model := self.remedy(condition):
                verb = "falls to" if self.clean else "scores"
                return (
                    f"“{model}” keeps {self.says(model, condition)} {situation(condition)}, "
                    f"where “{base}” {verb} {self.says(base, condition)}."
                )
        if self.weak_spots and self.clean:
            worst = self.weak_spots[0]
            return (
                f"“{base}” falls from {percent(self.clean.value)} to {self.says(base, worst)} "
                f"{situation(worst)}."
            )
        for reader in string_readers(self.results)[:1]:
            longest = string_scores(self.results, reader)[-1]
            return (
                f"In turned strings of {longest.length}, “{reader}” reads "
                f"{percent(longest.images_together.value)} of images with context and "
                f"{percent(longest.images_alone.value)} without."
            )
        condition = CLEAN if self.clean else self.conditions[0]
        best = best_model(self.results, condition) or base
        return f"“{best}” scores {self.says(best, condition)} {situation(condition)}."

    def _rescues(self) -> list[Difference]:
        """What PCA gains where it has only a corrupted training set to learn from and repair."""
        return [
            effect
            for model, control in denoiser_controls(self.results).items()
            if (denoiser := self.results.model(model).recipe.denoiser)
            and (denoiser.fit_on, denoiser.apply_to) == ("corrupted", "training")
            and (effect := self.tests.get((model, control, CLEAN)))
        ]

    def on_clean_images(self) -> Iterator[str]:
        best = best_model(self.results, CLEAN)
        if best is None:
            return
        score = self.score(best, CLEAN)
        others = [model for model in self.results.models_under(CLEAN) if model != best]
        level = [f"“{model}”" for model in others if self.tests[best, model, CLEAN].within_noise]
        verdict = ""
        if others and not level:
            verdict = ", the best by more than noise"
        elif len(level) > 3:
            verdict = f"; {len(level)} other models are within noise of it"
        elif level:
            verdict = f"; {listed(level)} {'is' if len(level) == 1 else 'are'} within noise of it"
        yield (
            f"On {counted(score.n, 'clean test image')} “{best}” scores {percent(score.value)} "
            f"(95% interval {interval(score)}){verdict}."
        )

    def on_weak_spots(self) -> Iterator[str]:
        base = self.baseline
        tested = robustness.weakest_conditions(self.results, base)
        corrupted = [c for c in self.results.conditions if c.steps and self.results.scored(base, c)]
        if not self.weak_spots and self.clean and tested:
            lowest = f"{self.says(base, tested[0])} {situation(tested[0])}"
            opening = (
                f"No corruption tested clearly hurts “{base}”: its lowest score is"
                if len(corrupted) > 1
                else f"“{base}” is not clearly hurt: it scores"
            )
            yield f"{opening} {lowest}, and that interval overlaps the clean one."
        for rank, condition in enumerate(self.weak_spots):
            # Chains are ranked only where no single corruption hurts.
            kind = "corruption" if len(condition.steps) == 1 else "condition"
            rivals = [each for each in tested if len(each.steps) == 1 or kind == "condition"]
            where = f"{described(condition)}, at {self.says(base, condition)}."
            if rank:
                sentence = f"Next comes {where}"
            elif len(rivals) > 1:
                sentence = f"The worst {kind} for “{base}” is {where}"
            elif len(corrupted) > 1 and condition == tested[0]:
                sentence = f"“{base}” does worst under {where}"
            else:
                sentence = self._unranked(condition)
            yield " ".join([sentence, *self._on_fix(condition)])
        named = set(map(self.remedy, self.weak_spots)) | {None}
        for condition in [each for each in self.lesser_spots if self.remedy(each) not in named][:1]:
            yield " ".join([self._unranked(condition), *self._on_fix(condition)])

    def _unranked(self, condition: Condition) -> str:
        score = self.says(self.baseline, condition)
        return f"Under {described(condition)}, “{self.baseline}” scores {score}."

    def _on_fix(self, condition: Condition) -> Iterator[str]:
        if not (fix := self.fix(condition)):
            return
        model, difference = fix
        if difference.gain <= 0:
            yield "No fix that was tried does better there."
        elif difference.within_noise:
            yield (
                f"No fix is clearly better there: “{model}” scores {self.says(model, condition)}, "
                f"{difference.noise}."
            )
        elif not self.remedy(condition):
            yield f"No fix wins back much: “{model}” does best, with {self.says(model, condition)}."
        else:
            rival = best_model(self.results, condition) or model
            among = "" if self.is_variant(rival) or rival == model else " with the same classifier"
            yield (
                f"The best fix{among} is “{model}”, with "
                f"{self.says(model, condition)}{self._cost(model)}."
            )

    def _cost(self, model: str) -> str:
        cost = self.tests.get((model, self.baseline, CLEAN))
        if cost is None:
            return ""
        if cost.within_noise:
            return f"; on clean images the two are {cost.noise}"
        return f"; it {'gains' if cost.gain > 0 else 'costs'} {points(cost.gain)} on clean images"

    def on_denoiser(self) -> Iterator[str]:
        """Under the strongest noise or, if only training images are denoised, on clean ones."""
        noise = robustness.sweeps(self.results).get(robustness.NOISE)
        noisiest = list(noise.stated.values())[-1] if noise else CLEAN
        for model, control in denoiser_controls(self.results).items():
            condition = noisiest if self.results.model(model).recipe.denoises_input else CLEAN
            if effect := self.tests.get((model, control, condition)):
                change = f"it {'gains' if effect.gain > 0 else 'loses'} {points(effect.gain)}"
                yield (
                    f"With PCA, “{model}” scores {self.says(model, condition)} "
                    f"{situation(condition)}, against {self.says(control, condition)} for "
                    f"“{control}”: {effect.noise if effect.within_noise else change}."
                )
                if not effect.is_clear_gain:
                    yield from self._on_other_denoisers(control, condition)

    def _on_other_denoisers(self, control: str, condition: Condition) -> Iterator[str]:
        """One setting that fails must not pass for PCA as a whole."""
        better = tuple(
            model
            for model in self.results.models_under(condition)
            if is_control(self.results, control, model)
            and self.tests[model, control, condition].is_clear_gain
        )
        if better and (best := best_model(self.results, condition, better)):
            yield f"“{best}” does beat “{control}” there, with {self.says(best, condition)}."

    def on_profile(self) -> Iterator[str]:
        results = self.results
        errors = {
            model: found
            for model in results.models
            if (found := robustness.mean_corruption_error(results, model))
        }
        if not errors:
            return
        best = min(errors, key=lambda model: errors[model].error.value)
        error, base = errors[best].error, errors.get(self.baseline)
        sentence = (
            f"Over {counted(errors[best].corruptions, 'corruption')} at five severities, “{best}” "
            f"has {'the lowest mean error,' if len(errors) > 1 else 'a mean error of'} "
            f"{percent(error.value)}"
        )
        if base and best != self.baseline:
            sentence += f", against {percent(base.error.value)} for “{self.baseline}”"
            sentence += " (their intervals overlap)" if error.high >= base.error.low else ""
        unseen = robustness.mean_corruption_error(results, best, seen=False)
        if unseen and unseen.relative and unseen.corruptions < errors[best].corruptions:
            sentence += (
                f". On the {unseen.corruptions} that it never trained on, it makes "
                f"{unseen.relative:.2f} times the errors of “{self.baseline}”"
            )
        yield f"{sentence}."

    def on_swaps(self) -> Iterator[str]:
        for swap in swapped_classes(self.results, self.baseline)[:1]:
            first, second = (self.results.classes[at] for at in (swap.first, swap.second))
            yield (
                f"Under {described(swap.condition)}, “{self.baseline}” reads "
                f"{percent(swap.forward.value, 0)} of class “{first}” as “{second}”, and the "
                f"reverse holds for {percent(swap.backward.value, 0)}."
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
            f"“{model}” misreads {percent(1 - together.value)} of the images, against "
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
        f"“{widest.model}” {situation(published.condition)}{subset}: "
        f"{percent(widest.ours.value)} here, {published.accuracy:g}% published."
    )
