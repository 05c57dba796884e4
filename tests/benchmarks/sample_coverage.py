"""Samples a full run again with many seeds, and counts the intervals that hold its figures.

python -m tests.benchmarks.sample_coverage RUN [SEEDS]
"""

import sys
from pathlib import Path

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.metric import metric_score
from robustlab.analysis.robustness import mean_score
from robustlab.study import open_run
from tests.analysis.replaying import sampled_again


def weakest(results, model, count=5):
    tests = (each for each in results.conditions if each.steps)
    return sorted(tests, key=lambda each: metric_score(results, model, each).value)[:count]


def has_same_weakest(sampled, full, model):
    """A test ties with the fifth weakest if its full figure lies in that one's interval."""
    bar = metric_score(full, model, weakest(full, model)[-1]).high
    return all(metric_score(full, model, each).value <= bar for each in weakest(sampled, model))


def show(full, model, samples):
    tests = [each for each in full.conditions if each.steps]
    truth = np.array([metric_score(full, model, each).value for each in tests])
    scores = [[metric_score(results, model, each) for each in tests] for results in samples]
    value, low, high = np.array([[(s.value, s.low, s.high) for s in row] for row in scores]).T
    held = (truth >= low.T) & (truth <= high.T)
    mean, means = mean_score(full, model, tests), [mean_score(r, model, tests) for r in samples]
    images = np.mean([sum(each.run.sample_sizes.values()) for each in samples])
    exact = np.mean([{*weakest(each, model)} == {*weakest(full, model)} for each in samples])
    print(
        f"{model}: {images:,.0f} of {len(tests) * full.n:,} corrupted images\n"
        f"  intervals that hold the full figure: {held.mean():.1%}; of the five weakest tests "
        f"{held[:, truth.argsort()[:5]].mean():.1%}; of the unluckiest {held.mean(0).min():.1%}\n"
        f"  of the mean: {np.mean([each.low <= mean.value <= each.high for each in means]):.1%}\n"
        f"  reach either way: {50 * np.median(high - low):.2f} points, and at most "
        f"{50 * (high - low).max():.2f}; bias {100 * (value.T - truth).mean():+.2f}\n"
        f"  the same five weakest: {exact:.1%}, or "
        f"{np.mean([has_same_weakest(each, full, model) for each in samples]):.1%} but for ties"
    )


if __name__ == "__main__":
    run, seeds = open_run(Path(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 100
    samples = [Results(sampled_again(run, seed)) for seed in range(seeds)]
    for name in Results(run).models:
        show(Results(run), name, samples)
