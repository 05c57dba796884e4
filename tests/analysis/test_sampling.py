"""Samples of simulated models, judged by the figures on all of their images."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from robustlab.analysis import Results, confusion, sweeps, verdict
from robustlab.analysis.comparison import MEAN, baseline_differences
from robustlab.analysis.metric import metric_score
from robustlab.analysis.robustness import breaking_point
from robustlab.corruptions import CLEAN
from robustlab.report.charts.class_scores import error_bars
from robustlab.study import Predictions
from robustlab.study.scoring.sample_sizes import draw_sample, first_size
from tests.analysis.made_runs import made_run, wrong_on
from tests.analysis.replaying import sampled_again

TESTS = ["clean", *(f"{name}@{n}" for name in ("fog", "jpeg", "snow") for n in range(1, 6))]
BALANCED = np.arange(6000) % 10
UNBALANCED = np.repeat(np.arange(10), [1500, 1500, *[375] * 8])


def simulated(labels=BALANCED, skills=(0,), own=0.0, seed=0):
    """An image has a margin, which shows in its confidence and which corruption wears down."""
    run = made_run(labels=labels, tests=TESTS, models=["clean", "mixed"][: len(skills)])
    random, models = np.random.default_rng(seed), []
    common = random.normal(1.3, 1, len(labels))
    frailty = random.uniform(0.5, 1.5, (len(TESTS), 10))[:, labels]
    luck = random.normal(0, 0.4, frailty.shape)
    for model, skill in zip(run.models, skills, strict=True):
        margin = common + skill + random.normal(0, own, len(labels))
        confidence, predictions = np.tanh(np.abs(margin)).astype(np.float16), {}
        for at, test in enumerate(run.study.tests):
            left = margin + np.sqrt(at / 4) * luck[at] - at / 8 * frailty[at]
            predicted = wrong_on(labels, left < 0).astype(np.int16)
            predictions[test] = Predictions(predicted, confidence)
        models.append(replace(model, predictions=predictions))
    return replace(run, models=tuple(models))


@pytest.mark.parametrize("labels", [BALANCED, UNBALANCED], ids=["balanced", "unbalanced"])
def test_intervals_hold_the_full_figure_and_reach_about_three_points(labels):
    full, held, reaches = Results(simulated(labels)), [], []
    for seed in range(40):
        results = Results(sampled_again(full.run, seed))
        for test in results.run.sampled:
            score = metric_score(results, "clean", test)
            held.append(score.low <= metric_score(full, "clean", test).value <= score.high)
            reaches.append((score.high - score.low) / 2)
    assert len(held) > 400 and np.mean(held) >= 0.94
    assert 0.028 < max(reaches) < 0.033


def test_clean_scores_save_images_and_weak_spots_get_more():
    results = Results(sampled_again(simulated(), 0))
    scores = sorted(
        (results.score("clean", c) for c in results.run.sample_sizes), key=lambda s: s.n
    )
    typical = scores[: len(scores) // 2]
    simple = sum(1.96**2 * each.value * (1 - each.value) / 0.03**2 for each in typical)
    assert sum(each.n for each in typical) < 0.7 * simple
    assert verdict(results).weak_spots[0].images > 3 * typical[-1].n


def test_any_first_images_hold_each_stratum_in_proportion_and_favour_none():
    run = simulated()
    samples = [draw_sample(run.test, run.models[0].predictions[CLEAN], seed) for seed in range(200)]
    strata = samples[0].strata
    for count in (250, 700, 3000):
        taken = np.bincount(strata[samples[0].first(count)], minlength=strata.max() + 1)
        assert np.abs(taken - np.bincount(strata) * count / 6000).max() < 1.5
    chances = np.mean([each.first(600) for each in samples], axis=0)
    assert np.bincount(strata, chances) / np.bincount(strata) == pytest.approx(0.1, abs=0.003)


def test_runs_of_other_models_share_most_of_their_images():
    run = simulated(skills=(0, 0), own=0.5)
    ours, theirs = (draw_sample(run.test, m.predictions[CLEAN], 0).first(600) for m in run.models)
    assert (ours & theirs).sum() > 480


def test_only_a_close_comparison_enlarges_every_sample():
    def least(**settings):
        return min(sampled_again(simulated(**settings), 0).sample_sizes.values())

    assert least(skills=(0, 0), own=0.6) > 4 * least(skills=(0, -1), own=0.6)
    assert least(skills=(0, 0)) == least()


def test_equal_models_are_seldom_called_different():
    runs = (sampled_again(simulated(skills=(0, 0), own=0.3, seed=at), at) for at in range(40))
    tests = [baseline_differences(Results(run))["mixed", MEAN] for run in runs]
    assert sum(each.is_significant for each in tests) <= 3


@pytest.mark.parametrize(
    ("counts", "size"),
    [([250, 250], 500), ([300, 300], 250), ([5900, 100], 600), ([5990, 10], 6000)],
)
def test_a_small_set_or_a_rare_class_is_not_left_to_a_small_sample(counts, size):
    assert first_size(made_run(labels=np.repeat([0, 1], counts), tests=["clean"]).test) == size


def test_copies_of_an_image_are_not_taken_together():
    run = simulated()
    test = replace(run.test, keys=np.resize(run.test.keys[:2000], 6000))
    clean = Predictions(
        *(np.resize(each[:2000], 6000) for each in astuple(run.models[0].predictions[CLEAN])[:2])
    )
    assert len(set(test.keys[draw_sample(test, clean, 0).first(250)])) > 220


def test_runs_are_compared_on_the_images_that_they_share():
    full = simulated()
    results = Results([sampled_again(full, 0), full, sampled_again(full, 1)])
    for test in results.conditions:
        counts = [confusion(results, model, test) for model in results.models]
        assert np.array_equal(counts[0], counts[1]) and np.array_equal(counts[0], counts[2])
    assert any("Sampled tests" in note for note in results.notes)


def test_a_sampled_breaking_point_spans_the_full_one():
    full = Results(simulated())
    ladder = sweeps(full)["fog"]
    truth = breaking_point(full, "clean", ladder).between
    for seed in range(10):
        found = breaking_point(Results(sampled_again(full.run, seed)), "clean", ladder)
        assert not found.is_close and found.between[0] <= truth[0] < truth[1] <= found.between[1]


def test_error_rates_by_class_are_of_the_sample():
    results = Results(sampled_again(simulated(), 0))
    test = results.conditions[8]
    (bars,) = error_bars(results, test, in_percent=True).series
    assert bars.values.mean() / 100 == pytest.approx(
        1 - results.score("clean", test).value, abs=0.01
    )
