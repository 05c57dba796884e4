"""Each model on each field set, beside the same model at home."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robustlab.analysis.field.subsets import on_field
from robustlab.analysis.metric import Metric, metric, metric_score, score_on
from robustlab.analysis.results import ALL, Results, Score, remembered
from robustlab.corruptions import CLEAN
from robustlab.study.fields.records import FieldSet


@dataclass(frozen=True, slots=True)
class Shift:
    """A figure that needs no labels, on clean test images and in the field."""

    home: float
    field: float


@dataclass(frozen=True, slots=True)
class FieldGap:
    field: str
    model: str
    images: int
    """Those that it was scored on."""
    confidence: Shift
    favourite: str
    """The class whose share of the predictions grows most."""
    favourite_share: Shift
    metric: Metric | None = None
    """None, as is all that follows, without labels."""
    score: Score | None = None
    home: Score | None = None
    """On the clean test images of the field set's classes."""
    simulated: Score | None = None
    """On the same under the diagnosis, if one fits."""
    explained: float | None = None
    """The part of a clear gap that the diagnosis reproduces, by images that did not shape it."""

    @property
    def gap(self) -> float | None:
        return self.home.value - self.score.value if self.home and self.score else None

    @property
    def is_clear(self) -> bool:
        return bool(self.score and self.home and self.score.high < self.home.low)

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "images": self.images,
            "metric": self.metric,
            "score": self.score and self.score.value,
            "home_score": self.home and self.home.value,
            "gap": self.gap,
            "simulated_score": self.simulated and self.simulated.value,
            "gap_explained": self.explained,
            "confidence": self.confidence.field,
            "home_confidence": self.confidence.home,
        }


@remembered
def field_gaps(results: Results) -> tuple[FieldGap, ...]:
    """Of the first run's models."""
    home = results.within(ALL)
    return tuple(
        _with_scores(gap, home, field) if field.record.is_labelled else gap
        for field in home.run.fields
        for model in home.models_under(CLEAN)
        if home.model(model).run is home.run and (gap := _shifts(home, model, field))
    )


def _shifts(home: Results, model: str, field: FieldSet) -> FieldGap | None:
    """By the first repeat."""
    if not (there := home.model(model).repeats[0].in_field.get(field.name)):
        return None
    rows, here = home.covered(model, CLEAN), home.predictions(model, CLEAN)
    classes = 1 + max(here.predicted.max(), there.predicted.max())
    before, after = (
        np.bincount(each, minlength=classes) / len(each)
        for each in (here.predicted[rows], there.predicted)
    )
    risen = int(np.argmax(after - before))
    means = (each.mean(dtype=float).item() for each in (here.confidence[rows], there.confidence))
    return FieldGap(
        field.name,
        model,
        field.record.count,
        Shift(*means),
        home.predicted_name(model, risen),
        Shift(float(before[risen]), float(after[risen])),
    )


def _with_scores(gap: FieldGap, home: Results, field: FieldSet) -> FieldGap:
    model, there = gap.model, on_field(home, field.name)
    if not (score := metric_score(there, model, CLEAN)):
        return replace(gap, images=0)
    alike, condition = np.isin(home.labels, field.labels), field.record.condition
    clean = score_on(home, model, CLEAN, alike)
    simulated = score_on(home, model, condition, alike) if condition.steps else None
    held_out, explained = score_on(there, model, CLEAN, ~field.diagnosed), None
    if clean and simulated and held_out and held_out.high < clean.low:
        explained = min(max((clean.value - simulated.value) / (clean.value - held_out.value), 0), 1)
    return replace(
        gap,
        images=int(there.covered(model, CLEAN).sum()),
        metric=metric(there),
        score=score,
        home=clean,
        simulated=simulated,
        explained=explained,
    )
