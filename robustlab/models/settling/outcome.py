"""What settling a model's interface starts from, and the two ways in which it ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from robustlab.errors import RobustLabError
from robustlab.images import Keys, Labels, Photos
from robustlab.models.examples import Task
from robustlab.models.files.classifier import Interface
from robustlab.models.files.options import ModelOptions

AS_SET = "as set"
"""The source of a setting that the user gave."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled photos in their own shapes, in an order in which any first few are a fair sample."""

    task: Task
    photos: Photos
    labels: Labels
    keys: Keys
    class_order: tuple[str, ...] = ()
    """The classes as the dataset's own file numbers them, if it does."""


@dataclass(frozen=True, eq=False)
class Settled:
    interface: Interface
    provenance: dict[str, str]
    """Where each setting that matters came from, by its name in `ModelOptions`."""
    notes: tuple[str, ...]
    """Sentences that state all of that."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """One reading of a model that the evidence leaves open."""

    options: ModelOptions
    """What to set, beside what the user gave, in order to choose it."""
    label: str
    """A few words, such as "0..1, BGR"."""
    accuracy: float
    corrupted_accuracy: float


class Undecided(RobustLabError):
    """A guess could change a figure. The message lists the candidates and what settles it."""

    def __init__(self, message: str, question: str, candidates: Sequence[Candidate]) -> None:
        super().__init__(message)
        self.question = question
        """One sentence, for the window, which shows the candidates itself."""
        self.candidates = tuple(candidates)
        """The likeliest first."""
