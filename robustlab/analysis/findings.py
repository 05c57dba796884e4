"""What the numbers say, in a few plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from robustlab.analysis import robustness
from robustlab.analysis.classes import swapped_classes
from robustlab.analysis.comparison import Difference, best_model, differences
from robustlab.analysis.denoisers import denoiser_controls, is_control
from robustlab.analysis.results import Results, Score, remembered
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
from robustlab.models.recipe import TrainedRecipe

# Of what a corruption took. On many images, even 10% to 12% is significant, but it is no fix.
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
        *writer.on_unequal_training(),
        *writer.on_denoiser(),
        *writer.on_profile(),
        *writer.on_swaps(),
        *results.notes,
    )
    return Findings(writer.headline(), sentences)


class _Writer:
    """Words the comparison with the baseline model."""

    def __init__(self, results: Results, baseline: str) -> None:
        self.results, self.baseline = results, baseline
        self.conditions = robustness.main_conditions(results)
        self.tests = differences(results)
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
        return ours.kind == theirs.kind

    def is_trained_here(self, model: str) -> bool:
        return isinstance(self.results.model(model).recipe, TrainedRecipe)

    def fix(self, condition: Condition) -> tuple[str, Difference] | None:
        """The model furthest above the baseline, preferring one that is clearly above it.

        Another kind of classifier counts only if the baseline has no variant of its own kind.
        A model from elsewhere neither is a fix nor has one here: it is simply another model.
        """
        others = [
            model
            for model in self.results.models
            if (model, self.baseline, condition) in self.tests
            and all(map(self.is_trained_here, (model, self.baseline)))
        ]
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
        condition = CLEAN if self.clean else self.conditions[0]
        best = best_model(self.results, condition) or base
        return f"“{best}” scores {self.says(best, condition)} {situation(condition)}."

    def on_clean_images(self) -> Iterator[str]:
        best = best_model(self.results, CLEAN)
        if best is None:
            return
        score = self.score(best, CLEAN)
        others = [model for model in self.results.models_under(CLEAN) if model != best]
        level = [
            f"“{model}”" for model in others if not self.tests[best, model, CLEAN].is_significant
        ]
        verdict = ""
        if others and not level:
            verdict = ", significantly the best"
        elif len(level) > 3:
            verdict = f"; {len(level)} other models are not significantly below it"
        elif level:
            verdict = (
                f"; {listed(level)} {'is' if len(level) == 1 else 'are'} not significantly below it"
            )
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
            best = best_model(self.results, condition) or self.baseline
            if best != self.baseline and self.tests[best, self.baseline, condition].is_significant:
                yield f"“{best}” scores {self.says(best, condition)} there."
            return
        model, difference = fix
        if difference.gain <= 0:
            yield "No fix that was tried does better there."
        elif not difference.is_significant:
            yield (
                f"No fix is clearly better there: “{model}” scores {self.says(model, condition)}, "
                f"which is {difference.doubt}."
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
        if not cost.is_significant:
            return f"; on clean images the difference is {cost.doubt}"
        return f"; it {'gains' if cost.gain > 0 else 'costs'} {points(cost.gain)} on clean images"

    def on_unequal_training(self) -> Iterator[str]:
        """A recipe must not get the credit for more epochs or other batches."""

        def training(model: str) -> str:
            record = self.results.model(model).repeats[0].record
            if not record.schedule:
                return ""
            epochs, size = counted(record.schedule.epochs, "epoch"), record.schedule.batch_size
            method = f" (method {record.revision})" if len(revisions) > 1 else ""
            return f"{epochs} in batches of {size}{method}"

        revisions = {m.record.revision for run in self.results.runs for m in run.models}
        own = training(self.baseline)
        others = [f"“{m}” {t}" for m in self.results.models if (t := training(m)) not in ("", own)]
        if own and others:
            named = others if len(others) <= 3 else [*others[:2], f"{len(others) - 2} more differ"]
            yield (
                f"Recipes are not the only difference: "
                f"“{self.baseline}” had {listed([own, *named])}. "
                "Set the epochs and batch size to train all alike."
            )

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
                    f"“{control}”: {change if effect.is_significant else effect.doubt}."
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
