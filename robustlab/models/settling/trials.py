"""Running a model on the sample under one reading after another, and never twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.errors import RobustLabError
from robustlab.images import Image, Images
from robustlab.models.classifier import Probabilities, chunks
from robustlab.models.files.classifier import Interface, Outputs, RunningModel, Scores
from robustlab.models.files.signature import Unusable
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.settling.classes import ClassOrder
from robustlab.models.settling.inputs import Input
from robustlab.models.settling.outcome import Sample
from robustlab.progress import Progress

GLANCE = 8
"""Enough photos to rule out a hopeless reading."""
FIRST_LOOK = 32
"""Enough to rule out most of the others."""

_FEW, _MOST, _MOST_VALUES = 200, 1000, 40_000_000
_PHOTOS_A_CLASS = 8
_ROUNDING = 0.01
_FINEST, _COARSEST = 1e-37, 0.004


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One account of how a model takes its images and orders its classes."""

    input: Input
    order: ClassOrder

    @property
    def settings(self) -> dict[str, str | tuple[str, ...]]:
        """By their names in `ModelOptions`."""
        used = self.input.preprocessing
        names = ("scaling", "channels", "resize", "interpolation")
        return {name: getattr(used, name) for name in names} | {"classes": self.order.names}

    @property
    def choice(self) -> tuple[Preprocessing, ClassOrder]:
        """All but a flat input's layout, which has no option: the wrong one scrambles images."""
        return self.input.preprocessing, self.order

    def changed(self, **settings: str) -> Hypothesis:
        return Hypothesis(self.input.changed(**settings), self.order)


class Trials:
    """`count` always means the sample's first so many photos."""

    def __init__(
        self, running: RunningModel, sample: Sample, frames: list[Preprocessing], progress: Progress
    ) -> None:
        self.running, self.sample, self._progress = running, sample, progress
        self.name, self.frames = running.model.name, frames
        self.glance = min(len(sample.labels), GLANCE)
        self.first = min(len(sample.labels), FIRST_LOOK)
        self.few = min(
            len(sample.labels), max(_FEW, min(_MOST, _PHOTOS_A_CLASS * len(sample.task.classes)))
        )
        """Enough photos to check one reading."""
        self.affordable = _MOST_VALUES // prod(frames[0].shape)
        """How many images the model may be given to answer one question."""
        self.most = max(self.few, min(_MOST, self.affordable // 2, len(sample.labels)))
        """As many as are spent on readings that are hard to tell apart."""
        self._resized: dict[str, list[Image]] = {frame.resize: [] for frame in frames}
        self._scores: dict[tuple[Input, Condition], list[Scores]] = defaultdict(list)
        self._outputs = running.model.signature.outputs
        self.logits = False
        """Whether any scores so far could not be probabilities."""
        self._least = _COARSEST

    @property
    def resolution(self) -> float:
        """A quantised model's zero only means less than its smallest step."""
        return _FINEST if self.logits else max(_FINEST, self._least / 2)

    def can_afford(self, readings: int, count: int) -> bool:
        """All get a first look, and four get any: RGB and BGR, each cropped and stretched."""
        return count <= self.first or readings <= 4 or readings * count <= self.affordable

    def share(self, readings: int, most: int) -> int:
        """How many photos, up to `most`, each of so many readings can see."""
        return max(each for each in stages(self.first, most) if self.can_afford(readings, each))

    def report(self) -> None:
        self._progress.update(f"Checking {self.name}")

    def images(self, resize: str, count: int) -> list[Image]:
        """Each photo is read once, and kept only at the model's size."""
        kept = self._resized[resize]
        while len(kept) < min(count, len(self.sample.labels)):
            self.report()
            photos = self.sample.photos[len(kept) : len(kept) + FIRST_LOOK]
            for photo in photos:
                for frame in self.frames:
                    self._resized[frame.resize].append(frame.resized([photo])[0])
        return kept[:count]

    def scores(self, given: Input, count: int, condition: Condition = CLEAN) -> Scores:
        pieces = self._scores[given, condition]
        done = sum(map(len, pieces))
        for images in _batches(self.images(given.preprocessing.resize, count)[done:]):
            keys = self.sample.keys[done : done + len(images)]
            seen = corrupt(images, condition, seed=0, background=None, keys=keys)
            pieces.append(self._run_batch(given, seen))
            done += len(images)
        return np.concatenate(pieces)[:count]

    def run(self, given: Input, images: Sequence[Image]) -> Scores:
        """For images that have the model's size already."""
        return np.concatenate([self._run_batch(given, batch) for batch in _batches(images)])

    def is_finite(self, given: Input) -> bool:
        """At first sight. Pixels that are far too large can overflow a model."""
        return bool(np.isfinite(self.scores(given, self.glance)).all(axis=1).any())

    def check_finite(self, given: Input) -> None:
        """On the photos that it has seen so far."""
        scores = np.concatenate(self._scores[given, CLEAN])
        if faulty := int((~np.isfinite(scores)).any(axis=1).sum()):
            raise RobustLabError(
                f"{self.name} gives scores that are NaN or infinite for {faulty:,} of "
                f"{len(scores):,} images."
            )

    def probabilities(
        self, reading: Hypothesis, count: int, condition: Condition = CLEAN
    ) -> Probabilities:
        return self.read(reading, self.scores(reading.input, count, condition))

    def read(self, reading: Hypothesis, scores: Scores) -> Probabilities:
        """The data's classes come first."""
        finite = np.nan_to_num(scores, posinf=0, neginf=0)
        return self.interface(reading).outputs.probabilities(finite)

    def hits(
        self, reading: Hypothesis, count: int, condition: Condition = CLEAN
    ) -> NDArray[np.bool_]:
        predictions = self.probabilities(reading, count, condition).argmax(axis=1)
        hits: NDArray[np.bool_] = predictions == self.sample.labels[:count]
        return hits

    def interface(self, reading: Hypothesis) -> Interface:
        order = reading.order
        outputs = Outputs(
            order=(*order.outputs, *order.extra),
            extra_classes=tuple(order.names[at] for at in order.extra),
            logits=self.logits,
        )
        return Interface(
            preprocessing=reading.input.preprocessing,
            channels_first=reading.input.channels_first,
            outputs=outputs,
        )

    def _run_batch(self, given: Input, images: Images) -> Scores:
        self.report()
        scaling = given.preprocessing.model_copy(update={"resize": "none", "crop_fraction": 1})
        with np.errstate(over="ignore"):
            scores = self.running.scores(scaling.apply(images), channels_first=given.channels_first)
        self._outputs = self._outputs or scores.shape[1]
        if scores.shape != (len(images), self._outputs):
            with self.running.model.blamed():
                raise Unusable(
                    f"gave scores of shape {scores.shape} for {len(images)} images, not "
                    f"{self._outputs:,} for each"
                )
        self.logits |= _are_logits(scores[np.isfinite(scores).all(axis=1)])
        self._least = float(scores.min(initial=self._least, where=scores > 0))
        return scores


def stages(first: int, last: int) -> list[int]:
    """Counts that double, for a trial that stops as soon as its answer is clear."""
    doubled = (first << step for step in range(last.bit_length()))
    return [*(count for count in doubled if 3 * count < 2 * last), last]


def _are_logits(scores: Scores) -> bool:
    """Sigmoids stay within 0..1, and percentages or votes always have the same sum."""
    if not scores.size:
        return False
    sums = scores.sum(axis=1)
    are_counts = scores.shape[1] > 1 and np.ptp(sums) <= 4 * _ROUNDING * sums.max()
    return bool(scores.min() < -_ROUNDING or (scores.max() > 1 + _ROUNDING and not are_counts))


def _batches(images: Sequence[Image]) -> Iterator[Images]:
    for shape, group in groupby(images, np.shape):
        alike = list(group)
        for rows in chunks(len(alike), (shape[0], shape[1], shape[2])):
            yield np.stack(alike[rows])
