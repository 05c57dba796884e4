"""Attacking many photos with the best method that a model allows, and checking the result."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Floats, Image, Keys, Labels, Photos
from robustlab.models.attacks.apgd import apgd
from robustlab.models.attacks.record import AttackRecord
from robustlab.models.attacks.square import square
from robustlab.models.classifier import Enlarging, Probabilities
from robustlab.models.gradients import TINY, Gradients, all_but, gradients_of, onto_photo
from robustlab.models.model import Model
from robustlab.progress import Progress

QUERIES = 1000
_CHECKED_IMAGES, _CHECK_QUERIES = 16, 250
_BATCH_VALUES = 200_000

Rows = NDArray[np.intp]


def attack(
    model: Model, photos: Photos, labels: Labels, keys: Keys, budget: int, progress: Progress
) -> tuple[list[Image], Probabilities, AttackRecord]:
    """Each photo as attacked, and its scores. One that was wrong, or withstood it, is unchanged."""
    images = list(photos)
    state = _Attack(model, images, model.probabilities(images, progress), labels, keys, budget)
    if not (gradients := gradients_of(model)):
        gives_labels = np.isin(state.probabilities.round(20), (0, 1)).all()
        state.by_scores(state.standing(), QUERIES, progress)
        return (
            images,
            state.probabilities,
            AttackRecord(method="labels" if gives_labels else "scores"),
        )
    state.by_gradients(gradients, progress)
    standing = state.standing()
    # Gradients can mislead, as behind a denoiser. If a few images show that, all are tried.
    checked = standing[:_CHECKED_IMAGES]
    state.by_scores(checked, _CHECK_QUERIES, progress)
    if len(state.standing()) < len(standing):
        checked = standing
        state.by_scores(state.standing(), QUERIES, progress)
    overturned = len(standing) - len(state.standing())
    record = AttackRecord(method="gradients", retried=len(checked), overturned=overturned)
    return images, state.probabilities, record


@dataclass(frozen=True, eq=False)
class _Attack:
    """Changes `images` and `probabilities` in place."""

    model: Model
    images: list[Image]
    probabilities: Probabilities
    labels: Labels
    keys: Keys
    budget: int

    def standing(self) -> Rows:
        return np.flatnonzero(self.probabilities.argmax(axis=1) == self.labels)

    def by_gradients(self, gradients: Gradients, progress: Progress) -> None:
        preprocessing, classes = self.model.classifier.preprocessing, len(self.model.classes)

        def answer(rows: Rows, asked: Sequence[Any]) -> Iterable[tuple[Floats, Floats]]:
            images, rivals = zip(*asked, strict=True)
            pixels = preprocessing.resized(_stacked(images))
            logits, slopes = gradients(pixels, self.labels[rows], np.array(rivals), repeated=True)
            for image, scores, slope in zip(images, logits, slopes, strict=True):
                yield scores, onto_photo(slope, image, preprocessing)

        def search(row: int) -> Generator[Any, Any, Image]:
            return apgd(self.images[row], self.labels[row], classes, self.budget)

        self._run("gradients", self.standing(), search, answer, progress)

    def by_scores(self, rows: Rows, queries: int, progress: Progress) -> None:
        preprocessing = self.model.classifier.preprocessing

        def answer(rows: Rows, images: Sequence[Image]) -> Iterable[float]:
            scores, labels = self.model.probabilities(_stacked(images), progress), self.labels[rows]
            logits = np.log(scores.astype(float) + TINY)
            rival = logits.max(axis=1, where=all_but(labels, scores.shape[1]), initial=-np.inf)
            lead = logits[np.arange(len(rows)), labels] - rival
            return list(np.where(scores.argmax(axis=1) == labels, lead, -1))

        def search(row: int) -> Generator[Any, Any, Image]:
            photo, random = self.images[row], np.random.default_rng(self.keys[row])
            shrinks = min(np.divide(photo.shape[:2], preprocessing.shape[:2]))
            grain = 1 if preprocessing.resize == "none" else max(round(shrinks), 1)
            return square(photo, self.budget, queries, grain, random)

        self._run("scores", rows, search, answer, progress)

    def _run(
        self,
        method: str,
        rows: Rows,
        search: Callable[[int], Generator[Any, Any, Image]],
        answer: Callable[[Rows, Sequence[Any]], Iterable[Any]],
        progress: Progress,
    ) -> None:
        """One search for each row. Their questions share batches, and a new one fills each gap."""
        stage = f"Attacking {self.model.recipe.name} by its {method}"
        waiting, size, done = iter(rows.tolist()), self._batch_size(), 0
        found: dict[int, Image] = {}
        searches: dict[int, Generator[Any, Any, Image]] = {}
        asked: dict[int, Any] = {}
        while done < len(rows):
            progress.update(stage, done, len(rows), f"attack={self.budget}")
            for row in islice(waiting, size - len(asked)):
                searches[row] = search(row)
                asked[row] = next(searches[row])
            replies = answer(np.array([*asked]), [*asked.values()])
            for row, reply in zip([*asked], replies, strict=True):
                try:
                    asked[row] = searches[row].send(reply)
                except StopIteration as end:
                    if end.value is not self.images[row]:
                        found[row] = end.value
                    del asked[row], searches[row]
                    done += 1
        self._accept(found, progress)

    def _accept(self, found: dict[int, Image], progress: Progress) -> None:
        """Only the model's ordinary prediction on the finished image counts."""
        scores = self.model.probabilities([*found.values()], progress) if found else ()
        for (row, image), own in zip(found.items(), scores, strict=True):
            if own.argmax() != self.labels[row]:
                self.images[row], self.probabilities[row] = image, own

    def _batch_size(self) -> int:
        classifier = self.model.classifier
        shape = classifier.inner_shape if isinstance(classifier, Enlarging) else None
        return max(8, _BATCH_VALUES // prod(shape or classifier.preprocessing.shape))


def _stacked(images: Sequence[Image]) -> Photos:
    return np.stack(images) if len({image.shape for image in images}) == 1 else images
