from robustlab.analysis import Results, findings
from tests.analysis.made_runs import made_run, scoring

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


def test_a_gain_within_noise_is_no_fix():
    results = scoring({"clean": {"clean": 99, NOISE: 46}, "mixed": {"clean": 98, NOISE: 48}})
    assert findings(results).headline.startswith("“clean” falls from 99.0% to 46.0%")
    assert "“mixed” scores 48.0% there: within noise" in said(results)
    assert "best fix" not in said(results)


def test_a_harmless_corruption_is_not_called_the_worst():
    assert "No corruption tested lowers" in said(scoring({"clean": {"clean": 99, NOISE: 98}}))


def test_a_denoiser_that_hurts_is_said_to():
    results = scoring({"clean": {"clean": 99, NOISE: 60}, "pca-denoised": {"clean": 99, NOISE: 40}})
    assert "it loses 20.0 points" in said(results)


def test_findings_need_no_clean_condition():
    headline = findings(
        scoring({"clean": {"rotate=any": 30}, "rotated": {"rotate=any": 90}})
    ).headline
    assert (
        headline == "“rotated” keeps 90.0% under rotation by any angle, where “clean” scores 30.0%."
    )


def test_a_run_with_no_finished_model_says_so():
    assert (
        findings(Results(made_run(answers=lambda *_: None))).headline
        == "No model has finished yet."
    )
