"""The scores of the models in hand: filled in a few tests at a time, and saved as they arrive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from robustlab.arrays import Arrays
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.models.classifier import slices
from robustlab.models.model import Model
from robustlab.progress import Event, Progress
from robustlab.study.runs import run_folder
from robustlab.study.runs.run import Predictions, Run
from robustlab.study.runs.sample import Sample
from robustlab.study.scoring import breaking_points
from robustlab.study.scoring.sample_sizes import Sizes, draw_sample, next_sizes
from robustlab.study.scoring.scorer import Scorer, Test, enter, unscored

_TESTS_AT_A_TIME = 5
# Each save makes the window draw its results again, so a long job saves ever less often.
_LEAST_SECONDS, _MOST_SECONDS, _PART_OF_ELAPSED = 2, 60, 0.25


@dataclass(frozen=True, slots=True)
class ScoresSaved(Event):
    """`open_run(folder)` now has more in it."""

    folder: Path


@dataclass(frozen=True, slots=True)
class CleanScore(Event):
    """A model's accuracy on the first `n` clean images of `among`. They are a fair sample."""

    name: str
    accuracy: float
    n: int
    among: int


@dataclass(eq=False)
class Entry:
    """One repeat of one model."""

    model: Model
    seed: int
    folder: Path
    predictions: dict[Condition, Predictions]
    extras: Arrays
    is_saved: bool = False
    failure: RobustLabError | None = None

    @property
    def name(self) -> str:
        return self.model.recipe.name

    def lacks(self, condition: Condition, images: NDArray[np.bool_]) -> NDArray[np.intp]:
        known = self.predictions.get(condition)
        return np.flatnonzero(images & ~known.covered if known else images)

    def save(self) -> None:
        run_folder.write_predictions(self.folder, self.predictions, self.extras)
        self.is_saved = True


class Scoreboard:
    def __init__(self, scorer: Scorer, progress: Progress) -> None:
        self._scorer, self._progress = scorer, progress
        self._run: Run = scorer.run
        self._started = self._saved = monotonic()

    def score_whole(self, entry: Entry, conditions: Iterable[Condition]) -> None:
        """On every image, and the clean ones first."""
        every = np.ones(len(self._run.test), bool)
        wanted = dict.fromkeys(sorted(conditions, key=lambda each: each != CLEAN), every)
        self._saved = monotonic()
        self._fill([entry], wanted, f"Testing {entry.name}")
        if entry.failure:
            raise entry.failure

    def score_samples(self, entries: Sequence[Entry], *, may_grow: bool) -> None:
        """In rounds, until the samples are large enough. A model that fails drops out."""
        study, test = self._run.study, self._run.test
        entries = sorted(entries, key=lambda entry: entry.name != study.baseline_name)
        sample, sizes = self._run.sample or self._draw(entries[0]), self._run.sample_sizes
        for number in count(1):
            images = {size: sample.first(size) for size in set(sizes.values())}
            wanted = {condition: images[size] for condition, size in sizes.items()}
            stage = f"Testing on samples, round {number}" if study.sampled else "Testing the rest"
            self._fill(entries, wanted, stage)
            sampled = {each: sizes[each] for each in study.sampled}
            scores = [entry.predictions for entry in entries if not entry.failure]
            if not (may_grow and sampled and scores):
                return
            if (grown := next_sizes(sampled, scores, test, sample)) == sampled:
                return
            self._plan(sizes := sizes | grown)

    def find_breaking_points(self, entry: Entry) -> None:
        # A benchmark's own images come at its own levels alone.
        if entry.seed == self._run.study.seed and not self._run.study.benchmark:
            found = breaking_points.measure(
                entry.model, self._scorer, entry.predictions, entry.extras, self._progress
            )
            entry.extras = {**entry.extras, **found}

    def save_so_far(self, entries: Sequence[Entry]) -> None:
        """Code cannot be taken up again by a later call, so half of its scores would be no use."""
        stored = (each for each in entries if each.model.recipe.is_stored and not each.failure)
        if changed := [each for each in stored if not each.is_saved]:
            for entry in changed:
                entry.save()
            self._saved = monotonic()
            self._progress.emit(ScoresSaved(self._run.folder))

    def _draw(self, entry: Entry) -> Sample:
        sample = draw_sample(self._run.test, entry.predictions[CLEAN], self._run.study.seed)
        run_folder.write_sample(self._run.folder, sample)
        return sample

    def _plan(self, sizes: Sizes) -> None:
        manifest = self._run.manifest.with_sample_sizes(sizes)
        run_folder.write_manifest(self._run.folder, manifest)
        self._run = replace(self._run, manifest=manifest)

    def _fill(
        self, entries: Sequence[Entry], wanted: dict[Condition, NDArray[np.bool_]], stage: str
    ) -> None:
        """All models take each few tests in turn, so they share the corrupted images."""
        due = [c for c in wanted if any(len(entry.lacks(c, wanted[c])) for entry in entries)]
        total = sum(len(entry.lacks(each, wanted[each])) for entry in entries for each in due)
        batches = [[CLEAN]] if CLEAN in due else []
        rest = [each for each in due if each != CLEAN]
        batches += (rest[at] for at in slices(len(rest), _TESTS_AT_A_TIME))
        done = 0
        for batch in batches:
            for entry in (each for each in entries if not each.failure):
                tests = [Test(rows, c) for c in batch if len(rows := entry.lacks(c, wanted[c]))]
                try:
                    done = self._score(entry, tests, stage, done, total)
                except RobustLabError as error:
                    entry.failure = error
            if len(entries) > 1:
                self._scorer.forget()
            # With the last, a model would pass for finished before its breaking points were found.
            if batch is not batches[-1] and self._is_save_due():
                self.save_so_far(entries)

    def _score(self, entry: Entry, tests: Sequence[Test], stage: str, done: int, total: int) -> int:
        labels, is_first = self._run.test.labels, True
        self._progress.update(stage, done, total)
        for condition, rows, scores in self._scorer.pieces(entry.model, tests, self._progress):
            so_far = entry.predictions.setdefault(condition, unscored(len(labels)))
            enter(so_far, rows, scores, labels)
            entry.extras = breaking_points.without(entry.extras, condition)
            entry.is_saved = False
            n, done = so_far.count, done + len(rows)
            accuracy = np.count_nonzero(so_far.predicted == labels) / n
            self._progress.update(stage, done, total, f"{condition}: {accuracy:.0%} right")
            if condition == CLEAN and (is_first or n == len(labels)):
                self._progress.emit(CleanScore(entry.name, accuracy, n, len(labels)))
            is_first = False
        return done

    def _is_save_due(self) -> bool:
        pause = _PART_OF_ELAPSED * (monotonic() - self._started)
        return monotonic() - self._saved > min(max(pause, _LEAST_SECONDS), _MOST_SECONDS)
