from dataclasses import replace

import pytest

from robustlab.analysis import Results, findings
from robustlab.models.classical import MlpRecipe
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Denoiser
from robustlab.models.training.history import Schedule
from robustlab.papers.findings import study_findings
from tests.analysis.made_runs import made_run, scoring, wrong_on

NOISE = "gaussian-noise=100"


def said(results):
    return " ".join(findings(results).sentences)


def test_the_worst_corruption_its_fix_and_the_cost_are_named():
    results = scoring(
        {
            "mixed": {"clean": 80, NOISE: 78, "fog@3": 70},
            "clean": {"clean": 99, NOISE: 46, "fog@3": 71},
        }
    )
    assert findings(results).headline == (
        "“mixed” keeps 78.0% under Gaussian noise of sigma 100, where “clean” falls to 46.0%."
    )
    assert "it costs 19.0 points on clean images" in said(results)
    assert "fog at severity 3, at 71.0%. No fix that was tried does better" in said(results)


def test_a_gain_that_is_not_significant_is_no_fix():
    results = scoring({"clean": {"clean": 99, NOISE: 46}, "mixed": {"clean": 98, NOISE: 48}})
    assert findings(results).headline.startswith("“clean” falls from 99.0% to 46.0%")
    assert "No fix is clearly better there: “mixed” scores 48.0%, which is not significant" in said(
        results
    )
    assert "best fix" not in said(results)


def test_a_real_gain_that_leaves_most_of_the_loss_is_no_fix():
    results = scoring({"clean": {"clean": 99, NOISE: 10}, "mixed": {"clean": 99, NOISE: 22}})
    assert findings(results).headline.startswith("“clean” falls from 99.0% to 10.0%")
    assert "No fix wins back much: “mixed” does best, with 22.0%." in said(results)


def test_a_lesser_weakness_is_named_if_another_model_fixes_it():
    results = scoring(
        {
            "clean": {"clean": 99, "rotate=90": 10, "fog@3": 20, NOISE: 60},
            "rotated": {"clean": 99, "rotate=90": 95, "fog@3": 20, NOISE: 50},
            "mixed": {"clean": 99, "rotate=90": 10, "fog@3": 20, NOISE: 97},
        }
    )
    assert "sigma 100, “clean” scores 60.0%. The best fix is “mixed”, with 97.0%" in said(results)


def test_a_harmless_corruption_is_not_called_the_worst():
    assert "lowest score is 98.0% under Gaussian noise" in said(
        scoring({"clean": {"clean": 99, NOISE: 98, "fog@1": 99}})
    )


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ({"fog@3": 98}, "“clean” is not clearly hurt: it scores 98.0% under fog"),
        ({"fog@3": 40}, "Under fog at severity 3, “clean” scores 40.0%."),
        ({"fog@3": 40, "fog@3+invert": 10}, "Under fog at severity 3, “clean” scores 40.0%."),
        ({"fog@3": 40, "fog@1": 80}, "“clean” does worst under fog at severity 3, at 40.0%."),
        ({"fog@3": 40, NOISE: 98}, "The worst corruption for “clean” is fog"),
    ],
)
def test_a_corruption_is_ranked_only_against_what_was_tested(scores, words):
    assert words in said(scoring({"clean": {"clean": 99, **scores}}))


def test_a_denoiser_that_hurts_is_said_to():
    results = scoring({"clean": {"clean": 99, NOISE: 60}, "pca-denoised": {"clean": 99, NOISE: 40}})
    assert "it loses 20.0 points" in said(results)


def scoring_recipes(percentages):
    """`percentages` maps recipes to their accuracy on clean and on noisy images."""
    by_name = {recipe.name: scores for recipe, scores in percentages.items()}

    def predicted(model, _, condition, labels):
        return wrong_on(labels, slice(by_name[model][condition == NOISE], None))

    return Results(
        made_run(n=100, models=[*percentages], tests=["clean", NOISE], predicted=predicted)
    )


def test_a_study_of_denoised_training_sets_is_headed_by_their_effect():
    pca = Denoiser(fit_on="corrupted", apply_to="training")
    results = scoring_recipes(
        {
            NetworkRecipe(name="cnn"): (70, 30),
            NetworkRecipe(name="cnn + pca", denoiser=pca): (95, 60),
            MlpRecipe(name="mlp", classifier="mlp"): (90, 85),
            MlpRecipe(name="mlp + pca", classifier="mlp", denoiser=pca): (91, 80),
        }
    )
    assert "gives 1 of 2 classifiers a clear gain" in study_findings(results).headline
    assert "The best fix with the same classifier is “cnn + pca”, with 60.0%" in said(results)


def test_a_denoiser_that_works_is_named_beside_the_first_that_does_not():
    results = scoring_recipes(
        {
            NetworkRecipe(name="plain"): (99, 40),
            NetworkRecipe(name="pca 99", denoiser=Denoiser(variance=0.99)): (99, 41),
            NetworkRecipe(name="pca 80", denoiser=Denoiser(variance=0.8)): (99, 80),
        }
    )
    assert "not significant. “pca 80” does beat “plain” there, with 80.0%." in said(results)


@pytest.mark.parametrize("baseline", ["clean", "mine"])
def test_a_model_from_elsewhere_is_no_fix_and_has_none(baseline):
    def predicted(model, _, condition, labels):
        return wrong_on(labels, slice(60 * (model == baseline and condition == NOISE)))

    study = {"models": ["clean", "mine.keras"], "tests": ["clean", NOISE], "baseline": baseline}
    results = Results(made_run(n=100, predicted=predicted, **study))
    assert findings(results).headline.startswith(f"“{baseline}” falls from 100.0% to 40.0%")
    assert "scores 100.0% there" in said(results) and "fix" not in said(results)


def test_longer_training_is_named_beside_the_recipe():
    run = made_run(models=["clean", "mixed"])
    assert "only difference" not in said(Results(run))
    clean, mixed = run.models
    longer = replace(mixed, record=replace(mixed.record, schedule=Schedule(24, 256, 6e-3)))
    assert "3 epochs in batches of 128 and “mixed” 24 epochs in batches of 256" in said(
        Results(replace(run, models=(clean, longer)))
    )


def test_findings_need_no_clean_condition():
    headline = findings(
        scoring({"clean": {"rotate=any": 30}, "rotated": {"rotate=any": 90}})
    ).headline
    assert (
        headline == "“rotated” keeps 90.0% under rotation by any angle, where “clean” scores 30.0%."
    )


def test_a_run_with_no_finished_model_says_so():
    assert (
        findings(Results(made_run(predicted=lambda *_: None))).headline
        == "No model has finished yet."
    )
