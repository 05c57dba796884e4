"""What is noted down while a model trains."""

from dataclasses import dataclass, field

from robustlab.errors import RobustLabError
from robustlab.models.preprocessing import Preprocessing
from robustlab.progress import Event


class Diverged(RobustLabError):
    """The loss stopped being a number."""


@dataclass(frozen=True, slots=True)
class TrainingPoint(Event):
    """Means over the batches since the previous point. `epoch` counts in fractions."""

    epoch: float
    loss: float
    accuracy: float
    validation_accuracy: float | None = None
    """On validation images corrupted as the training images are; not measured at every point."""


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float

    def steps(self, images: int) -> int:
        """An epoch is as many whole batches as the images fill."""
        return images // self.batch_size * self.epochs


@dataclass(frozen=True, slots=True)
class TrainingRecord:
    """How one model came to be. A field is empty where it does not apply."""

    seconds: float = 0.0
    device: str = "CPU"
    schedule: Schedule | None = None
    parameters: int | None = None
    pca_components: int | None = None
    history: tuple[TrainingPoint, ...] = ()
    revision: int = 1
    """Of the training method: see `Recipe.revision`."""
    preprocessing: Preprocessing | None = None
    extra_classes: tuple[str, ...] = ()
    """Those that the model can predict beyond the data's, which they follow."""
    source: str = ""
    """For a model file, a hash of it with the class names and preprocessing that came with it."""
    provenance: dict[str, str] = field(default_factory=dict)
    """For a model from elsewhere, where each setting of its preprocessing came from."""
    notes: tuple[str, ...] = ()
    """Sentences on what was chosen automatically."""
