"""An export, read back and run in its own runtime, beside the model that it came from."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from robustlab.images import Floats, Labels, Photos
from robustlab.models.classifier import Probabilities, chunks
from robustlab.models.export.description import Description
from robustlab.models.files.vetting import check_model_file
from robustlab.models.model import Model
from robustlab.progress import Progress


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    photos: Photos
    labels: Labels | None = None


@dataclass(frozen=True, slots=True)
class Tally:
    answered: int
    right: int


@dataclass(frozen=True, slots=True)
class Check:
    """How an export did on one sample."""

    name: str
    images: int
    same: int
    """The images that get the original's label."""
    gap: float
    """The largest difference in a probability."""
    original: Tally | None
    export: Tally | None


class Checker:
    def __init__(self, model: Model, description: Description, progress: Progress) -> None:
        self._model, self._description, self._progress = model, description, progress
        self._expected: dict[Sample, Probabilities] = {}

    def pixels(self, photos: Photos) -> Floats:
        """As the export's description tells its user to prepare them."""
        return self._description.preprocessing.apply(photos)

    def check(self, path: Path, name: str, samples: list[Sample]) -> list[Check]:
        file = replace(check_model_file(path), name=name)
        run, checks = file.start(self._progress), []
        for sample in samples:
            pieces = []
            for rows in chunks(len(sample.photos), self._description.preprocessing.shape):
                self._progress.check()
                with file.blamed():
                    pieces.append(run(self.pixels(sample.photos[rows])))
            checks.append(self._compared(sample, np.concatenate(pieces)))
        return checks

    def _compared(self, sample: Sample, given: Probabilities) -> Check:
        expected, classes = self._original(sample), len(self._model.classes)
        is_sure = expected.max(axis=1) >= (self._description.threshold or 0)
        ours, theirs = np.where(is_sure, expected.argmax(axis=1), classes), given.argmax(axis=1)
        # At the threshold an output jumps, however slightly the confidences differ.
        gaps = np.abs(given[:, :classes] - expected)[is_sure & (theirs < classes)]

        def tally(predicted: Labels) -> Tally | None:
            if sample.labels is None:
                return None
            return Tally(int((predicted < classes).sum()), int((predicted == sample.labels).sum()))

        gap = float(gaps.max(initial=0)) if np.isfinite(given).all() else np.inf
        same = int((ours == theirs).sum())
        return Check(sample.name, len(ours), same, gap, tally(ours), tally(theirs))

    def _original(self, sample: Sample) -> Probabilities:
        if sample not in self._expected:
            model, photos = self._model, sample.photos
            # These two would use a photo's own shape, which an export never sees.
            if model.recipe.average_turns or model.classifier.preprocessing.resize == "none":
                photos = self.pixels(photos).astype(np.uint8)
            self._expected[sample] = model.probabilities(photos, self._progress)
        return self._expected[sample]
