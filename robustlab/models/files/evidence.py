"""Finding the input scaling and class order that a model file was trained with."""

from dataclasses import dataclass
from math import prod, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, log_softmax

from robustlab.errors import RobustLabError
from robustlab.images import Images
from robustlab.models.classifier import Probabilities, chunks
from robustlab.models.device import start_keras
from robustlab.models.files.classifier import (
    Feeding,
    ImportedClassifier,
    Reading,
    RunningFile,
    Scores,
)
from robustlab.models.files.vetting import check_model_file
from robustlab.models.recipe import ClassOrder, ModelFile, Scaling
from robustlab.models.scaling import SCALINGS
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import Labels, TrainingJob
from robustlab.progress import Progress

# Fewer images than this cannot tell similar scalings apart.
_FEWEST_IMAGES = 200
_MOST_IMAGES, _MOST_VALUES = 2000, 30_000_000
_FALSE_ALARMS = 0.05
_CLEAR_LEAD = 0.1
_TEMPERATURES = np.geomspace(1 / 4, 4, 9)
_LABEL_SMOOTHING = 0.01
_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class _Trial:
    feeding: Feeding
    reading: Reading
    probabilities: Probabilities
    labels: Labels

    @property
    def hits(self) -> NDArray[np.bool_]:
        hits: NDArray[np.bool_] = self.probabilities.argmax(axis=1) == self.labels
        return hits

    @property
    def chance(self) -> float:
        """What the same answers would score in a random order."""
        shares = np.bincount(self.labels, minlength=self.probabilities.shape[1]) / len(self.labels)
        return float(shares[self.probabilities.argmax(axis=1)].mean())

    def beats_chance(self, trials: int) -> bool:
        """By a clear lead, as even an untrained network sorts images a little by their looks."""
        by_luck = bdtrc(int(self.hits.sum()) - 1, len(self.labels), self.chance)
        lead = min(self.chance, _CLEAR_LEAD, (1 - self.chance) / 2)
        return bool(by_luck * trials < _FALSE_ALARMS and self.hits.mean() >= self.chance + lead)

    def is_as_good_as(self, best: "_Trial") -> bool:
        """Within two standard errors, by McNemar's test."""
        return bool(best.hits.sum() - self.hits.sum() <= 2 * sqrt((best.hits != self.hits).sum()))

    @property
    def loss(self) -> float:
        """Cross-entropy, forgiving mild over- or under-confidence but not total certainty.

        A network often gives the same labels for pixels 255 times too large, but is then sure
        of every one.
        """
        logs = np.log(np.maximum(self.probabilities, np.finfo(np.float32).tiny))
        tempered = log_softmax(logs / _TEMPERATURES[:, None, None], axis=2)
        right = tempered[:, np.arange(len(logs)), self.labels].mean(axis=1)
        return float(-(right + _LABEL_SMOOTHING * tempered.mean(axis=(1, 2))).max())


def import_classifier(
    job: TrainingJob, given: ModelFile, progress: Progress
) -> tuple[ImportedClassifier, TrainingRecord]:
    stage = f"Checking {job.recipe.name}"
    progress.update(stage)
    file = check_model_file(given.path)
    running = RunningFile(file, job.task, file.start(progress))
    images, labels, sample = _sample(job, running)
    feedings = _feedings(given, running)
    scores = {}
    for done, feeding in enumerate(feedings):
        pieces = []
        for rows in chunks(len(images), max(running.input_shape, images.shape[1:], key=prod)):
            progress.update(stage, done, len(feedings), f"pixels on {feeding.scaling}")
            pieces.append(running.scores(images[rows], feeding))
        scores[feeding] = np.concatenate(pieces)
    trials = _trials(scores, _class_orders(given, job.task.classes), job.task.classes, labels)
    if not trials:
        raise RobustLabError(f"{file.name} gives answers that are not numbers.")
    chosen = _choose(trials, file.name, sample)
    record = TrainingRecord(
        device=start_keras(progress).name if file.uses_keras else "CPU",
        notes=_notes(given, chosen, running, sample),
    )
    return ImportedClassifier(running, chosen.feeding, chosen.reading), record


def _sample(job: TrainingJob, running: RunningFile) -> tuple[Images, Labels, str]:
    """Validation images, topped up with training images if few, and words for them."""
    most = int(np.clip(_MOST_VALUES // prod(running.input_shape), _FEWEST_IMAGES, _MOST_IMAGES))
    validation = min(len(job.validation), most)
    training = min(len(job.train), max(0, _FEWEST_IMAGES - validation))
    images = [job.validation.images(slice(validation)), job.train.images(slice(training))]
    labels = [job.validation.labels[:validation], job.train.labels[:training]]
    counts = {"validation": validation, "training": training}
    words = " and ".join(f"{count:,} {split}" for split, count in counts.items() if count)
    return np.concatenate(images), np.concatenate(labels), f"{words} images"


def _feedings(given: ModelFile, running: RunningFile) -> list[Feeding]:
    signature = running.file.signature
    scalings: list[Scaling] = [given.scaling] if given.scaling else list(SCALINGS)
    if signature.dtype == "uint8":
        if "0..255" not in scalings:
            raise RobustLabError(
                f"{running.file.name} takes uint8 pixels, so its scaling can only be 0..255."
            )
        scalings = ["0..255"]
    is_unstated = signature.is_flat and running.input_shape[2] > 1
    layouts = (False, True) if is_unstated else (signature.channels_first,)
    return [Feeding(scaling=each, channels_first=first) for each in scalings for first in layouts]


def _class_orders(given: ModelFile, classes: tuple[str, ...]) -> list[ClassOrder]:
    if given.class_order:
        return [given.class_order]
    return ["natural"] if list(classes) == sorted(classes) else ["natural", "alphabetical"]


def _trials(
    scores: dict[Feeding, Scores],
    orders: list[ClassOrder],
    classes: tuple[str, ...],
    labels: Labels,
) -> list[_Trial]:
    finite = {feeding: each for feeding, each in scores.items() if np.isfinite(each).all()}
    logits = any(each.min() < -_ROUNDING or each.max() > 1 + _ROUNDING for each in finite.values())
    return [
        _Trial(feeding, reading, reading.probabilities(each, classes), labels)
        for feeding, each in finite.items()
        for reading in (Reading(class_order=order, logits=logits) for order in orders)
    ]


def _choose(trials: list[_Trial], name: str, sample: str) -> _Trial:
    sound = [trial for trial in trials if trial.beats_chance(len(trials))]
    best = max(sound or trials, key=lambda trial: trial.hits.mean())
    if not sound:
        tried = ", ".join(dict.fromkeys(trial.feeding.scaling for trial in trials))
        orders = " or ".join(dict.fromkeys(trial.reading.class_order for trial in trials))
        raise RobustLabError(
            f"{name} does not clearly beat chance, so no robustness figure is given. At best it "
            f"scored {best.hits.mean():.0%} on {sample}, where guessing scores {best.chance:.0%} "
            f"(pixels on {tried}; classes in {orders} order). Check that it was trained for this "
            "data, and put any other preprocessing inside the model."
        )
    return min((trial for trial in sound if trial.is_as_good_as(best)), key=lambda t: t.loss)


def _notes(given: ModelFile, chosen: _Trial, running: RunningFile, sample: str) -> tuple[str, ...]:
    def source(setting: str | None) -> str:
        return "as set" if setting else "chosen automatically"

    height, width, channels = running.input_shape
    takes = f"It takes {width}×{height} {'grey' if channels == 1 else 'RGB'} images"
    if chosen.feeding.channels_first:
        takes += ", channels first"
    if running.input_shape != running.task.spec.shape:
        takes += "; each is converted to that after it is corrupted"
    return (
        f"Input scaling {chosen.feeding.scaling} ({source(given.scaling)}) and "
        f"{chosen.reading.class_order} class order ({source(given.class_order)}) "
        f"score {chosen.hits.mean():.1%} on {sample}.",
        f"{takes}.",
    )
