import csv

import cv2
import numpy as np
import pytest

from robustlab.analysis import audit
from robustlab.analysis.audit import regression
from robustlab.corruptions import Condition
from robustlab.data.audit.oddities import find_oddities
from robustlab.models.pretrained import weights
from robustlab.progress import Progress
from tests.audit.scenes import scene, write_scenes
from tests.data.making import encoded, noise, opened, put
from tests.shapes import make_shapes


@pytest.fixture
def offline_hub(monkeypatch):
    """Records each download that is tried."""
    tried = []

    def refuse(name, _):
        tried.append(name)
        raise weights.Offline(name)

    monkeypatch.setattr(weights, "needs_download", lambda _: True)
    monkeypatch.setattr(weights, "find_backbone", refuse)
    return tried


def table(path):
    with path.open() as file:
        return list(csv.reader(file))


def test_the_command_finds_what_was_planted_even_offline(tmp_path, robustlab, offline_hub):
    data = tmp_path / "data"
    write_scenes(data / "train", 30)
    write_scenes(data / "test", 5, seed=1)
    (data / "train/cat/3.png").rename(data / "train/dog/cat.png")
    twin = cv2.imread(str(data / "train/dog/4.png"))[:, ::-1, ::-1]
    put(data / "test/dog/twin.png", encoded(np.ascontiguousarray(twin)))
    put(data / "train/cat/blank.png", encoded(np.full((48, 48, 3), 90, np.uint8)))
    put(data / "train/cat/dark.png", encoded(scene(101) // 12))
    put(data / "train/cat/soft.png", encoded(cv2.GaussianBlur(scene(102), (0, 0), 2)))
    said = robustlab("audit", data, "--out", tmp_path / "out", "--map")
    assert "huggingface.co" in said.err and "does without" in said.err and len(offline_hub) == 1
    assert "twin in training or validation: 1." in said.out
    header, pair = table(tmp_path / "out/duplicates.csv")
    assert header == ["image", "twin", "similarity"]
    assert pair[:2] == ["test/dog/twin.png", "train/dog/4.png"] and float(pair[2]) > 0.95
    header, first, *_ = table(tmp_path / "out/labels.csv")
    assert header == ["image", "label", "suggested", "score"]
    assert first[:3] == ["train/dog/cat.png", "dog", "cat"]
    assert table(tmp_path / "out/oddities.csv")[:4] == [
        ["image", "reason"],
        ["train/cat/blank.png", "blank"],
        ["train/cat/dark.png", "nearly black"],
        ["train/cat/soft.png", "blurred"],
    ]
    assert len(table(tmp_path / "out/map.csv")) == 75


def test_the_command_spares_files_and_downloads(tmp_path, robustlab, offline_hub):
    data, out = write_scenes(tmp_path / "data", 4), tmp_path / "out"
    robustlab("audit", data, "--out", out, "--only", "duplicates")
    assert [path.name for path in out.iterdir()] == ["duplicates.csv"]
    assert "already exists" in robustlab("audit", data, "--out", out, status=2).err
    assert "inside the data" in robustlab("audit", data, "--out", data / "audit", status=2).err
    robustlab("audit", data, "--out", out, "--force", "--no-download")
    assert not offline_hub


@pytest.mark.parametrize("width", [10, 200], ids=["more images", "more features"])
def test_predictions_are_those_of_a_ridge_that_never_saw_the_group(width, monkeypatch):
    from sklearn.linear_model import Ridge

    features = np.random.default_rng(0).normal(size=(60, width)).astype(np.float16)
    labels, groups = np.arange(60) % 3, np.r_[np.arange(30), 30 + np.arange(30) // 6]
    monkeypatch.setattr(regression, "_PENALTIES", (1,))
    monkeypatch.setattr(regression, "_probabilities", lambda scores, _: scores)
    basis = regression.find_basis(features, [width], Progress())
    scores = regression.out_of_sample(features, basis, labels, groups, Progress())
    x, y = basis.standardised(features), np.eye(3)[labels] - 1 / 3
    for group in 0, 17, 31, 34:
        out = groups == group
        expected = Ridge(1).fit(x[~out], y[~out]).predict(x[out])
        assert scores[out] == pytest.approx(expected, abs=2e-3)


def test_an_image_of_another_kind_is_unlike_its_class():
    dataset = make_shapes(40, (16, 16, 1))
    dataset.images[7, ..., 0] = noise(1, (16, 16))[0]
    description = audit.describe(dataset, None, Progress())
    odd = audit.Oddities(dataset, (), ()).with_outliers(description)
    assert [each.row for each in odd.images] == [7]


def test_night_photos_are_not_all_nearly_black(tmp_path):
    np.savez(tmp_path / "a.npz", x=[scene(n) // 8 for n in range(20)], y=np.arange(20) % 2)
    assert find_oddities(opened(tmp_path / "a.npz"), Progress())[0] == []


@pytest.mark.parametrize("trait", ["Image size", "File format", "Brightness", None])
def test_a_shortcut_is_named(tmp_path, trait):
    for n in range(80):
        is_marked = n % 2 == 1
        image = scene(n, 40 if is_marked and trait == "Image size" else 48)
        image = image // 2 if is_marked and trait == "Brightness" else image
        kind = "JPEG" if is_marked and trait == "File format" else "PNG"
        put(tmp_path / str(is_marked) / f"{n}.{kind}", encoded(image, kind))
    found = audit.audit_oddities(opened(tmp_path), Progress()).shortcuts
    assert [each.partition(" alone")[0] for each in found] == [trait] * bool(trait)


def test_the_map_sends_rotated_bars_to_the_other_bars():
    dataset = make_shapes(30, (16, 16, 1))
    layout = audit.lay_out(audit.describe(dataset, None, Progress()), Progress())
    across = np.flatnonzero(dataset.labels == 0)
    _, moved = layout.under(Condition.parse("rotate=90"), across, Progress())
    nearest = np.linalg.norm(moved[:, None] - layout.points, axis=2).argmin(axis=1)
    assert (dataset.labels[nearest] == 1).mean() > 0.9


def test_blank_images_can_be_laid_out(tmp_path):
    x = np.full((20, 16, 16), 9, np.uint8) * np.arange(20, dtype=np.uint8)[:, None, None]
    np.savez(tmp_path / "a.npz", x=x, y=np.arange(20) // 10)
    description = audit.describe(opened(tmp_path / "a.npz"), None, Progress())
    assert np.isfinite(audit.lay_out(description, Progress()).points).all()
