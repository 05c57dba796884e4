"""What a run keeps about its field sets and its fixes."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from robustlab.corruptions import CLEAN, Augmentation, Condition
from robustlab.images import Keys, Labels
from robustlab.settings import Settings


class DiagnosisRecord(Settings):
    outcome: Literal["fits", "nothing-fits", "alike"]
    condition: Condition
    """One of the run's tests, named after the field set; clean unless it fits."""
    closest: Condition
    remedy: Condition
    """What a fix should train on: the condition, or something that imitates the field less well."""
    explained: float
    sentence: str
    basis: str


class FieldRecord(Settings):
    name: str
    path: str
    fingerprint: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
    """Of its images and labels. It names the set's files in the run."""
    count: int
    is_labelled: bool
    diagnosis: DiagnosisRecord | None = None
    """None if it has too few photos for one."""
    notes: tuple[str, ...] = ()
    """What was decided while it was read."""
    doubts: tuple[str, ...] = ()
    """What its scores leave out."""

    @property
    def condition(self) -> Condition:
        return self.diagnosis.condition if self.diagnosis else CLEAN

    @property
    def remedy(self) -> Condition:
        return self.diagnosis.remedy if self.diagnosis else CLEAN


@dataclass(frozen=True, eq=False)
class FieldSet:
    """Each array has an entry for each image, in the order of their keys."""

    record: FieldRecord
    keys: Keys
    labels: Labels
    """All zero unless it is labelled."""
    diagnosed: NDArray[np.bool_]
    """Which images shaped the diagnosis, or are near-copies of one that did."""

    @property
    def name(self) -> str:
        return self.record.name


class FixRecord(Settings):
    model: str
    original: str
    augment: tuple[Augmentation, ...]
    """What the fix added to the training."""
    basis: str
    """Where that came from, in a sentence."""
    shaped_by: tuple[int, ...] = ()
    """The keys of the field images that it rests on, on which it is never scored."""
