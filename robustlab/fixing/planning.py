"""What a fix will train on, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from robustlab.analysis import Results, verdict
from robustlab.analysis.families import corruption_names
from robustlab.analysis.verdict import decision
from robustlab.analysis.wording import called, counted, listed
from robustlab.corruptions import Augmentation, Condition
from robustlab.corruptions.attack import NEEDS_A_MODEL
from robustlab.data import Dataset, Split
from robustlab.data.classes import some_of
from robustlab.errors import RobustLabError
from robustlab.fixing.weak_spots import as_ranges, spanning, weak_spots
from robustlab.progress import Progress
from robustlab.study import Run, open_model
from robustlab.study.fields.records import FieldSet
from robustlab.study.tuning import train_and_validation

# The other training images stay clean, which is what keeps the score at home.
_CORRUPTED_FRACTION = 0.7
# A diagnosis may put a level too low by this factor.
_MARGIN = 1.3
_FEWEST_VALIDATION = 10


@dataclass(frozen=True, slots=True)
class Plan:
    augment: tuple[Augmentation, ...]
    basis: str
    """Where it came from, in a sentence."""
    shaped_by: tuple[int, ...] = ()
    """The keys of the field images that it rests on."""
    tests: tuple[Condition, ...] = ()
    """Those that the run needs, to show whether it worked."""


def model_to_fix(run: Run, name: str | None = None) -> str:
    """By default the one that the verdict recommends or, if that is a fix, its original."""
    if name is not None:
        return run.model(name).name
    found = verdict(Results(run))
    name = found.recommended or found.baseline or run.study.baseline_name
    originals = {each.model: each.original for each in run.manifest.fixes}
    return run.model(originals.get(name, name)).name


def from_field(run: Run, fields: Sequence[FieldSet], against: Sequence[Condition]) -> Plan | None:
    """From the user's conditions or else the diagnoses; None if there is neither."""
    diagnosed = [each for each in fields if each.record.remedy.steps]
    conditions = list(against) or [each.record.remedy for each in diagnosed]
    if not conditions:
        return None
    if any(each.attack for each in conditions):
        raise RobustLabError(NEEDS_A_MODEL)
    if not all(each.steps for each in conditions):
        raise RobustLabError("Clean images hold no corruption to train against.")
    wider = [
        Condition(tuple(spanning([step], run.tested_shape, _MARGIN) for step in each.steps))
        for each in conditions
    ]
    names = listed([each.name for each in diagnosed])
    source = "" if against else f", as the diagnosis of {names} suggests"
    return Plan(
        _one_of([*conditions, *wider]),
        f"It trains against {listed([each.chain for each in conditions])}{source}.",
        # The user's conditions may be an edited diagnosis, or the closest one.
        _diagnosed_keys([*fields, *run.fields] if against else diagnosed),
        tuple(conditions),
    )


def from_weak_spots(run: Run, name: str, training: Dataset, progress: Progress) -> Plan:
    """The run's own scores stand in only for a model or data that cannot be tested further."""
    _, validation = train_and_validation(training)
    has_images = Split.TRAIN in training.splits and len(validation) >= _FEWEST_VALIDATION
    if has_images and run.study.recipe(name).is_stored:
        spots = weak_spots(open_model(run, name, None, progress), run, validation, progress)
        source = "validation images"
    else:
        found = decision.weak_spots(Results(run), name)
        spots = as_ranges([each.condition for each in found], run.tested_shape)
        source = "test images, so its gain on those may be flattered"
    if not spots:
        raise RobustLabError(
            f"There is nothing to fix: {called(name)} shows no weak spot, and no field set has a "
            "diagnosis that fits. Add photos from the field, or name a condition to train against."
        )
    names = some_of([each.name or "+".join(s.name for s in each.steps) for each in spots])
    is_unexplained = run.fields and not any(each.record.remedy.steps for each in run.fields)
    cause = "No diagnosis fits the field, so it" if is_unexplained else "It"
    kinds = set(map(corruption_names, spots))
    return Plan(
        _one_of(spots),
        f"{cause} trains against {counted(len(spots), 'weak spot')} ({names}), found on {source}.",
        # A diagnosis is one of the run's tests, so it can turn up as a weak spot.
        _diagnosed_keys(f for f in run.fields if corruption_names(f.record.condition) in kinds),
        tests=()
        if set(spots) & set(as_ranges(run.study.tests, run.tested_shape))
        else (*spots[:3],),
    )


def _diagnosed_keys(fields: Iterable[FieldSet]) -> tuple[int, ...]:
    return tuple(key for each in fields for key in each.keys[each.diagnosed].tolist())


def _one_of(conditions: Iterable[Condition]) -> tuple[Augmentation, ...]:
    return (Augmentation(one_of=tuple(dict.fromkeys(conditions)), probability=_CORRUPTED_FRACTION),)
