"""A fixed model against its original: what it gains where, and what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from robustlab.analysis.comparison import Difference, weighted_difference
from robustlab.analysis.field.subsets import on_field
from robustlab.analysis.metric import weighted_score
from robustlab.analysis.results import ALL, Results, remembered
from robustlab.analysis.statistics import holm
from robustlab.corruptions import CLEAN, Condition, covers
from robustlab.study.fields.records import FixRecord


@dataclass(frozen=True, slots=True)
class Change:
    """A mean over tests, on the images that both models were scored on."""

    after: float
    difference: Difference
    tests: tuple[Condition, ...]
    images: int
    field: str = ""

    @property
    def before(self) -> float:
        return self.after - self.difference.gain

    @property
    def is_clear_loss(self) -> bool:
        return self.difference.gain < 0 and self.difference.is_significant

    def as_json(self) -> dict[str, Any]:
        return {
            **({"field": self.field} if self.field else {"tests": len(self.tests)}),
            "images": self.images,
            "before": self.before,
            "after": self.after,
            "significant": self.difference.is_significant,
        }


@dataclass(frozen=True, slots=True)
class FixOutcome:
    record: FixRecord
    clean: Change | None
    trained: Change | None
    """Under the tests that the fix trained on."""
    unseen: Change | None
    """Under corruptions that no training here has met, at any level."""
    corrupted: Change | None
    """Under every corrupted test."""
    fields: tuple[Change, ...]

    @property
    def deciding(self) -> tuple[Change, ...]:
        """Real photos outrank simulated ones."""
        return self.fields or ((self.trained,) if self.trained else ())

    @property
    def outcome(self) -> Literal["helped", "hurt", "no-clear-gain"]:
        if any(each.is_clear_loss for each in self.deciding):
            return "hurt"
        has_gain = any(each.difference.is_clear_gain for each in self.deciding)
        return "helped" if has_gain else "no-clear-gain"

    def as_json(self) -> dict[str, Any]:
        changes = {n: getattr(self, n) for n in ("clean", "trained", "unseen", "corrupted")}
        return {
            "model": self.record.model,
            "original": self.record.original,
            "outcome": self.outcome,
            "judged_on": "field" if self.fields else "corrupted test images",
            **{name: change and change.as_json() for name, change in changes.items()},
            "fields": [each.as_json() for each in self.fields],
        }


@remembered
def fix_outcomes(results: Results) -> tuple[FixOutcome, ...]:
    """Those of the first run that have finished, the oldest first."""
    home = results.within(ALL)
    finished = {model.name for model in home.run.models}
    return tuple(
        _outcome(home, fix)
        for fix in home.run.manifest.fixes
        if {fix.model, fix.original} <= finished
    )


def _outcome(home: Results, fix: FixRecord) -> FixOutcome:
    pair, recipe = (fix.model, fix.original), home.model(fix.model).recipe
    tests = [c for c in home.conditions if c.steps and all(home.scored(m, c) for m in pair)]
    met = {step.name for each in recipe.trained_on for one in each.one_of for step in one.steps}
    fields = [
        replace(change, field=field.name)
        for field in home.run.fields
        if field.record.is_labelled
        and (change := _change(on_field(home, field.name), fix, [CLEAN]))
    ]
    corrected = holm([each.difference.p for each in fields]).tolist()
    return FixOutcome(
        fix,
        clean=_change(home, fix, [CLEAN]),
        trained=_change(home, fix, [c for c in tests if covers(fix.augment, c, home.shape)]),
        unseen=_change(home, fix, [c for c in tests if met.isdisjoint(s.name for s in c.steps)]),
        corrupted=_change(home, fix, tests),
        fields=tuple(
            replace(each, difference=replace(each.difference, p=p))
            for each, p in zip(fields, corrected, strict=True)
        ),
    )


def _change(results: Results, fix: FixRecord, tests: Sequence[Condition]) -> Change | None:
    if not {fix.model, fix.original} <= set(results.models):
        return None
    weights = {test: 1 / len(tests) for test in tests}
    after = weighted_score(results, fix.model, weights)
    if not after or not (found := weighted_difference(results, fix.model, fix.original, weights)):
        return None
    return Change(after.value, found, tuple(tests), int(results.covered(fix.model, tests[0]).sum()))
