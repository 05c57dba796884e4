import csv
import io
import shutil

import numpy as np
import PIL.Image
import pytest

from robustlab.analysis import Results, verdict
from robustlab.analysis.worst_case import level_ranges, worst_case
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.images import image_keys
from robustlab.models.attacks.attacking import attack
from robustlab.progress import Progress
from robustlab.study import extend_run, open_run, run_study
from robustlab.study.scoring.attacks import _sample, as_seen
from tests.analysis.made_runs import made_run, wrong_on
from tests.explaining import marked
from tests.shapes import make_shapes, small_study

IMAGES, LABELS = marked.marked_photos(6, seed=5)


def attacked(model, budget, images=IMAGES):
    found, scores, record = attack(model, images, LABELS, image_keys(IMAGES), budget, Progress())
    for image, original in zip(found, images, strict=True):
        assert image.dtype == np.uint8 and np.abs(image.astype(int) - original).max() <= budget
    assert np.allclose(scores, model.probabilities(found, Progress()), atol=1e-5)
    return np.mean(scores.argmax(axis=1) == LABELS), record


@pytest.mark.parametrize(
    ("kind", "method", "enough"),
    [("keras", "gradients", 106), ("scores", "scores", 125), ("labels", "labels", 160)],
)
def test_it_comes_close_to_the_exact_answer_for_a_linear_model(kinds, kind, method, enough):
    """The mark's own channel leads by 210, so nothing below 105 can work."""
    assert attacked(kinds[kind], 104)[0] == 1
    accuracy, record = attacked(kinds[kind], enough)
    assert (accuracy, record.method, record.overturned) == (0, method, 0)


def test_gradients_reach_photos_of_other_shapes_through_the_crop(kinds):
    doubled = IMAGES.repeat(2, axis=1).repeat(2, axis=2)
    photos = [np.pad(each, ((0, 0), (n, n), (0, 0))) for n, each in enumerate(doubled)]
    accuracy, record = attacked(kinds["cropping keras"], 110, photos)
    assert (accuracy, record.overturned) == (0, 0)


def test_hidden_gradients_are_caught_by_the_attack_from_scores(bring, tmp_path):
    path = marked.save_keras(tmp_path / "hiding.keras", rounds=True)
    model = bring(path, scaling="0..1", channels="bgr", resize="stretch")
    accuracy, record = attacked(model, 130)
    assert accuracy == 0 and record.overturned == record.retried == len(IMAGES)


def test_an_attack_changes_no_verdict_and_its_changes_need_the_photos(tmp_path):
    dataset, strong = make_shapes(), Condition.parse("gaussian-noise=10+attack=120")
    run = run_study(small_study(models=["mlp"]), dataset, tmp_path / "run", Progress())
    before = verdict(Results(run)).as_json()
    results = Results(run := extend_run(run, dataset, Progress(), tests=["attack=120"]))
    assert verdict(results).as_json() == before
    assert results.score("mlp", results.attacks[0]).value < 0.2 < results.score("mlp", CLEAN).value

    run = extend_run(run, dataset, Progress(), tests=[strong])
    photos, rows = run.test_photos(dataset), np.arange(len(run.test))
    noisy, seen = (
        np.array(as_seen(run, run.models[0], each, photos, rows), int)
        for each in (strong.before_attack, strong)
    )
    assert np.abs(seen - noisy).max() == 120
    with pytest.raises(RobustLabError, match="cannot be rebuilt"):
        as_seen(run, run.models[0], strong, photos // 2, rows)


def test_saved_images_give_the_reported_figure_within_the_budget(robustlab, tmp_path, keras_file):
    images, labels = marked.marked_photos(30)
    faded = [x if n % 2 else 115 + x // 10 for n, x in enumerate(images)]
    photos = [x.repeat(2 + n % 2, axis=0).repeat(2 + n % 3, axis=1) for n, x in enumerate(faded)]
    data, run = marked.save_photos(tmp_path / "data", photos, labels), tmp_path / "run"
    said = robustlab(
        *("test", keras_file, "--data", data, "--test", "attack=16", "--out", run),
        *("--scaling", "0..1", "--channels", "bgr", "--resize", "stretch"),
    )
    assert "Upper bounds" in said.out
    saving = ("attacked", run, "attack=16", "--model", "theirs", "--out")
    robustlab(*saving, tmp_path / "after")
    robustlab(*saving, tmp_path / "before", "--originals")
    changes = [
        np.abs(np.int16(PIL.Image.open(a)) - np.int16(PIL.Image.open(b))).max()
        for a, b in zip(
            *(sorted((tmp_path / f).rglob("*.png")) for f in ("after", "before")), strict=True
        )
    ]
    assert len(changes) == 30 and max(changes) == 16
    table = robustlab("predict", run, tmp_path / "after", "--model", "theirs").out
    right = [row["label"] in row["image"] for row in csv.DictReader(io.StringIO(table))]
    assert (
        np.mean(right)
        == Results(open_run(run)).score("theirs", Condition.parse("attack=16")).value
        == 0.5
    )

    other = robustlab("attacked", run, "attack=2", "--model", "theirs", "--out", "x", status=2)
    assert "it has attack=16" in other.err
    robustlab("report", run, "--out", tmp_path / "report.html", "--heat-maps")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(
        words in report for words in ("Attacked images", "Heat maps ·", "Groups of mistakes")
    )
    shutil.rmtree(data)
    robustlab("report", run, "--out", tmp_path / "bare.html", "--section", "attacks")
    assert "Upper bounds" in (tmp_path / "bare.html").read_text("utf-8")


def test_sources_are_attacked_in_proportion_to_their_sizes(monkeypatch):
    monkeypatch.setattr("robustlab.study.scoring.attacks.MOST_IMAGES", 10)
    run = made_run(n=100, sources=("large", "small"), models=["clean"], tests=["clean"])
    run.test.sources[:90] = 0
    assert np.bincount(run.test.sources[_sample(run)]).tolist() == [18, 2]


def test_the_worst_case_counts_an_image_only_if_it_is_right_at_every_level():
    wrong = {"clean": slice(0, 5), "rotate=10": slice(0, 20), "rotate=350": slice(15, 40)}
    wrong |= {"rotate=90": slice(90, 100), "rotate=-15..15": slice(0, 100)}
    results = Results(
        made_run(
            n=100,
            models=["clean"],
            tests=[*wrong],
            predicted=lambda _, __, condition, labels: wrong_on(labels, wrong[condition]),
        )
    )
    scores = {
        tuple(sweep.conditions): worst_case(results, "clean", sweep).value
        for sweep in level_ranges(results)
    }
    assert scores == {(0, 10, 90, 350): 0.5, (-10, 0, 10): 0.6}
