"""The corruptions that cost a model most, measured on images that the run does not test on."""

from collections.abc import Iterable
from functools import partial
from math import prod

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import CLEAN, Condition, Step, corrupt
from robustlab.data.photos import by_shape
from robustlab.images import Images, Shape
from robustlab.models.examples import Examples
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study import Run
from robustlab.study.scoring.balance import image_weights
from robustlab.study.scoring.breaking_points import BREAKING_LOSS
from robustlab.study.suites import profile_tests

# Averaged over a range that starts at no harm, a loss is about half of that at its end.
_LEAST_LOSS = BREAKING_LOSS / 2
_MOST_SPOTS = 24
_PIXELS, _FEWEST_IMAGES, _MOST_IMAGES = 2_000_000, 100, 500


def weak_spots(model: Model, run: Run, validation: Examples, progress: Progress) -> list[Condition]:
    """The worst first: among the run's tests that matter or, if it has none there, the profile."""
    count = _PIXELS // prod(model.classifier.preprocessing.shape[:2])
    examples = validation.sample(int(np.clip(count, _FEWEST_IMAGES, _MOST_IMAGES)))
    photos = examples.photos(slice(None), run.manifest.revisions.photo_side)[:]
    weights = image_weights(examples.labels, np.full(len(examples), True))

    def corrupted(condition: Condition, images: Images, at: NDArray[np.intp]) -> Images:
        background, keys = run.dataset.spec.background, examples.keys[at]
        return corrupt(images, condition, seed=run.study.seed, background=background, keys=keys)

    def score(condition: Condition) -> float:
        scores = model.probabilities(by_shape(photos, partial(corrupted, condition)), progress)
        return float(weights @ (scores.argmax(axis=1) == examples.labels))

    limit = (1 - _LEAST_LOSS) * score(CLEAN)
    for tests in (run.study.matters or run.study.tests, profile_tests()):
        candidates, scores = as_ranges(tests, run.tested_shape), {}
        for done, condition in enumerate(candidates):
            stage = f"Finding the weak spots of {model.recipe.name}"
            progress.update(stage, done, len(candidates), str(condition))
            scores[condition] = score(condition)
        if weak := [each for each in candidates if scores[each] < limit]:
            return sorted(weak, key=scores.__getitem__)[:_MOST_SPOTS]
    return []


def as_ranges(tests: Iterable[Condition], shape: Shape) -> list[Condition]:
    """One for each corruption, from no harm up to all of its tests. A chain stays as it is."""
    alone: dict[str, list[Step]] = {}
    chains = []
    for test in dict.fromkeys(each.before_attack for each in tests):
        if len(test.steps) == 1:
            alone.setdefault(test.steps[0].name, []).append(test.steps[0])
        elif test.steps:
            chains.append(test)
    return [*(Condition((spanning(steps, shape),)) for steps in alone.values()), *chains]


def spanning(steps: list[Step], shape: Shape, beyond: float = 1) -> Step:
    """From no harm to `beyond` times the strongest of these steps, which share a corruption."""
    corruption = steps[0].corruption
    if not corruption.graded:
        return Step(corruption.name)
    severities = [step.severity or (step.severity_range or (0, 0))[1] for step in steps]
    if all(severities):
        return Step(corruption.name, severity_range=(1, max(severities)))
    offsets = [0, *(end - corruption.neutral for step in steps for end in step.span(shape))]
    if (period := corruption.period) and beyond * np.ptp(offsets) > period / 2:
        return Step(corruption.name, level_range=(0, period))
    ends = corruption.neutral + beyond * np.array([min(offsets), max(offsets)])
    lowest, highest = corruption.limits
    # Half way to a limit such as no contrast at all leaves something to learn from.
    weakest, strongest = corruption.neutral + min(offsets), corruption.neutral + max(offsets)
    low, high = max(ends[0], (lowest + weakest) / 2), min(ends[1], (highest + strongest) / 2)
    return Step(corruption.name, level_range=(round(low, 4), round(high, 4)))
