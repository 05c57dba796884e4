"""The kind of classifier that is read from a model file."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from robustlab.data.images.spec import Size
from robustlab.errors import RobustLabError
from robustlab.models.classifier import Classifier
from robustlab.models.examples import Task
from robustlab.models.files.classifier import ImportedClassifier, ModelFile
from robustlab.models.files.vetting import check_model_file
from robustlab.models.recipe import Recipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress


@register
class FileRecipe(Recipe):
    key = "file"

    file: ModelFile

    def fit(self, job: TrainingJob, progress: Progress) -> tuple[Classifier, TrainingRecord]:
        from robustlab.models.files.evidence import import_classifier

        return import_classifier(job, self.file, progress)

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        return ImportedClassifier.load(folder, task, progress)

    def describe(self, training: Training) -> str:
        return "trained elsewhere"

    def preferred_size(self, training: Training) -> Size | None:
        # A bad file is reported when its turn comes, and the other models carry on.
        with suppress(RobustLabError):
            return check_model_file(self.file.path).signature.size
        return None

    def check(self, task: Task) -> None:
        check_model_file(self.file.path, len(task.classes))

    def check_unchanged(self, folder: Path) -> None:
        with suppress(OSError):
            content = Path(self.file.path).read_bytes()
            if any(copy.read_bytes() != content for copy in folder.glob("model.*")):
                raise RobustLabError(
                    f"{self.file.path} has changed since the run in {folder.parents[1]} tested it. "
                    "Choose another folder, or add it under another name with 'robustlab extend'."
                )

    def with_paths(self, change: Callable[[str], str]) -> Self:
        file = self.file.model_copy(update={"path": change(self.file.path)})
        return self.model_copy(update={"file": file})
