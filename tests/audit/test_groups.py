import cv2
import numpy as np
import pytest

from robustlab.analysis import Results, verdict
from robustlab.analysis.audit import audit_duplicates
from robustlab.data import Split, summarise
from robustlab.data.audit import twins
from robustlab.data.audit.neighbours import nearest
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from robustlab.study import Study, run_study
from tests.audit.scenes import COPIES, moved, scene, splits_by_name, write_scenes
from tests.data.making import encoded, fill, opened, put


def clips(path, count=20, frames=12, **others):
    x = np.stack([moved(scene(n), k / 3, k / 5) for n in range(count) for k in range(frames)])
    np.savez(path, x=x, y=(np.arange(count) % 2).repeat(frames), **others)
    return path


@pytest.mark.parametrize("kind", COPIES)
def test_near_copies_stay_on_one_side(tmp_path, kind):
    write_scenes(tmp_path)
    for file in list(tmp_path.glob("*/*.png")):
        copy = COPIES[kind](cv2.imread(str(file)))[..., ::-1]
        put(file.with_name(f"x{file.name}"), encoded(copy))
    dataset = opened(tmp_path)
    splits = splits_by_name(dataset)
    assert all(split == splits[name.replace("x", "")] for name, split in splits.items())
    assert summarise(dataset).counts[Split.TEST] == (8, 8)
    assert "in groups of up to 2." in " ".join(dataset.notes)


def test_clips_stay_whole_and_earlier_revisions_keep_their_splits(tmp_path):
    def whole(**settings):
        splits = opened(clips(tmp_path / "a.npz"), **settings).splits.reshape(20, 12)
        return (splits == splits[:, :1]).all(axis=1).sum()

    assert whole() == 20
    assert whole(revision=2) < 5 and whole(groups="none") < 5


def test_groups_ignore_order_and_the_working_size(tmp_path):
    dataset = opened(clips(tmp_path / "a.npz"))
    order = np.random.default_rng(0).permutation(len(dataset))
    np.savez(tmp_path / "b.npz", x=dataset.images[order], y=dataset.labels[order])
    assert np.array_equal(opened(tmp_path / "b.npz").splits, dataset.splits[order])
    for row, image in enumerate(dataset.images):
        put(tmp_path / "c" / str(dataset.labels[row]) / f"{row}.png", encoded(image))
    assert splits_by_name(opened(tmp_path / "c", size=(8, 8))) == splits_by_name(
        opened(tmp_path / "c")
    )


@pytest.mark.parametrize("name", ["digits", "digits-8x8"])
def test_digits_that_look_alike_are_no_copies(name):
    assert np.array_equal(opened(name).splits, opened(name, revision=2).splits)


def test_one_scene_from_a_fixed_camera_is_split_with_a_warning(tmp_path):
    grain = np.random.default_rng(0).normal(0, 3, (2, 40, 48, 48, 3))
    x = (np.stack([scene(0), scene(1)])[:, None] + grain).clip(0, 255).astype(np.uint8)
    np.savez(tmp_path / "a.npz", x=np.concatenate(x), y=np.repeat([0, 1], 40))
    dataset = opened(tmp_path / "a.npz")
    summary = summarise(dataset)
    assert summary.counts[Split.TEST] == (8, 8)
    [warning] = summary.warnings
    assert "another recording" in warning and warning not in summary.notes
    assert warning in audit_duplicates(dataset, Progress()).sentences
    study = Study.checked({"models": ["naive-bayes"], "tests": ["clean"]})
    run = run_study(study.changed(data=dataset.request), dataset, tmp_path / "run", Progress())
    assert warning in [doubt.text for doubt in verdict(Results(run)).doubts]
    assert not summarise(opened(clips(tmp_path / "b.npz"))).warnings


def test_a_long_clip_does_not_swell_the_test_set(tmp_path):
    for seed in range(4):
        x = [moved(scene((seed, 99)), k / 9, 0) for k in range(30)]
        x += [scene((seed, n)) for n in range(70)]
        np.savez(tmp_path / "a.npz", x=np.stack(x), y=np.repeat([0, 1], 50))
        assert summarise(opened(tmp_path / "a.npz")).counts[Split.TEST] == (10, 10)


def test_two_clips_and_a_stray_image_make_a_real_test_set(tmp_path):
    x = [moved(scene(n), k / 9, 0) for n in range(6) for k in range(20 if n % 3 else 1)]
    np.savez(tmp_path / "a.npz", x=np.stack(x), y=np.repeat([0, 1], 41))
    assert list(summarise(opened(tmp_path / "a.npz")).counts.values()) == [
        (20, 20),
        (0, 0),
        (21, 21),
    ]


def test_near_copies_across_given_splits_stay_and_are_reported(tmp_path):
    write_scenes(tmp_path / "train")
    write_scenes(tmp_path / "test", 5, seed=1)
    copy = COPIES["mirrored"](cv2.imread(str(tmp_path / "train/dog/3.png")))
    put(tmp_path / "test/dog/copy.jpg", encoded(copy[..., ::-1], "JPEG"))
    dataset = opened(tmp_path)
    assert [*map(dataset.origin, np.flatnonzero(dataset.leaks()))] == ["test/dog/copy.jpg"]
    assert len(dataset.indices(Split.TEST)) == 11


def test_near_copies_in_another_source_join_their_twins(tmp_path):
    x, y = np.stack([scene(n) for n in range(60)]), np.arange(60) % 2
    np.savez(tmp_path / "a.npz", x=x, y=y)
    np.savez(tmp_path / "b.npz", x=x[:, :, ::-1], y=y)
    splits = opened(tmp_path / "a.npz", tmp_path / "b.npz").splits
    assert np.array_equal(splits[:60], splits[60:])
    assert np.bincount(y[splits[:60] == Split.TEST]).tolist() == [6, 6]


@pytest.mark.parametrize("header", ["file,label,group", "file,label,Patient ID", "file,,patient"])
def test_a_column_keeps_each_patient_together_across_classes(tmp_path, header):
    fill(tmp_path, "ill", "well", count=30)
    rows = [
        f"{name}/{n}.png,{name * ('label' in header)},p{n // 3}"
        for name in ("ill", "well")
        for n in range(30)
    ]
    put(tmp_path / "table.csv", "\n".join([header, *rows]))
    dataset = opened(tmp_path)
    splits = dataset.splits.reshape(2, 10, 3)
    assert (splits == splits[:1, :, :1]).all()
    assert summarise(dataset).counts[Split.TEST] == (6, 6)
    assert "each of the 10 groups in the column" in " ".join(dataset.notes)


def test_a_group_column_that_names_the_classes_is_no_grouping(tmp_path):
    fill(tmp_path, "images", count=20)
    rows = (f"{n}.png,{'ab'[n % 2]}" for n in range(20))
    put(tmp_path / "table.csv", "\n".join(["file,group", *rows]))
    assert summarise(opened(tmp_path)).counts[Split.TEST] == (2, 2)


def test_a_pattern_finds_groups_in_file_names(tmp_path):
    fill(tmp_path, *(f"{name}/person{n}" for name in "ab" for n in range(10)), count=3)
    splits = opened(tmp_path, groups=r"person(\d+)").splits.reshape(2, 10, 3)
    assert (splits == splits[:1, :, :1]).all()
    with pytest.raises(RobustLabError, match=r"matches no file.*a/person0/0\.png"):
        opened(tmp_path, groups="patient")
    with pytest.raises(ValueError, match="not a regular expression"):
        opened(tmp_path, groups="(")


def test_a_pattern_cannot_pass_in_silence_where_there_are_no_files(tmp_path):
    assert "no file names" in " ".join(opened(clips(tmp_path / "a.npz"), groups="clip(.)").notes)


def test_the_search_is_cached_and_survives_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUSTLAB_HOME", str(tmp_path / "home"))
    first = opened(clips(tmp_path / "a.npz", 50))
    with monkeypatch.context() as patch:
        patch.delattr(twins, "_Search")
        assert opened(tmp_path / "a.npz").fingerprint == first.fingerprint
    next(tmp_path.rglob("found.npz")).write_bytes(b"PK")
    assert opened(tmp_path / "a.npz").fingerprint == first.fingerprint


def test_a_search_in_parts_finds_close_pairs():
    random = np.random.default_rng(0)
    points = np.tile(random.normal(size=(1000, 64)), (2, 1)) + random.normal(0, 0.05, (2000, 64))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    rows, _ = nearest(points.astype(np.float32), 100, Progress())
    assert (rows[:1000, 0] == np.arange(1000, 2000)).mean() > 0.99
    assert all(len(set(each)) == 5 for each in rows.tolist())
