"""A study's entry for a model. Each kind of classifier is a registered subclass of `Recipe`."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BeforeValidator, Field, SerializeAsAny, StringConstraints

from robustlab import CLASSIFIER_MODULES
from robustlab.arrays import Arrays
from robustlab.corruptions import Augmentation, augment
from robustlab.data.images.spec import Size
from robustlab.images import Background, Images, Keys, Labels, Pixels
from robustlab.models.classifier import Classifier
from robustlab.models.examples import Examples, Rows, Task
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.options import Training
from robustlab.progress import Progress
from robustlab.settings import Settings

if TYPE_CHECKING:
    from robustlab.models.model import Model
    from robustlab.models.training.job import TrainingJob

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Denoiser(Settings):
    """Rebuilds each image from its main principal components, then clips it."""

    variance: Annotated[float, Field(gt=0, le=1)] = 0.8
    fit_on: Literal["clean", "corrupted"] = "clean"
    """Which version of the training images the components come from."""
    apply_to: Literal["all", "training"] = "all"


class Recipe(Settings):
    """How to make one model, and load it again. Only `fit` and `load` import heavy libraries."""

    key: ClassVar[str | None] = None
    """A table that sets this key is of this kind. Other kinds go by their `classifier`."""
    is_stored: ClassVar[bool] = True
    """Whether `load` can bring the model back."""
    revision: ClassVar[int] = 1
    """Raise it whenever `fit` would give other models, so that no run mixes the two."""
    outputs_per_class: ClassVar[int] = 1
    """Several if each class is split into subclasses, which then vary fastest."""

    name: Name
    denoiser: Denoiser | None = None
    average_turns: bool = False
    """Predict with the mean over the image's four rotations by 90 degrees."""

    @abstractmethod
    def fit(self, job: TrainingJob, progress: Progress) -> tuple[Classifier, TrainingRecord]: ...

    @abstractmethod
    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        """Rebuild what the classifier saved in `folder`."""

    def revision_on(self, training: Training, task: Task, images: int) -> int:
        """For a change that only some training sets meet, so that runs on others are spared."""
        return self.revision

    def prepare(self, training: Training, progress: Progress) -> None:
        """Load what `fit` needs, so that this does not count as time spent in training."""

    @property
    def kind(self) -> str:
        return str(getattr(self, "classifier", self.key))

    def describe(self, training: Training) -> str:
        """The classifier, in a few words for a table."""
        return self.kind

    @property
    def trained_on(self) -> tuple[Augmentation, ...]:
        """The corruptions that it is known to meet in training."""
        return ()

    @property
    def is_plain(self) -> bool:
        """Nothing is done to make it robust."""
        return not (self.trained_on or self.denoiser or self.average_turns)

    @property
    def needs_training_images(self) -> bool:
        return self.denoiser is not None

    @property
    def denoises_input(self) -> bool:
        return self.denoiser is not None and self.denoiser.apply_to == "all"

    def draw(self, examples: Examples, rows: Rows, seed: int) -> tuple[Pixels, Labels]:
        """Those images as training shows them, and the output that each should get."""
        return examples.images(rows), examples.labels[rows]

    def preferred_size(self, training: Training) -> Size | None:
        """The working size to use if the study sets none."""
        return None

    def input_size(self, training: Training, examples: Examples) -> Size | None:
        """The size to train at, if it is not the working size."""
        return None

    def photo_side(self) -> int | None:
        """If it must get photos in their own shapes, the shorter side that they need at least."""
        return None

    def check_unchanged(self, folder: Path, record: TrainingRecord) -> None:
        """Raise if the model saved in `folder` came from a source that has since changed."""

    def with_paths(self, change: Callable[[str], str]) -> Self:
        return self

    def extra_results(self, model: Model, test: Examples, seed: int, progress: Progress) -> Arrays:
        """Measurements of this kind's own, which are stored beside its predictions."""
        return {}

    def check_extra_results(self, arrays: Arrays, images: int, classes: int) -> None:
        """Raise anything if those, as read from a run, are damaged."""


class TrainedRecipe(Recipe):
    """A model that is trained here, as opposed to one that the user brings."""

    augment: Annotated[tuple[Augmentation, ...], Field(max_length=32)] = ()
    """What is done to the training images, in order."""
    redraw: bool = True
    """If false, each training image keeps one corruption instead of a new one each epoch."""
    clip: bool = True
    """If false, noise on the training images may leave 0-255."""

    @property
    def trained_on(self) -> tuple[Augmentation, ...]:
        return self.augment

    @property
    def needs_training_images(self) -> bool:
        return True

    def draw(self, examples: Examples, rows: Rows, seed: int) -> tuple[Pixels, Labels]:
        if not self.trained_on:
            return super().draw(examples, rows, seed)
        change = partial(self.augmented, seed=seed, background=examples.task.spec.background)
        return examples.changed(rows, change), examples.labels[rows]

    def augmented(self, images: Images, keys: Keys, seed: int, background: Background) -> Pixels:
        return augment(
            images, self.augment, seed=seed, background=background, keys=keys, clip=self.clip
        )


KINDS: dict[str, type[Recipe]] = {}
"""By `key`, or else by each value that their `classifier` can take."""


def register[Kind: type[Recipe]](kind: Kind) -> Kind:
    tags = [kind.key] if kind.key else get_args(kind.__pydantic_fields__["classifier"].annotation)
    KINDS.update(dict.fromkeys(tags, kind))
    return kind


def _parse(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    for module in CLASSIFIER_MODULES:
        import_module(module)
    keys = (tag for tag, kind in KINDS.items() if kind.key and table.get(tag))
    tag = next(keys, None) or str(table.get("classifier", "network"))
    if tag not in KINDS or (KINDS[tag].key and not table.get(tag)):
        names = ", ".join(tag for tag, kind in KINDS.items() if not kind.key)
        raise ValueError(f"there is no classifier called '{tag}'; choose from {names}")
    own = dict(table)
    for key in table.keys() - KINDS[tag].model_fields:
        # Another kind's setting may be spelt out, as long as it asks for nothing.
        defaults = [k.model_fields[key].default for k in KINDS.values() if key in k.model_fields]
        if defaults and (value := own.pop(key)) not in (None, [], *defaults):
            raise ValueError(f"'{key} = {value}' does not apply to a model of the kind '{tag}'")
    return KINDS[tag].model_validate(own)


AnyRecipe = Annotated[SerializeAsAny[Recipe], BeforeValidator(_parse)]
"""The tagged union of all registered kinds, as a field of a study."""
