"""The kind of classifier that is a Keras model from elsewhere, trained further here."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from robustlab.corruptions import Augmentation, augment
from robustlab.errors import RobustLabError
from robustlab.images import Images, Keys, Labels, Pixels
from robustlab.models.classifier import Classifier
from robustlab.models.device import start_keras
from robustlab.models.examples import Examples, Rows, Task
from robustlab.models.recipe import Name, Recipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress

if TYPE_CHECKING:
    from robustlab.models.model import Model


def can_be_tuned(model: Model) -> bool:
    """Whether it is a Keras model from elsewhere that gradients can pass through in batches."""
    from robustlab.models.files.classifier import ImportedClassifier

    if not isinstance(model.classifier, ImportedClassifier) or model.recipe.denoiser:
        return False
    file = model.classifier.running.model
    return file.network is not None and not file.signature.batch and file.signature.dtype != "uint8"


@register
class TunedRecipe(Recipe):
    """It takes its images just as the original does, and is stored as a model file is."""

    key = "tunes"

    tunes: Name
    """The study's model that it starts from."""
    augment: Annotated[tuple[Augmentation, ...], Field(max_length=32)] = ()
    data: str | None = None
    """Where its training images are, if the study's data has none."""
    _start: Any = None
    _side: int | None = None

    def starting_from(self, original: Model, side: int | None) -> Self:
        """Training changes `original`. Photos are corrupted with a shorter side of `side`."""
        if not can_be_tuned(original):
            raise RobustLabError(f"'{self.tunes}' is not a Keras model that can be fine-tuned.")
        recipe = self.model_copy()
        recipe._start, recipe._side = original.classifier, side
        return recipe

    def fit(self, job: TrainingJob, progress: Progress) -> tuple[Classifier, TrainingRecord]:
        if self._start is None:
            raise RobustLabError(f"'{self.name}' can only be made in a run with '{self.tunes}'.")
        device = start_keras(progress)
        from robustlab.models.tuning.training import tune_imported

        return tune_imported(self._start, job, device, progress)

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        from robustlab.models.files.classifier import ImportedClassifier

        return ImportedClassifier.load(folder, task, progress)

    def draw(self, examples: Examples, rows: Rows, seed: int) -> tuple[Pixels, Labels]:
        background, preprocessing = examples.task.spec.background, self._start.preprocessing
        if preprocessing.resize == "none":
            preprocessing = preprocessing.model_copy(update={"resize": "stretch"})

        def shown(images: Images, keys: Keys) -> Any:
            changed = augment(images, self.augment, seed=seed, background=background, keys=keys)
            return preprocessing.resized(changed)

        return examples.through(rows, self._side, shown), examples.labels[rows]

    def describe(self, training: Training) -> str:
        return f"{self.tunes}, fine-tuned"

    @property
    def trained_on(self) -> tuple[Augmentation, ...]:
        return self.augment

    @property
    def needs_training_images(self) -> bool:
        return self.data is None

    def with_paths(self, change: Callable[[str], str]) -> Self:
        return self.model_copy(update={"data": self.data and change(self.data)})
