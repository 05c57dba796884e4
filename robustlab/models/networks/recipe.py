"""The kind of classifier that is a network trained here: from scratch, or on a backbone."""

from pathlib import Path
from typing import Literal

from robustlab.data.images.spec import Size
from robustlab.models.classifier import Classifier
from robustlab.models.device import start_keras
from robustlab.models.examples import Examples, Task
from robustlab.models.pretrained.weights import backbone_size, default_backbone
from robustlab.models.recipe import TrainedRecipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import NetworkName, Training
from robustlab.progress import Progress

# On these, half of the width learns as well as the whole. Smaller images cost little anyway.
_FEW_IMAGES, _TINY_SIDES = 2000, range(16, 33)


@register
class NetworkRecipe(TrainedRecipe):
    classifier: Literal["network"] = "network"
    network: NetworkName | None = None
    """Replaces the study's network for this model."""

    def fit(self, job: TrainingJob, progress: Progress) -> tuple[Classifier, TrainingRecord]:
        device = start_keras(progress)
        if self.is_pretrained(job.training):
            from robustlab.models.pretrained.head import train_pretrained

            classifier, record = train_pretrained(self, job, device, progress)
            if self.network_in(job.training) == "pretrained":
                return classifier, record
            from robustlab.models.pretrained.tuning import fine_tune

            return fine_tune(classifier, job, device, progress)
        from robustlab.models.networks.scratch import train_network

        return train_network(self, job, device, progress)

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        device = start_keras(progress)
        if self.is_pretrained(training):
            from robustlab.models.pretrained.classifier import PretrainedClassifier

            return PretrainedClassifier.load(folder, task, progress)
        from robustlab.models.networks.network import NetworkClassifier

        return NetworkClassifier.load(folder, device)

    def prepare(self, training: Training, progress: Progress) -> None:
        start_keras(progress)

    def describe(self, training: Training) -> str:
        return "network" if (name := self.network_in(training)) == "auto" else f"{name} network"

    @property
    def is_plain(self) -> bool:
        return super().is_plain and not self.network

    def network_in(self, training: Training) -> NetworkName:
        return training.network if self.network is None or self.network == "auto" else self.network

    def is_pretrained(self, training: Training) -> bool:
        return self.network_in(training) in ("pretrained", "fine-tuned")

    def is_narrow(self, training: Training, task: Task, images: int) -> bool:
        """Whether it is the compact network's small form, for a few tiny drawings."""
        return (
            self.network_in(training) in ("auto", "compact")
            and training.method == "fast"
            and training.effort != "thorough"
            and task.spec.background is not None
            and all(side in _TINY_SIDES for side in task.spec.shape[:2])
            and images <= _FEW_IMAGES
        )

    def revision_on(self, training: Training, task: Task, images: int) -> int:
        return self.revision + self.is_narrow(training, task, images)

    def backbone_in(self, training: Training) -> str:
        return training.backbone or default_backbone(self.network_in(training), training.effort)

    def input_size(self, training: Training, examples: Examples) -> Size | None:
        spec = examples.task.spec
        if not self.is_pretrained(training) or spec.kind != "photo" or examples.is_size_chosen:
            return None
        return backbone_size(spec)
