"""The predictions of one or more runs on one subset of the images. All analysis starts here."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import combinations, count
from statistics import fmean, stdev
from typing import Any, Concatenate, cast

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.statistics import Proportion
from robustlab.corruptions import Condition, covers
from robustlab.errors import RobustLabError
from robustlab.images import Shape
from robustlab.models.recipe import Recipe, TrainedRecipe
from robustlab.study.runs.run import UNSCORED, Predictions, Run, TrainedModel
from robustlab.study.runs.sample import Spread

ALL = "all"
OTHER = "(other)"


@dataclass(frozen=True, slots=True)
class Score(Proportion):
    """An accuracy. With repeats it is their mean, and the interval spans all their intervals."""

    per_seed: tuple[float, ...] = ()
    efficiency: float = 1
    """How many images of a simple random sample each image of a stratified one is worth."""

    @property
    def spread(self) -> float | None:
        """The standard deviation over seeds, if there are several."""
        return stdev(self.per_seed) if len(self.per_seed) > 1 else None

    @classmethod
    def over_seeds(cls, counts: Sequence[float], n: int, efficiency: float = 1) -> Score:
        scores = [Proportion.of(correct, n, efficiency) for correct in counts]
        values = tuple(score.value for score in scores)
        low, high = min(s.low for s in scores), max(s.high for s in scores)
        return cls(fmean(values), low, high, n, values, efficiency)

    @classmethod
    def mean_of(
        cls, scores: Sequence[Score], weights: Sequence[float], means: Sequence[float]
    ) -> Score:
        """From each seed's mean. Tests share their images, so it is no more precise than they."""
        n = min(score.n for score in scores)
        worth = 1 / sum(w / (s.n * s.efficiency) for w, s in zip(weights, scores, strict=True))
        return cls.over_seeds([round(n * mean, 7) for mean in means], n, round(worth / n, 9))


@dataclass(frozen=True, eq=False)
class ComparedModel:
    """A recipe's finished repeats, under a name that no other model in the comparison has."""

    name: str
    position: int
    """In the study, so that it keeps its colour while other models are still training."""
    run: Run
    repeats: tuple[TrainedModel, ...]

    @property
    def recipe(self) -> Recipe:
        return self.repeats[0].recipe


def remembered[**Arguments, Value](
    compute: Callable[Concatenate[Results, Arguments], Value],
) -> Callable[Concatenate[Results, Arguments], Value]:
    """Computes once for each `Results`, and frees the value along with it."""

    @wraps(compute)
    def recall(results: Results, /, *given: Arguments.args, **named: Arguments.kwargs) -> Value:
        key = (compute, given, *named.items())
        if key not in results.memory:
            results.memory[key] = compute(results, *given, **named)
        return cast(Value, results.memory[key])

    return recall


class Results:
    """Cheap to make; each number is computed when first asked for. Models go by their names."""

    def __init__(
        self, runs: Run | Sequence[Run], subset: str = ALL, *, without_leaks: bool = False
    ) -> None:
        self.runs = (runs,) if isinstance(runs, Run) else tuple(runs)
        self.run = self.runs[0]
        for one, other in combinations(self.runs, 2):
            if not same_test_images(one, other):
                raise RobustLabError(
                    f"“{one.title}” and “{other.title}” were tested on different images, so they "
                    "cannot be compared. Use the same data, image size and split for both, and "
                    "the same seed if both are sampled."
                )
        self.classes = self.run.dataset.classes
        self.shape: Shape = self.run.tested_shape
        self.memory: dict[Hashable, Any] = {}
        self._unpaired = _unpaired(self.runs)
        self._models = {model.name: model for model in _gather(self.runs)}
        self.models = tuple(self._models)
        sources = _sources(self.run)
        self.subsets = (ALL, *sources)
        if subset not in self.subsets:
            raise RobustLabError(
                f"There is no subset called '{subset}'. Choose from: {', '.join(self.subsets)}."
            )
        self.subset = subset
        test = self.run.test
        is_field = np.array([source.is_field for source in self.run.dataset.sources])
        chosen = ~is_field[test.sources] if subset == ALL else test.sources == sources[subset]
        self._is_thinned = without_leaks
        if without_leaks and test.leaked is not None:
            chosen = chosen & ~test.leaked
        # Positions in the run's images; arrays of predictions follow this order.
        self.indices = np.flatnonzero(chosen)
        self._chosen = slice(None) if chosen.all() else self.indices
        self.labels = test.labels[self._chosen].astype(np.int16)

    @property
    def n(self) -> int:
        return len(self.labels)

    @remembered
    def within(self, subset: str) -> Results:
        return self if subset == self.subset else Results(self.runs, subset)

    def by_source(self) -> list[Results]:
        """One for each source that this covers."""
        combined = self.subset == ALL and len(self.subsets) > 1
        return [self.within(source) for source in self.subsets[1:]] if combined else [self]

    @cached_property
    def predictable(self) -> tuple[str, ...]:
        """The columns of a confusion matrix: one more than the classes, if a model has others."""
        has_more = any(model.record.extra_classes for run in self.runs for model in run.models)
        return (*self.classes, OTHER) if has_more else self.classes

    def predicted_name(self, model: str, predicted: int) -> str:
        return (*self.classes, *self.model(model).repeats[0].record.extra_classes)[predicted]

    def model(self, name: str) -> ComparedModel:
        if name not in self._models:
            raise RobustLabError(f"There is no finished model called '{name}'.")
        return self._models[name]

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """Those on which some model was scored, in the studies' order. Never an attack."""
        return tuple(each for each in self._tests if not each.attack)

    @cached_property
    def attacks(self) -> tuple[Condition, ...]:
        """Their scores are only upper bounds, so they stay out of every mean and ranking."""
        return tuple(each for each in self._tests if each.attack)

    @cached_property
    def _tests(self) -> tuple[Condition, ...]:
        planned = dict.fromkeys(test for run in self.runs for test in run.study.tests)
        return tuple(condition for condition in planned if self.models_under(condition))

    @cached_property
    def baseline(self) -> str | None:
        """The first study's or, while that is unfinished, the first model that is."""
        wanted = self.run.study.baseline_name
        return wanted if wanted in self.models else next(iter(self.models), None)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what limits this comparison."""
        notes = [problem for run in self.runs for problem in run.problems]
        notes += [f"“{run.title}” is not finished." for run in self.runs if not run.is_complete]
        if len({run.study.seed for run in self.runs}) > 1:
            notes.append(
                "These runs have different seeds, so their models saw the same test images "
                "under different random draws of each corruption."
            )
        if len(self.runs) > 1 and any(run.sampled for run in self.runs):
            notes.append("Sampled tests count only the images that all of these runs scored.")
        if self._unpaired:
            notes.append(
                f"These runs' versions of RobustLab corrupt images differently, so "
                f"{len(self._unpaired)} of the later runs' conditions are left out."
            )
        return tuple(notes)

    @remembered
    def scored(self, model: str, condition: Condition) -> list[TrainedModel]:
        """The repeats that have predictions here. Views of single images use the first."""
        compared = self.model(model)
        return [
            each
            for each in compared.repeats
            if (found := each.predictions.get(condition))
            and (compared.run, condition) not in self._unpaired
            and found.predicted[self._chosen].max(initial=UNSCORED) > UNSCORED
        ]

    @remembered
    def covered(self, model: str, condition: Condition) -> NDArray[np.bool_]:
        """(images,): those that the model is judged on. Each test has its own.

        Runs take samples of their own, and models are compared only on the images that all have.
        """
        if not any(condition in run.sample_sizes for run in self.runs):
            return self._scored_on(model, condition)
        rivals = {model, *self.models_under(condition)}
        shared: NDArray[np.bool_] = np.all([self._scored_on(m, condition) for m in rivals], axis=0)
        return shared

    @remembered
    def _scored_on(self, model: str, condition: Condition) -> NDArray[np.bool_]:
        rows = [m.predictions[condition].predicted for m in self.scored(model, condition)]
        covered: NDArray[np.bool_] = np.min(rows, axis=0)[self._chosen] > UNSCORED
        return covered

    def models_under(self, condition: Condition) -> tuple[str, ...]:
        return tuple(model for model in self.models if self.scored(model, condition))

    def predictions(self, model: str, condition: Condition) -> Predictions:
        repeats = self.scored(model, condition)
        if not repeats:
            raise RobustLabError(f"'{model}' has not been scored under {condition}.")
        whole = repeats[0].predictions[condition]
        return Predictions(whole.predicted[self._chosen], whole.confidence[self._chosen])

    @remembered
    def right(self, model: str, condition: Condition) -> NDArray[np.bool_]:
        """(scored repeats, images); false for images that are not `covered`."""
        repeats = self.scored(model, condition)
        right = np.empty((len(repeats), self.n), bool)
        for row, repeat in zip(right, repeats, strict=True):
            np.equal(repeat.predictions[condition].predicted[self._chosen], self.labels, out=row)
        return right & self.covered(model, condition) if repeats else right

    @remembered
    def correct(self, model: str, condition: Condition) -> dict[int, int]:
        """The number of right predictions, by seed."""
        rows = zip(self.scored(model, condition), self.right(model, condition), strict=True)
        return {repeat.seed: int(np.count_nonzero(row)) for repeat, row in rows}

    @remembered
    def score(self, model: str, condition: Condition) -> Score | None:
        counts = list(self.correct(model, condition).values())
        n = int(np.count_nonzero(self.covered(model, condition))) if counts else 0
        return Score.over_seeds(counts, n, self._efficiency(model, condition, n)) if n else None

    def _efficiency(self, model: str, condition: Condition, n: int) -> float:
        sample = self.model(model).run.sample
        if n == self.n or not sample or condition.attack or self._is_thinned:
            return 1
        covered = self.covered(model, condition)
        if not np.array_equal(covered, self._scored_on(model, condition)):
            return 1  # What two samples share is a fair sample, but no stratified one.
        strata = sample.strata[self.indices[covered]]
        spreads = (Spread.of(right[covered], strata) for right in self.right(model, condition))
        return min(spread.efficiency(n, self.n) for spread in spreads)

    @remembered
    def sample_sizes(self, condition: Condition | None = None) -> list[int]:
        """The distinct numbers of images of the sampled scores, or of that test's, rising."""
        return sorted(
            {
                score.n
                for model in self.models
                for test in (self.conditions if condition is None else [condition])
                if any(test in run.sample_sizes for run in self.runs)
                and (score := self.score(model, test))
                and score.n < self.n
            }
        )

    @remembered
    def seen(self, model: str, condition: Condition) -> bool:
        """Of a model from elsewhere, only what it was fine-tuned on here is known."""
        recipe = self.model(model).recipe
        is_known = isinstance(recipe, TrainedRecipe) or bool(recipe.trained_on)
        return is_known and covers(recipe.trained_on, condition, self.shape)


def same_test_images(first: Run, second: Run) -> bool:
    return (
        first.dataset.classes == second.dataset.classes
        and np.array_equal(first.test.keys, second.test.keys)
        and np.array_equal(first.test.labels, second.test.labels)
        and (first.study.seed == second.study.seed or not (first.sampled and second.sampled))
    )


def _unpaired(runs: Sequence[Run]) -> set[tuple[Run, Condition]]:
    """Where a run used another revision of a corruption than the first to test it did."""
    first: dict[Condition, object] = {}
    return {
        (run, condition)
        for run in runs
        for condition in run.study.tests
        if first.setdefault(condition, own := run.way_of_making(condition)) != own
    }


def _sources(run: Run) -> dict[str, int]:
    """Those with test images, if the data was combined."""
    names = [source.name for source in run.dataset.sources]
    tested = np.flatnonzero(np.bincount(run.test.sources)).tolist() if len(names) > 1 else []
    return {f"{ALL} (source)" if names[at] == ALL else names[at]: at for at in tested}


def _gather(runs: Sequence[Run]) -> Iterator[ComparedModel]:
    """The first run keeps its names and colours; a later namesake gains its run's number."""
    planned = Counter(recipe.name for run in runs for recipe in run.study.models)
    taken: set[str] = set()
    positions = count()
    for number, run in enumerate(runs, 1):
        for recipe in run.study.models:
            name, position = recipe.name, next(positions)
            while name in taken or (name != recipe.name and name in planned):
                name = f"{name} (run {number})"
            taken.add(name)
            if repeats := tuple(model for model in run.models if model.name == recipe.name):
                yield ComparedModel(name, position, run, repeats)
