"""What else a run shows, beside the choice of a model."""

from collections.abc import Iterator

from robustlab.analysis import robustness
from robustlab.analysis.classes import swapped_classes
from robustlab.analysis.comparison import Difference, differences, weighted_difference
from robustlab.analysis.denoisers import denoiser_controls, is_control
from robustlab.analysis.metric import metric
from robustlab.analysis.results import Results
from robustlab.analysis.verdict import decision
from robustlab.analysis.wording import (
    called,
    capitalised,
    counted,
    described,
    listed,
    percent,
    points,
    situation,
)
from robustlab.corruptions import CLEAN, Condition

_NEARLY_ALL = 0.9


def remarks(results: Results) -> Iterator[str]:
    """Nothing is read into scores that support no model."""
    if (trial := results.run.manifest.network_trial) and not trial.offline:
        yield str(trial)
    yield from _on_reach(results)
    if decision.recommended(results):
        for topic in (_on_unequal_training, _on_denoiser, _on_profile, _on_swaps):
            yield from topic(results)


def _on_reach(results: Results) -> Iterator[str]:
    """A corruption that did nothing must not pass for one that did no harm."""
    for name, fraction in results.run.manifest.revisions.reach.items():
        if fraction < _NEARLY_ALL:
            share = f"only about {percent(fraction, 0)}" if fraction else "few or none"
            yield (
                f"{name} changes {share} of the test images, as it needs a plain background. "
                "The others are scored as they are, so its scores understate the harm."
            )


def _on_unequal_training(results: Results) -> Iterator[str]:
    """A recipe must not get the credit for more epochs or other batches."""

    def training(model: str) -> str:
        record = results.model(model).repeats[0].record
        if not record.schedule:
            return ""
        epochs, size = counted(record.schedule.epochs, "epoch"), record.schedule.batch_size
        method = f" (method {record.revision})" if len(revisions) > 1 else ""
        return f"{epochs} in batches of {size}{method}"

    records = (model.record for run in results.runs for model in run.models)
    revisions = {record.revision for record in records if record.schedule}
    base = decision.baseline(results)
    own = training(base)
    others = [f"{called(m)} {t}" for m in results.models if (t := training(m)) not in ("", own)]
    if own and others:
        named = others if len(others) <= 3 else [*others[:2], f"{len(others) - 2} more differ"]
        yield (
            f"Recipes are not the only difference: {called(base)} had {listed([own, *named])}. "
            "Set the epochs and batch size to train all alike."
        )


def _on_denoiser(results: Results) -> Iterator[str]:
    """Under the strongest noise or, if only training images are denoised, on clean ones."""
    noise = robustness.sweeps(results).get(robustness.NOISE)
    noisiest = list(noise.stated.values())[-1] if noise else CLEAN
    for model, control in denoiser_controls(results).items():
        condition = noisiest if results.model(model).recipe.denoises_input else CLEAN
        if not (effect := _effect(results, model, control, condition)):
            continue
        change = f"it {'gains' if effect.gain > 0 else 'loses'} {points(effect.gain)}"
        yield (
            f"With PCA, {called(model)} scores {_says(results, model, condition)} "
            f"{situation(condition)}, against {_says(results, control, condition)} for "
            f"{called(control)}: {change if effect.is_significant else effect.doubt}."
        )
        if not effect.is_clear_gain:
            yield from _on_other_denoisers(results, control, condition)


def _on_other_denoisers(results: Results, control: str, condition: Condition) -> Iterator[str]:
    """One setting that fails must not pass for PCA as a whole."""
    gains = {
        model: effect.gain
        for model in results.models_under(condition)
        if is_control(results, control, model)
        and (effect := _effect(results, model, control, condition))
        and effect.is_clear_gain
    }
    if best := max(gains, key=gains.__getitem__, default=None):
        yield capitalised(
            f"{called(best)} does beat {called(control)} there, with "
            f"{_says(results, best, condition)}."
        )


def _effect(results: Results, model: str, control: str, condition: Condition) -> Difference | None:
    """As in the table of paired tests, unless that is in another metric."""
    if metric(results) == "accuracy":
        return differences(results).get((model, control, condition))
    return weighted_difference(results, model, control, {condition: 1})


def _on_profile(results: Results) -> Iterator[str]:
    errors = {
        model: found
        for model in results.models
        if (found := robustness.mean_corruption_error(results, model))
    }
    # Errors count images, so among unbalanced classes they would favour ignoring the rare ones.
    if not errors or metric(results) != "accuracy":
        return
    baseline = decision.baseline(results)
    best = min(errors, key=lambda model: errors[model].error.value)
    error, base = errors[best].error, errors.get(baseline)
    sentence = (
        f"Over {counted(errors[best].corruptions, 'corruption')} at five severities, "
        f"{called(best)} has {'the lowest mean error,' if len(errors) > 1 else 'a mean error of'} "
        f"{percent(error.value)}"
    )
    if base and best != baseline:
        sentence += f", against {percent(base.error.value)} for {called(baseline)}"
        sentence += " (their intervals overlap)" if error.high >= base.error.low else ""
    unseen = robustness.mean_corruption_error(results, best, seen=False)
    if unseen and unseen.relative and unseen.corruptions < errors[best].corruptions:
        sentence += (
            f". On the {unseen.corruptions} that it never trained on, it makes "
            f"{unseen.relative:.2f} times the errors of {called(baseline)}"
        )
    yield f"{sentence}."


def _on_swaps(results: Results) -> Iterator[str]:
    base = decision.baseline(results)
    for swap in swapped_classes(results, base)[:1]:
        first, second = (results.classes[at] for at in (swap.first, swap.second))
        yield (
            f"Under {described(swap.condition)}, {called(base)} reads "
            f"{percent(swap.forward.value, 0)} of class “{first}” as “{second}”, and the "
            f"reverse holds for {percent(swap.backward.value, 0)}."
        )


def _says(results: Results, model: str, condition: Condition) -> str:
    return percent(decision.score(results, model, condition).value)
