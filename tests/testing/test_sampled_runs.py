"""The sampled profile, through each front. The profile is cut down to three corruptions."""

import json
import threading
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from robustlab import evaluate
from robustlab.corruptions import Condition
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Progress
from robustlab.study import ScoresSaved, extend_run, list_runs, open_run, study_toml
from robustlab.study.scoring import scoreboard
from robustlab.study.study_file import parse_study
from tests.data.making import opened
from tests.testing.made import MANY, save_model, scores_in

pytestmark = pytest.mark.usefixtures("short_profile")

RUN, FULL = Path("run"), Path("full")
TEST = ("test", "mine.onnx", "--data", "many.npz")


@pytest.fixture(autouse=True)
def many(desk):
    np.savez(desk / "many.npz", images=MANY[0], labels=MANY[1])


@pytest.fixture
def predict(desk):
    session = onnxruntime.InferenceSession("mine.onnx")
    return lambda images: session.run(None, {"x": images})[0]


def sizes(folder, model="mine"):
    return {test: n for (name, test), (_, n) in scores_in(folder).items() if name == model}


def test_refining_gives_the_run_that_scoring_every_image_gives(robustlab):
    said = robustlab(*TEST, "--out", RUN, "--json")
    assert json.loads(said.out)["sampled"] and "--full" in said.err
    assert "right on 3,000 clean images" in said.err
    assert sizes(RUN)["clean"] == 3000 and min(sizes(RUN).values()) == 250
    sampled = open_run(RUN)
    assert sampled.is_complete
    robustlab(*TEST, "--out", FULL, "--full")
    assert "--full" not in robustlab("extend", RUN, "--full").out
    for name in ("results.csv", "verdict.json"):
        assert (RUN / name).read_text("utf-8") == (FULL / name).read_text("utf-8")
    refined, whole = open_run(RUN).models[0], open_run(FULL).models[0]
    assert refined.extras.keys() == whole.extras.keys() != set()
    for test, early in sampled.models[0].predictions.items():
        assert (early.predicted == whole.predictions[test].predicted)[early.covered].all()


def test_the_same_command_with_full_completes_its_own_run(robustlab):
    robustlab(*TEST)
    robustlab(*TEST, "--full")
    (run,) = (each for each in list_runs() if not each.is_example)
    assert set(sizes(run.folder).values()) == {3000}


def test_a_test_that_is_named_gets_every_image(robustlab):
    robustlab(*TEST, "--out", RUN, "--require", "translate@1>=5")
    before = sizes(RUN)
    assert before["translate@1"] == 3000 > before["impulse-noise@1"]
    robustlab("extend", RUN, "--test", "impulse-noise@1", "--test", "invert")
    assert sizes(RUN).items() >= {"impulse-noise@1": 3000, "invert": 3000}.items()
    assert sizes(RUN)["impulse-noise@2"] == before["impulse-noise@2"] < 3000


def test_a_profile_that_is_added_may_be_sampled_and_leaves_whole_tests_whole(robustlab):
    robustlab(*TEST, "--out", RUN, "--test", "contrast@1")
    dataset = opened(Path("many.npz").absolute(), train=False)
    run = extend_run(open_run(RUN), dataset, Progress(), tests=["profile"], may_sample=True)
    counts = {str(test): each.count for test, each in run.models[0].predictions.items()}
    assert run.is_complete and counts["contrast@1"] == 3000 > counts["impulse-noise@1"]


def test_a_model_that_joins_is_scored_on_the_same_images(robustlab, desk):
    robustlab(*TEST, "--out", RUN)
    save_model(desk / "copy.onnx")
    robustlab("extend", RUN, "--models", "copy.onnx")
    scores = scores_in(RUN)
    assert all(scores["copy", test] == scores["mine", test] for test in sizes(RUN))


def test_a_rule_that_the_samples_cannot_decide_is_decided_on_every_image(robustlab):
    robustlab(*TEST, "--out", FULL, "--full")
    mean = 100 * np.mean(
        [k / n for (_, test), (k, n) in scores_in(FULL).items() if test != "clean"]
    )
    robustlab(*TEST, "--out", "easy", "--require", f"mean>={mean - 10:.2f}")
    assert open_run(Path("easy")).sampled
    for margin, status in ((-0.01, 0), (0.01, 1)):
        rule = f"mean>={mean + margin:.3f}"
        robustlab(*TEST, "--out", f"near{status}", "--require", rule, status=status)


def test_python_samples_as_the_command_does_and_keeps_a_function_on_its_thread(robustlab, predict):
    threads = set()

    def mine(images):
        threads.add(threading.current_thread())
        return predict(images)

    robustlab(*TEST, "--out", RUN)
    evaluate(mine, "many.npz", out="python")
    assert scores_in(Path("python")) == scores_in(RUN)
    assert threads == {threading.current_thread()}
    assert "is code" in robustlab("extend", "python", "--full", status=2).err
    assert open_run(Path("python")).is_complete
    robustlab("extend", "python", "--models", "mine.onnx")
    assert open_run(Path("python")).is_complete
    assert not evaluate(mine, "many.npz", full=True).verdict.sampled


def test_a_function_that_fails_under_a_corruption_costs_the_others_nothing(predict):
    calls = []

    def frail(images):
        calls.append(len(images))
        return predict(images) * (np.nan if sum(calls) > 4500 else 1)

    with pytest.raises(RobustLabError, match="frail"):
        evaluate([frail, "mine.onnx"], "many.npz", out=RUN)
    run = open_run(RUN)
    assert [model.name for model in run.models] == ["mine"] and not run.lacking(run.models[0])


def test_scores_are_saved_as_they_arrive_and_a_stopped_run_carries_on(robustlab, monkeypatch):
    robustlab(*TEST, "--out", RUN)
    run = open_run(RUN)
    monkeypatch.setattr(scoreboard, "_MOST_SECONDS", 0)
    dataset = opened(Path("many.npz").absolute(), train=False)

    progress = Progress(lambda event: isinstance(event, ScoresSaved) and progress.cancel())
    with pytest.raises(Cancelled):
        extend_run(run, dataset, progress, tests=run.sampled)
    stopped = open_run(RUN)
    assert 0 < len(stopped.lacking(stopped.models[0])) < len(run.sampled)
    assert not stopped.is_complete
    robustlab("extend", RUN)
    assert set(sizes(RUN).values()) == {3000}


def test_a_lost_order_widens_the_intervals_and_loses_no_score(robustlab):
    robustlab(*TEST, "--out", RUN)
    before = scores_in(RUN)
    (RUN / "sample.npz").write_text("damaged")
    robustlab("extend", RUN)
    assert scores_in(RUN) == before and open_run(RUN).sample is None


def test_a_study_file_says_what_is_sampled():
    text = b'tests = ["clean", "fog@1", "fog@2+attack=2"]\nsampled = ["clean", "fog@1", "fog@2"]'
    study = parse_study(text)
    assert study.sampled == (Condition.parse("fog@1"),)
    assert parse_study(study_toml(study).encode()) == study
    with pytest.raises(RobustLabError, match="clean"):
        parse_study(b'tests = "fog@1"\nsampled = "fog@1"')
