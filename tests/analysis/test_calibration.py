import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import top_k_accuracy_score

from robustlab import evaluate
from robustlab.analysis import Results
from robustlab.analysis.calibration import calibration, top_accuracy, why_no_confidence
from robustlab.analysis.thresholds import (
    Outcome,
    choose_threshold,
    judged,
    threshold_or_reason,
)
from robustlab.corruptions import CLEAN
from robustlab.data import DataRequest, Split, open_dataset
from robustlab.data.video import save_frame
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from robustlab.report.charts.calibration import calibration_table
from robustlab.study import Predictions, Study, open_model, open_run, run_study
from tests.analysis.made_runs import made_run

FORMAT_1 = Path(__file__).parents[1] / "study" / "format-1"


def with_answers(confidence, right):
    run = made_run(models=["clean"], tests=["clean"], n=len(right))
    predicted = np.where(right, run.test.labels, (run.test.labels + 1) % 10).astype(np.int16)
    predictions = {CLEAN: Predictions(predicted, np.asarray(confidence, np.float16))}
    return Results(replace(run, models=(replace(run.models[0], predictions=predictions),)))


def calibrated(n, seed=0):
    random = np.random.default_rng(seed)
    confidence = random.beta(3, 1, n).astype(np.float16)
    return confidence, random.random(n) < confidence


def test_the_figures_are_scikit_learns(tmp_path):
    random = np.random.default_rng(0)
    labels, images = np.arange(600) % 20, random.integers(0, 256, (600, 8, 8, 1), np.uint8)
    images[:, 0, 0, 0] = labels

    def predict(batch):
        logits = batch.reshape(len(batch), -1)[:, 1:21] / 30 + tie_breaks
        logits[np.arange(len(batch)), batch[:, 0, 0, 0]] += 4
        return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)

    tie_breaks = np.arange(20) * 1e-3
    evaluate(predict, images, labels, tests=["clean"], out=tmp_path / "run")
    results, scores = Results(open_run(tmp_path / "run")), predict(images)
    right, confidence = scores.argmax(axis=1) == labels, scores.max(axis=1).astype(np.float16)
    accuracies, means = calibration_curve(
        right, confidence.astype(float), n_bins=10, strategy="uniform"
    )
    found = calibration(results, "predict", CLEAN)
    assert [each.accuracy.value for each in found.bins] == pytest.approx(accuracies)
    assert [each.confidence for each in found.bins] == pytest.approx(means, abs=1e-4)
    counts = np.histogram(-confidence.astype(float), np.linspace(-1, 0, 11))[0][::-1]
    gap = np.average(abs(accuracies - means), weights=counts[counts > 0])
    assert found.error == pytest.approx(gap, abs=1e-4)
    top = top_k_accuracy_score(labels, scores, k=5)
    assert top_accuracy(results, "predict", CLEAN).value == pytest.approx(top) and top < 1

    evaluate(lambda x: predict(x).argmax(1), images, labels, tests=["clean"], out=tmp_path / "b")
    results = Results(open_run(tmp_path / "b"))
    assert "only labels" in threshold_or_reason(results, results.models[0])[1]
    assert top_accuracy(results, results.models[0], CLEAN) is None


def test_a_threshold_holds_on_other_images_and_owes_nothing_to_them():
    confidence, right = calibrated(8000)
    results = with_answers(confidence, right)
    threshold = choose_threshold(results, "clean", 0.9)
    others = judged(results, "clean", CLEAN)
    assert len(others) + threshold.outcome.answered.n == 8000
    assert Outcome.of(others, threshold.value).accuracy.value == pytest.approx(0.9, abs=0.02)
    is_judge = results.run.test.keys % 2 == 1
    spoilt = with_answers(confidence, right & ~is_judge)
    assert choose_threshold(spoilt, "clean", 0.9).value == threshold.value
    assert not judged(spoilt, "clean", CLEAN).right.any()


def test_rounding_a_confidence_never_moves_it_across_the_threshold():
    value = choose_threshold(with_answers(*calibrated(2000)), "clean", 0.95).value
    near = np.linspace(value - 2e-3, value + 2e-3, 1000)
    assert np.array_equal(near >= value, near.astype(np.float16).astype(float) >= value)


def test_an_accuracy_out_of_reach_or_already_met_is_said_to_be():
    confidence, right = np.repeat([0.9, 0.6], 200), np.arange(400) % 5 > 0
    results = with_answers(confidence, right)
    with pytest.raises(RobustLabError, match="does not reach 99%"):
        choose_threshold(results, "clean", 0.99)
    assert "answer every image" in choose_threshold(results, "clean", 0.5).sentence
    assert "needs 10" in threshold_or_reason(with_answers(*calibrated(6)), "clean")[1]


def test_a_run_in_format_1_shows_what_its_confidences_allow():
    results = Results(open_run(FORMAT_1))
    assert why_no_confidence(results, "pca-denoised") is None
    threshold = choose_threshold(results, "pca-denoised", 0.3)
    header = [cell.text for cell in calibration_table(results, "pca-denoised", threshold).header]
    assert not threshold.on_validation and "Calibration error" in header and "Top-5" not in header


def test_predict_is_unsure_where_the_calibration_command_says(robustlab, tmp_path):
    dataset = open_dataset(DataRequest(size=(8, 8)), Progress())
    study = Study().changed(models=["mlp"], tests=["clean", "gaussian-noise@5"])
    run = run_study(study, dataset, tmp_path / "run", Progress())
    shown = json.loads(robustlab("calibration", run.folder, "--accuracy", 100, "--json").out)
    rows = dataset.indices(Split.VALIDATION)
    scores = open_model(run, "mlp", None, Progress()).probabilities(
        dataset.images[rows], Progress()
    )
    wrong = scores.argmax(axis=1) != dataset.labels[rows]
    assert shown["chosen_on"] == "validation" and scores[wrong].max() < shown["threshold"]

    rows = dataset.indices(Split.TEST)
    np.savez(tmp_path / "new.npz", x=dataset.images[rows])
    asked = ("predict", run.folder, tmp_path / "new.npz", "--model", "mlp", "--accuracy", 100)
    said = np.array([row["label"] for row in csv.DictReader(robustlab(*asked).out.splitlines())])
    answered, clean = said != "unsure", shown["conditions"][0]
    assert 0 < answered.mean() < 1 and answered.mean() == pytest.approx(clean["answered"])
    is_right = said == np.array(dataset.classes)[dataset.labels[rows]]
    assert is_right[answered].mean() == pytest.approx(clean["answered_accuracy"])
    assert "Calibration error" in robustlab("calibration", run.folder).out

    for row in rows[:60]:
        frame = dataset.images[row].repeat(3, axis=2) // 2
        save_frame(frame, tmp_path / "desk", dataset.classes, dataset.labels[row])
    robustlab("extend", run.folder, "--field", tmp_path / "desk")
    after = json.loads(robustlab("calibration", run.folder, "--accuracy", 100, "--json").out)
    field = after["conditions"][-1]
    assert field["condition"] == "field set desk" and field["judged"] == field["n"] > 0
    assert after["threshold"] == shown["threshold"]
    assert "not both" in robustlab(*asked, "--threshold", 0.5, status=2).err
