"""Field sets on a run, as people really keep them."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from robustlab import evaluate
from robustlab.analysis import Results, verdict
from robustlab.report import report_sections
from robustlab.study import open_run
from tests.fixing.parts import CLASSES, UNLABELLED, at_night, write_parts


def stored(run):
    return json.loads((run / "verdict.json").read_text())


def rows(run, subset):
    with (run / "results.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["subset"] == subset]


def test_a_labelled_set_is_scored_whole_and_leads_the_verdict(robustlab, with_site, site):
    out = robustlab("extend", with_site, "--field", site).out
    predicted = robustlab("predict", with_site, site, "--model", "nearest-neighbours").out
    answers = list(csv.DictReader(predicted.splitlines()))
    right = sum(row["image"].split("/")[0] == row["label"] for row in answers)
    (row,) = rows(with_site, "site")
    assert (int(row["n"]), int(row["correct"])) == (90, right)
    assert {row["n"] for row in rows(with_site, "all")} == {"48"}
    found = stored(with_site)
    assert f"In the field, on site, it scores {right / 90:.1%}" in found["headline"]
    (field,) = found["fields"]
    assert field["diagnosis"]["outcome"] == "fits"
    assert field["models"][0]["gap"] > 0.3
    assert field["models"][0]["gap_explained"] > 0.7
    assert "In the field: site" in out
    assert "like site" in map(str, open_run(with_site).study.tests)


def test_the_report_has_the_field(diagnosed):
    (section,) = [each for each in report_sections(Results(diagnosed)) if each.key == "field"]
    assert "site" in section.charts[0].title


def test_without_labels_no_accuracy_is_claimed(robustlab, plain, tmp_path):
    few = write_parts(tmp_path / "few", 4, seed=2, names=UNLABELLED, camera=at_night)
    robustlab("extend", plain, "--field", few)
    found = stored(plain)
    (model,) = found["fields"][0]["models"]
    assert model["score"] is model["gap"] is None
    assert 0 < model["confidence"] <= 1
    assert not rows(plain, "few")
    said = " ".join(found["sentences"])
    assert "accuracy there is unknown" in said
    assert "too few photos for a diagnosis" in said


def test_other_spellings_and_sizes_score_as_home_photos_do(robustlab, plain, tmp_path):
    names = {"hex nut": "Hex_Nut", "plate": "PLATE", "washer": "washer"}
    field = write_parts(tmp_path / "large", 6, seed=2, names=names, side=100)
    for file in (field / "washer").iterdir():
        Image.open(file).resize((160, 120)).save(file)
    assert "“Hex_Nut” as “hex nut”" in robustlab("extend", plain, "--field", field).err
    assert [(row["n"], row["correct"]) for row in rows(plain, "large")] == [("18", "18")]
    assert "its scores are rough" in stored(plain)["doubts"][-1]["text"]


def test_extra_and_missing_classes_are_named(robustlab, plain, tmp_path):
    names = {"hex nut": "hex nut", "washer": "washers"}
    robustlab("extend", plain, "--field", write_parts(tmp_path / "some", 5, seed=2, names=names))
    (doubt,) = [each["text"] for each in stored(plain)["doubts"] if each["code"] == "field"]
    assert "5 images are left out" in doubt
    assert "“washers” (did you mean “washer”?)" in doubt
    assert "no images of “plate”, “washer”" in doubt
    (gap,) = verdict(Results(open_run(plain))).field_gaps
    assert (gap.score.n, gap.home.n) == (5, 16)


def test_folders_that_are_no_classes_count_as_unlabelled(robustlab, plain, tmp_path):
    names = {"plate": "monday", "washer": "tuesday"}
    robustlab("extend", plain, "--field", write_parts(tmp_path / "days", 3, seed=2, names=names))
    found = stored(plain)
    assert not found["fields"][0]["labelled"]
    assert "none of “monday”, “tuesday” is one of the run's classes" in found["doubts"][-1]["text"]


def test_training_images_are_no_evidence(robustlab, plain, trained, tmp_path):
    dataset, field = trained[1], write_parts(tmp_path / "mixed", 2, seed=2)
    row = int(np.flatnonzero(dataset.splits == 0)[0])
    Image.fromarray(dataset.images[row]).save(field / CLASSES[dataset.labels[row]] / "copy.png")
    robustlab("extend", plain, "--field", field)
    assert rows(plain, "mixed")[0]["n"] == "6"


@pytest.mark.parametrize("has_labels", [True, False])
def test_an_array_file(robustlab, plain, trained, tmp_path, has_labels):
    dataset = trained[1]
    tested = np.flatnonzero(dataset.splits == 2)[::4]
    labels = {"y": np.array(CLASSES)[dataset.labels[tested]]} if has_labels else {}
    np.savez(tmp_path / "arrays.npz", x=dataset.images[tested], **labels)
    robustlab("extend", plain, "--field", tmp_path / "arrays.npz")
    (field,) = stored(plain)["fields"]
    assert (field["name"], field["images"], field["labelled"]) == ("arrays", 12, has_labels)


@pytest.mark.parametrize(("name", "cause"), [("gone", "no file or folder"), ("empty", "no images")])
def test_a_bad_path_changes_nothing(robustlab, plain, tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    before = (plain / "manifest.json").read_text()
    assert cause in robustlab("extend", plain, "--field", tmp_path / name, status=2).err
    assert (plain / "manifest.json").read_text() == before


def test_later_models_are_scored_too_unless_the_set_has_gone(robustlab, plain, tmp_path):
    field = write_parts(tmp_path / "few", 3, seed=2)
    robustlab("extend", plain, "--field", field)
    robustlab("extend", plain, "--models", "naive-bayes")
    assert [row["model"] for row in rows(plain, "few")] == ["nearest-neighbours", "naive-bayes"]
    moved = shutil.move(field, tmp_path / "moved")
    assert "no longer at" in robustlab("fix", plain, "--against", "fog@1").err
    assert len(rows(plain, "few")) == 2
    robustlab("extend", plain, "--field", moved)
    assert len(rows(plain, "few")) == 3


def test_a_changed_set_replaces_its_scores(robustlab, plain, tmp_path):
    robustlab("extend", plain, "--field", write_parts(tmp_path / "few", 2, seed=2))
    robustlab("extend", plain, "--field", write_parts(tmp_path / "few", 1, seed=3))
    assert [row["n"] for row in rows(plain, "few")] == ["9"]


def test_a_damaged_set_leaves_the_rest_of_the_run(with_site):
    next((with_site / "fields").iterdir()).write_bytes(b"damaged")
    run = open_run(with_site)
    assert run.models
    assert not run.fields
    assert "Add the field set 'site' again" in run.problems[0]


def test_a_function_is_scored_in_the_field(bench, tmp_path):
    def always_plate(images):
        return ["plate"] * len(images)

    field = write_parts(tmp_path / "few", 4, seed=2, side=48)
    (gap,) = evaluate(always_plate, bench, tests="clean", field=field).verdict.field_gaps
    assert (gap.images, gap.score.value) == (12, pytest.approx(1 / 3))
