import pytest

from robustlab.analysis import Results, main_conditions, sweeps
from robustlab.analysis.denoisers import denoiser_controls, variance_sweeps
from robustlab.analysis.robustness import (
    breaking_point,
    mean_corruption_error,
    noise_by_angle,
    trained_angles,
)
from robustlab.corruptions import Condition
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.papers.published import replications
from robustlab.papers.string_scores import string_scores
from robustlab.papers.strings import from_arrays
from tests.analysis.made_runs import made_run, run_with_everything, scoring


@pytest.mark.parametrize(
    ("scores", "level", "between"),
    [
        ({"gaussian-noise=20": 95, "gaussian-noise=40": 85, "gaussian-noise=60": 99}, 30, (20, 40)),
        ({"gaussian-noise=20": 99, "gaussian-noise=40": 91}, 40, None),
        ({"contrast=0.2": 50, "contrast=0.6": 100}, 0.52, (0.6, 0.2)),
        ({"rotate=30": 100, "rotate=90": 20, "rotate=330": 80}, 15, (0, 30)),
    ],
)
def test_the_breaking_point_is_the_first_loss_of_a_tenth(scores, level, between):
    results = scoring({"clean": {"clean": 100} | scores})
    (sweep,) = sweeps(results).values()
    point = breaking_point(results, "clean", sweep)
    assert (point.level, point.between) == (pytest.approx(level), between)


def test_mean_corruption_error_is_split_into_seen_and_unseen():
    def ladder(fog, snow):
        return {
            f"{name}@{at}": 100 - at * loss
            for name, loss in (("fog", fog), ("snow", snow))
            for at in range(1, 6)
        }

    results = scoring({"clean": ladder(10, 10), "broad": ladder(1, 5)})
    errors = [mean_corruption_error(results, "broad", seen=seen) for seen in (None, True, False)]
    assert [each.error.value for each in errors] == pytest.approx([0.09, 0.03, 0.15])
    assert [each.relative for each in errors] == pytest.approx([0.3, 0.1, 0.5])
    assert mean_corruption_error(results, "clean", seen=True) is None


def test_the_main_table_stays_short_beside_both_suites():
    results = Results(made_run(tests=["default", "profile", "noise-by-angle"], models=["clean"]))
    assert len(results.conditions) > 170
    assert set(made_run(models=["clean"]).study.tests) <= set(main_conditions(results))
    assert len(main_conditions(results)) <= 21


def test_the_map_needs_its_suite():
    assert noise_by_angle(Results(made_run())) is None
    grid = noise_by_angle(Results(made_run(tests=["noise-by-angle"])))
    assert grid.conditions[50, 90] == Condition.parse("rotate=90+gaussian-noise=50")


def test_two_flips_add_the_opposite_angles():
    steps = [
        {"condition": text}
        for text in ("rotate=-30..30", "flip-horizontal=0.5", "flip-vertical=0.5")
    ]
    results = Results(
        made_run(models=["clean", "rotated", NetworkRecipe(name="note", augment=steps)])
    )
    assert [trained_angles(results, model) for model in results.models] == [
        [],
        [(0, 360)],
        [(-30, 30), (150, 210)],
    ]
    angles = range(30, 360, 30)
    seen = [at for at in angles if results.seen("note", Condition.parse(f"rotate={at}"))]
    assert seen == [30, 150, 180, 210, 330]


def test_published_figures_meet_the_subset_that_they_name():
    results = Results(run_with_everything())
    (compared,) = replications(results)
    assert compared.ours == results.within("usps").score("clean", Condition())
    assert not compared.agrees
    assert replications(Results(run_with_everything(sources=("cats", "dogs")))) == []


def test_denoisers_are_grouped_by_variance_and_set_against_clipping_alone():
    noisy = {"augment": [{"condition": "gaussian-noise=100"}], "clip": False}
    models = [
        NetworkRecipe(name="noisy", **noisy),
        NetworkRecipe(name="clipped", **noisy | {"clip": True}),
        NetworkRecipe(name="pca", denoiser={}, **noisy),
        NetworkRecipe(name="less", denoiser={"variance": 0.5}, **noisy),
        NetworkRecipe(name="other", denoiser={"variance": 0.6, "fit_on": "corrupted"}, **noisy),
    ]
    results = Results(made_run(models=models))
    assert variance_sweeps(results) == [{0.5: "less", 0.8: "pca"}]
    assert denoiser_controls(results) == {"pca": "clipped"}


def test_strings_are_scored_per_image_and_whole_within_a_source():
    run = run_with_everything()
    reading = from_arrays(run.model("reader").extras)[-1]
    labels = run.test.labels[reading.members]
    score = string_scores(Results(run, "usps"), "reader")[-1]
    assert (score.length, score.strings_alone.n) == (5, 40)
    assert score.images_together.value == (reading.together == labels).mean()
    assert score.strings_alone.value == (reading.alone == labels).all(axis=1).mean()
