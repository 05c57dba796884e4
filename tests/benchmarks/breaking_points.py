"""A run's breaking points beside those of a fine sweep, on all test images.

python -m tests.benchmarks.breaking_points RUN
"""

import sys
from pathlib import Path

import numpy as np

from robustlab.analysis import Results, sweeps
from robustlab.analysis.robustness import breaking_point
from robustlab.corruptions import CLEAN, Condition, Step
from robustlab.data import open_dataset
from robustlab.progress import Progress
from robustlab.study import open_model, open_run

STEPS = np.arange(1, 61) / 30


def swept(run, model, images, corruption, reach, limit):
    """The first of 60 levels, up to twice `reach` from neutral, that scores `limit` or less."""
    for away in reach * STEPS:
        for side in (1, -1) if corruption.period else (1,):
            level = np.clip(corruption.neutral + side * away, *corruption.limits)
            tested = run.as_tested(images, Condition((Step(corruption.name, level=level),)))
            if (
                np.mean(model.probabilities(tested, Progress()).argmax(1) == run.test.labels)
                <= limit
            ):
                return away
    return np.nan


def main(folder):
    run = open_run(folder)
    results, dataset = Results(run), open_dataset(run.study.data, Progress())
    images = dataset.images[run.locate_test(dataset)]
    for name in results.models:
        model = open_model(run, name, None, Progress())
        limit = 0.9 * results.score(name, CLEAN).value
        for sweep in (each for each in sweeps(results).values() if len(each.conditions) > 2):
            point, corruption = breaking_point(results, name, sweep), sweep.corruption
            if point and point.between and not point.is_close:
                print(f"{name:10}{corruption.name:16} only between {point.between}")
            elif point and point.between:
                ours = point.level - corruption.neutral
                fine = swept(run, model, images, corruption, ours, limit)
                gap = ours / fine - 1
                print(f"{name:10}{corruption.name:16}{ours:9.3g}{fine:9.3g}{gap:+7.0%}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
