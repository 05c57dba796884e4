import shutil

import numpy as np
import pytest

from robustlab.analysis import Results, verdict
from robustlab.analysis.diagnosis.diagnosing import home_photos
from robustlab.data import DataRequest, Split, summarise
from robustlab.data.audit.review import Review, earlier_review
from robustlab.data.dataset import LEFT_OUT
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from robustlab.study import load_study, open_data_for, run_study
from tests.data.making import encoded, fill, noise, opened, put


@pytest.fixture
def data(tmp_path):
    return fill(tmp_path / "data", "007", "=cat", count=20)


def changes(dataset):
    before = dataset.unreviewed
    return {
        dataset.origin(row): "out" if split == LEFT_OUT else dataset.classes[label]
        for row, (label, split) in enumerate(zip(dataset.labels, dataset.splits, strict=True))
        if (label, split) != (before.labels[row], before.splits[row])
    }


def review_of(path):
    return Review(opened(path), DataRequest())


def test_decisions_follow_their_images_and_lapse_with_them(data, tmp_path):
    review = review_of(data)
    review.decide([1], "relabel", "=cat")
    review.decide([2, 3], "leave out")
    review.decide([4], "keep")
    moved = data.rename(tmp_path / "moved")
    (moved / "007/1.png").rename(moved / "007/renamed.png")
    (moved / "007/5.png").rename(moved / "007/1.png")
    put(moved / "007/3.png", encoded(noise(1, seed=9)[0]))
    dataset = opened(moved, decisions=str(review.path), size=(8, 8))
    assert changes(dataset) == {"007/2.png": "out", "007/renamed.png": "=cat"}
    assert "changed or gone: 1." in dataset.notes[-1]
    assert summarise(dataset).total == 39
    assert "'=cat" in review.path.read_text()
    assert earlier_review(dataset) == (review.path, 3)
    assert earlier_review(opened(fill(tmp_path / "other", "a", "b", seed=5))) is None


def test_of_one_file_in_two_sources_only_the_one_meant_is_left_out(data, tmp_path):
    paths = data, shutil.copytree(data, tmp_path / "again")
    review = Review(opened(*paths), DataRequest())
    review.decide([43], "leave out")
    splits = opened(*paths, decisions=str(review.path)).splits
    assert np.flatnonzero(splits == LEFT_OUT).tolist() == [43]


def test_images_that_are_left_out_are_no_home_photos(data):
    review = review_of(data)
    review.decide(range(20), "leave out")
    dataset = opened(data, decisions=str(review.path))
    assert len(home_photos(dataset, None)) == 16


def test_of_two_identical_images_only_the_one_meant_is_left_out(data):
    shutil.copy(data / "007/0.png", data / "007/same.png")
    review = review_of(data)
    review.decide([20], "leave out")
    assert changes(opened(data, decisions=str(review.path))) == {"007/same.png": "out"}
    (data / "007/same.png").unlink()
    assert changes(opened(data, decisions=str(review.path))) == {}


def test_decisions_that_lie_among_the_images_are_not_taken_for_labels(data):
    review = review_of(data)
    review.decide(range(30), "relabel", "=cat")
    shutil.copy(review.path, data / "decisions.csv")
    assert opened(data).fingerprint == review.dataset.fingerprint


def test_undoing_restores_the_earlier_decision_in_the_file(data):
    review = review_of(data)
    review.decide([0], "relabel", "=cat")
    review.decide([0], "leave out")
    assert changes(opened(data, decisions=str(review.path))) == {"007/0.png": "out"}
    assert review.undo() == [0]
    assert changes(opened(data, decisions=str(review.path))) == {"007/0.png": "=cat"}


def test_a_table_from_a_spreadsheet_goes_by_names(data, tmp_path):
    text = "Review\r\nImage;Decision;Label\r\n=cat\\1.png;Relabel;7\r\n007/2.png;leave-out\r\nx;;"
    table = put(tmp_path / "mine.csv", text.encode("utf-16"))
    assert changes(opened(data, decisions=str(table))) == {"007/2.png": "out", "=cat/1.png": "007"}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("007/1.png,delete,,", "line 2 says"),
        ("007/1.png,relabel,,", "gives no label"),
        ("007/1.png,relabel,cow,", "not a class"),
        ("007/99.png,keep,,", "no image is called"),
        (f"007/1.png,keep,,px{0:016}\n007/2.png,keep,,px{0:016}", "has the id of line 2"),
        ("007/1.png,keep,,1E+15", "damaged id"),
        ("007/1.png,keep,,\n007/1.png,leave out,,", "contradicts line 2"),
        (
            "\n".join(f"{c}/{n}.png,leave out,," for c in ("007", "=cat") for n in range(20)),
            "every",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_table_is_refused(data, tmp_path, rows, words):
    table = put(tmp_path / "mine.csv", f"image,decision,label,id\n{rows}")
    with pytest.raises(RobustLabError, match=words):
        opened(data, decisions=str(table))


def test_a_run_keeps_its_decisions_without_the_file_and_says_so(data, tmp_path):
    review = review_of(data)
    tests = review.dataset.indices(Split.TEST).tolist()
    review.decide(tests[:2], "relabel", "=cat")
    review.decide(tests[2:3], "leave out")
    table = review.path.rename(tmp_path / "private.csv")
    text = (
        "models=['naive-bayes']\ntests=['clean']\n[data]\npaths=['data']\ndecisions='private.csv'"
    )
    study = load_study(put(tmp_path / "study.toml", text))
    run = run_study(study, open_data_for(study, Progress()), tmp_path / "run", Progress())
    table.unlink()
    assert np.bincount(run.test.labels).tolist() == [1, 6]
    assert open_data_for(run.study, Progress()).fingerprint == run.dataset.fingerprint
    manifest = (run.folder / "manifest.json").read_text()
    assert ".png" not in manifest and "private" not in manifest
    [doubt] = [each for each in verdict(Results(run)).doubts if each.code == "reviewed"]
    assert "changed 2 test labels and left out 1 test image" in doubt.text
