import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel
from sklearn.metrics import balanced_accuracy_score

from robustlab.analysis import Results, findings, verdict
from robustlab.analysis.comparison import corrupted_weights, weighted_difference
from robustlab.analysis.statistics import Proportion, above_chance_p
from robustlab.corruptions import CLEAN
from robustlab.models.classical import MlpRecipe
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Denoiser
from robustlab.models.training.history import Schedule
from robustlab.papers.findings import study_findings
from robustlab.report import write_results
from tests.analysis.made_runs import made_run, run_with_everything, scoring, wrong_on
from tests.analysis.simulated_runs import calls_different, names_as_worse, simulated_verdicts

NOISE = "gaussian-noise=100"
ANGLES = [f"rotate={angle}" for angle in range(30, 360, 30)]
KIOSK = {
    "clean": {"clean": 99, **dict.fromkeys(ANGLES, 20), NOISE: 40, "gaussian-blur=2": 50},
    "rotated": {"clean": 97, **dict.fromkeys(ANGLES, 96), NOISE: 15, "gaussian-blur=2": 13},
    "broad": {"clean": 99, **dict.fromkeys(ANGLES, 25), NOISE: 95, "gaussian-blur=2": 99},
}


def said(results):
    return " ".join(findings(results).sentences)


def codes(found):
    return [doubt.code for doubt in found.doubts]


def test_many_angles_do_not_outvote_one_blur_and_a_remedy_comes_with_its_loss():
    found = verdict(results := scoring(KIOSK))
    assert found.headline == (
        "Use “broad”: it scores 99.0% on clean images and 79.5% over 14 tests in 4 families."
    )
    assert (found.weak_spots[0].model, found.weak_spots[0].score) == ("broad", 0.25)
    assert (
        "“rotated” scores 96.0% under rotation by 30°. Beside “broad”, its worst loss is 86.0"
        in said(results)
    )


def test_the_tests_that_matter_decide_but_hide_no_loss():
    results = scoring(KIOSK, matters=ANGLES[:2])
    assert verdict(results).recommended == "rotated"
    assert "96.0% against 20.0%. Its worst loss is 37.0 points under Gaussian blur" in said(results)
    assert [str(each.condition) for each in verdict(results).regressions] == [
        "gaussian-blur=2",
        NOISE,
    ]


def test_a_test_that_matters_but_was_not_run_is_a_doubt():
    assert "such as fog@3" in verdict(scoring(KIOSK, matters=["fog@3"])).doubts[0].text


def test_a_lead_that_is_not_significant_keeps_the_baseline():
    results = scoring({"clean": {"clean": 99, NOISE: 46}, "mixed": {"clean": 98, NOISE: 49}})
    assert verdict(results).headline.startswith("Keep the “clean” model")
    assert "a lead that is not significant" in said(results)


def test_a_real_gain_that_leaves_most_of_the_loss_is_no_remedy():
    results = scoring({"clean": {"clean": 99, NOISE: 5}, "mixed": {"clean": 60, NOISE: 25}})
    assert "“mixed” scores 25.0%" not in said(results)


def test_a_worse_version_is_named_in_the_headline():
    found = verdict(
        scoring({"v1.keras": {"clean": 95, NOISE: 60}, "v2.keras": {"clean": 81, NOISE: 60}})
    )
    assert found.headline.endswith("“v2” is 14.0 points worse on clean images.")
    assert [(each.model, each.condition) for each in found.regressions] == [("v2", CLEAN)]


def test_no_evidence_of_harm_is_not_called_robust():
    text = said(scoring({"clean": {"clean": 99, NOISE: 98, "fog@1": 99}}))
    assert "a loss of 6.8 points from clean images cannot be ruled out" in text
    assert "says nothing about corruption" in said(scoring({"clean": {"clean": 99}}))


def test_the_clean_model_is_never_taken_for_clean_images():
    text = str(study_findings(Results(run_with_everything())))
    assert text.count("“clean”") == text.count("“clean” model") > 3


def test_rare_classes_are_judged_by_balanced_accuracy():
    labels = (np.arange(1000) < 50) * 1
    given = {"clean": labels * 0, "mixed": wrong_on(labels, slice(45, 150), 2)}
    run = made_run(
        classes=("ok", "defect"),
        labels=labels,
        models=[*given],
        tests=["clean"],
        predicted=lambda model, *_: given[model],
    )
    found = verdict(Results(run))
    assert (found.metric, found.chance, found.recommended) == ("balanced accuracy", 0.5, "mixed")
    assert found.ranking[0].clean.value == pytest.approx(
        balanced_accuracy_score(labels, given["mixed"])
    )
    assert codes(found) == ["unbalanced", "chance"] and not found.regressions


def test_models_at_chance_get_no_recommendation_and_no_claims():
    found = verdict(scoring({"clean": {"clean": 12, NOISE: 11}, "mixed": {"clean": 14, NOISE: 9}}))
    assert "no better than guessing, which scores 10.0%" in found.headline
    assert (found.recommended, codes(found), len(found.sentences)) == (None, ["chance"], 1)


def test_four_images_are_too_few_to_tell():
    found = verdict(Results(made_run(n=4, classes=("frog", "ship"))))
    assert (found.recommended, codes(found)) == (None, ["few-images"])
    assert "About 100 would measure a score to within 10 points" in found.doubts[0].text


@pytest.mark.parametrize(
    ("leaked", "recommended", "words"),
    [(100, "clean", "other 100, the “clean” model scores 50.0%"), (200, None, "All 200")],
)
def test_a_leak_comes_with_the_score_on_the_rest(leaked, recommended, words):
    run = made_run(n=200, models=["clean"], predicted=lambda *a: wrong_on(a[3], slice(150, None)))
    found = verdict(Results(replace(run, test=replace(run.test, leaked=np.arange(200) < leaked))))
    assert (found.recommended, codes(found)) == (recommended, ["leak"])
    assert words in found.sentences[0]


def test_a_model_that_memorised_the_leaked_images_is_not_recommended():
    wrong = {"clean": np.r_[0:40, 200:220], "mixed": np.r_[200:230]}
    run = made_run(n=400, models=[*wrong], predicted=lambda *a: wrong_on(a[3], wrong[a[0]]))
    assert verdict(Results(run)).recommended == "mixed"
    found = verdict(Results(replace(run, test=replace(run.test, leaked=np.arange(400) < 200))))
    assert (found.recommended, found.ranking[0].clean.value) == ("clean", 0.9)
    assert "The verdict rests on the other 200" in found.doubts[0].text


def test_a_class_with_few_or_no_test_images_is_named():
    run = made_run(classes=("ant", "bee", "fly"), labels=[0] * 200 + [1] * 3)
    found = verdict(Results(run))
    assert found.headline == "Too few to tell: the class “bee” has only 3 test images."
    assert "No test image shows “fly”, so the scores say nothing about it." in found.sentences


def test_the_mean_is_tested_image_by_image():
    results = Results(made_run(n=2000, models=["clean", "pca-denoised"], tests=ANGLES))
    means = [
        np.mean([results.right(m, c)[0] for c in results.conditions], 0) for m in results.models
    ]
    found = weighted_difference(results, *results.models, corrupted_weights(results))
    assert found.gain == pytest.approx(means[0].mean() - means[1].mean())
    assert found.p == pytest.approx(ttest_rel(*means).pvalue, abs=0.02)
    assert not corrupted_weights(Results(made_run(tests=["clean"])))


def test_chance_is_tested_as_scipy_does():
    expected = binomtest(31, 100, 0.25, "greater").pvalue
    assert above_chance_p(Proportion.of(31, 100), 0.25) == pytest.approx(expected)


def test_equal_models_are_seldom_called_different_and_a_worse_one_is_named():
    study = {"tests": ["clean", NOISE, "fog@3"], "labels": np.arange(1000) % 10}
    equal = simulated_verdicts([0.9, 0.9], runs=200, **study)
    assert np.mean([*map(calls_different, equal)]) <= 0.05
    unequal = simulated_verdicts([0.9, 0.85], runs=50, **study)
    assert np.mean([names_as_worse(each, "mixed") for each in unequal]) >= 0.9


def test_a_run_holds_its_verdict_as_json(tmp_path):
    write_results(replace(scoring(KIOSK).run, folder=tmp_path))
    stored = json.loads((tmp_path / "verdict.json").read_text("utf-8"))
    assert (stored["metric"], stored["recommended"], stored["doubts"]) == ("accuracy", "broad", [])
    assert stored["weak_spots"][0]["condition"] == "rotate=30"
    assert stored["regressions"][0]["loss"] == pytest.approx(0.37)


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
    assert verdict(results).recommended not in (baseline, None)
    assert "fix" not in str(verdict(results))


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
    assert headline == "Use “rotated”: it scores 90.0% under rotation by any angle."


def test_a_run_with_no_finished_model_says_so():
    assert (
        findings(Results(made_run(predicted=lambda *_: None))).headline
        == "No model has finished yet."
    )
