import io
import shutil
import sys
import tarfile
import zipfile

import cv2
import numpy as np
import pytest

from robustlab.data import Split, limits, stored_image, summarise
from robustlab.errors import RobustLabError
from tests.data.making import encoded, fill, labels_of, noise, opened, put


@pytest.mark.parametrize(
    "layout",
    [
        "Train/a Train/b TEST/a TEST/b",
        "train/a train/b Valid/a Valid/b",
        "training_set/a training_set/b test_set/a test_set/b",
        "outer/inner/train/a outer/inner/train/b outer/inner/validation/a outer/inner/validation/b",
        "seg_train/seg_train/a seg_train/seg_train/b seg_test/seg_test/a seg_test/seg_test/b",
        "a/train b/train a/test b/test",
        "train/a/day1 train/b/day1 test/a/day2 test/b",
        "train/a train/b test/A test/B",
        "train/a train/b eval/a eval/b",
        "trainimages/a trainimages/b testimages/a testimages/b",
        "a b test/a test/b",
        "photos/a photos/b test/a test/b",
        "train/a train/b test/a test/b copy/train/a copy/train/b",
        "set/set/train/a set/set/train/b set/set/valid/a set/set/valid/b test/test",
        "train/a/images train/b/images test/a/images test/b/images train/a/masks",
    ],
)
def test_layouts_give_the_same_dataset(tmp_path, layout):
    plain = opened(fill(tmp_path / "plain", "train/a", "train/b", "test/a", "test/b"))
    assert all(plain.origin(index).startswith("test/") for index in plain.indices(Split.TEST))
    assert opened(fill(tmp_path / "other", *layout.split())).fingerprint == plain.fingerprint


@pytest.mark.parametrize("layout", ["val/a val/b test/a test/b", "train/a train/b to_predict"])
def test_a_split_folder_is_never_taken_for_a_class(tmp_path, layout):
    assert opened(fill(tmp_path, *layout.split())).classes == ("a", "b")


@pytest.mark.parametrize(
    "layout",
    [
        "a b flowers/a flowers/b",
        "a/images b/images a/masks b/masks",
        "images/a images/b docs",
        "a b test/unknown",
        "train/a train/b augmented/a augmented/b",
    ],
)
def test_copies_masks_and_figures_are_listed_and_left_out(tmp_path, layout):
    dataset = opened(fill(tmp_path / "other", *layout.split()))
    assert dataset.fingerprint == opened(fill(tmp_path / "plain", "a", "b")).fingerprint
    assert len(dataset.skipped) == 5 * (len(layout.split()) - 2)


@pytest.mark.parametrize(
    ("layout", "classes"),
    [
        ("valid/mon valid/tue invalid/mon invalid/tue", ("invalid", "valid")),
        ("car/train car/test train/train train/test", ("car", "train")),
    ],
)
def test_a_class_with_subfolders_may_be_called_like_a_split(tmp_path, layout, classes):
    assert opened(fill(tmp_path, *layout.split())).classes == classes


def test_inner_folders_that_may_be_the_classes_are_pointed_out(tmp_path):
    notes = opened(fill(tmp_path, "colour/a", "colour/b", "grey/a", "grey/b")).notes
    assert 'Every class has a folder called "a"' in notes[0]


def test_split_folders_are_not_combined_and_split_afresh(tmp_path):
    fill(tmp_path, "train/a", "train/b", "test/a", "test/b")
    with pytest.raises(RobustLabError, match="splits of one dataset"):
        opened(tmp_path / "train", tmp_path / "test")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_unicode_can_be_shown(tmp_path):
    put(fill(tmp_path, "a", "caf\udce9") / "a" / "\udcff.png", b"")
    dataset = opened(tmp_path)
    shown = (dataset.classes[1], dataset.origin(9), dataset.skipped[0].path)
    assert shown == (r"caf\udce9", r"caf\udce9/4.png", r"a/\udcff.png")


@pytest.mark.parametrize("path", ["", " ", "~nobody-here/x", "x" * 5000, "a\0b"])
def test_an_impossible_path_is_our_error(path):
    with pytest.raises(RobustLabError):
        opened(path)


def test_an_archive_over_the_cache_budget_stays_while_it_is_open(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BUDGET", 100_000)
    folder = fill(tmp_path / "set", "a", "b", shape=(120, 120))
    dataset = opened(shutil.make_archive(folder, "zip", folder))
    assert stored_image(dataset, 0).shape == (120, 120, 1)


def test_three_given_splits_are_kept(tmp_path):
    fill(tmp_path, *(f"{split}/{name}" for split in ("train", "val", "test") for name in "ab"))
    assert set(summarise(opened(tmp_path)).counts.values()) == {(5, 5)}


@pytest.mark.parametrize(
    "classes",
    [("1", "2", "10"), ("bus", "car", "train"), ("invalid", "valid"), ("ant", "Bee", "é 猫")],
)
def test_class_names_in_natural_order(tmp_path, classes):
    assert opened(fill(tmp_path, *classes)).classes == classes


def test_classes_match_across_splits_by_name(tmp_path):
    fill(tmp_path, "train/Ant", "train/caf\u00e9", "train/dog", "test/ant", "test/cafe\u0301")
    (tmp_path / "test" / "dog").mkdir()
    summary = summarise(opened(tmp_path))
    assert summary.classes == ("Ant", "caf\u00e9", "dog")
    assert summary.counts[Split.TEST] == (5, 5, 0)
    assert summary.gaps == ('The test set has no images of "dog".',)


def test_clutter_is_ignored_and_bad_files_are_listed(tmp_path):
    fill(tmp_path, "a", "b", ".ipynb_checkpoints", "__MACOSX/a", "a/.thumbs")
    for name in "README.md", "a/README", "a/Thumbs.db", "a/.DS_Store", "a/._0.png", "a/desktop.ini":
        put(tmp_path / name, "clutter")
    put(tmp_path / "a" / "no suffix", encoded(noise(1, seed=9)[0]))
    put(tmp_path / "a" / "empty.png", b"")
    put(tmp_path / "b" / "half.png", encoded(noise(1)[0])[:100])
    put(tmp_path / "b" / "notes.txt", "text")
    put(tmp_path / "cover.png", encoded(noise(1)[0]))
    (tmp_path / "b" / "link.png").symlink_to("nowhere")
    dataset = opened(tmp_path)
    assert labels_of(dataset) == ["a"] * 6 + ["b"] * 5
    assert {file.path: file.reason for file in dataset.skipped} == {
        "a/empty.png": "the file is empty",
        "b/half.png": "the image is damaged or cut short",
        "b/notes.txt": "not an image in a known format",
        "b/link.png": "the link is broken or loops",
        "cover.png": "it is in no class's folder",
    }


@pytest.mark.parametrize("unlabelled", ["test", "test/images"])
def test_an_unlabelled_test_folder_is_listed_and_left_out(tmp_path, unlabelled):
    dataset = opened(fill(tmp_path, "train/a", "train/b", unlabelled))
    assert (dataset.classes, len(dataset), len(dataset.skipped)) == (("a", "b"), 10, 5)


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        ([], "no images.*empty"),
        (["a"], 'only one class, "a"'),
        (["."], "no classes"),
        (["train", "test"], "no classes"),
        (["x/train/a", "x/train/b", "y/train/a", "y/train/b"], "several datasets"),
    ],
)
def test_a_folder_that_is_no_dataset_names_the_cause(tmp_path, folders, cause):
    with pytest.raises(RobustLabError, match=cause):
        opened(fill(tmp_path, *folders))


def test_a_class_of_one_image_is_named(tmp_path):
    fill(fill(tmp_path, "a", "b"), "rare", count=1, seed=1)
    with pytest.raises(RobustLabError, match='"rare" has only one image'):
        opened(tmp_path)


def test_a_folder_of_damaged_images_names_the_first(tmp_path):
    put(tmp_path / "a" / "1.png", b"")
    put(tmp_path / "b" / "1.png", b"")
    with pytest.raises(RobustLabError, match=r"a/1\.png: the file is empty"):
        opened(tmp_path)


def test_links_are_followed_but_a_loop_is_named(tmp_path):
    root = fill(tmp_path / "set", "a")
    (root / "b").symlink_to(fill(tmp_path / "elsewhere", ".", seed=1))
    assert opened(root).classes == ("a", "b")
    (root / "a" / "again").symlink_to(root)
    with pytest.raises(RobustLabError, match=r"again.*loop"):
        opened(root)


def test_a_missing_path_is_named():
    with pytest.raises(RobustLabError, match=r"no file or folder at minst.*mnist"):
        opened("minst")


def test_photos_get_a_small_working_size_and_keep_their_originals(tmp_path):
    fill(fill(tmp_path, "a", shape=(300, 200)), "b", shape=(150, 220, 3))
    dataset = opened(tmp_path)
    assert (dataset.shape, dataset.background) == ((64, 64, 3), None)
    assert (dataset.origin(9), stored_image(dataset, 9).shape) == ("b/4.png", (150, 220, 3))
    chosen = opened(tmp_path, size=(20, 30), colour="grey")
    assert chosen.shape == chosen.images.shape[1:] == (20, 30, 1)
    assert np.array_equal(chosen.splits, dataset.splits)


def test_a_changed_file_is_never_shown_as_the_original(tmp_path):
    dataset = opened(fill(tmp_path, "a", "b"))
    put(tmp_path / "a" / "0.png", encoded(noise(1, seed=5)[0]))
    with pytest.raises(RobustLabError, match="has changed"):
        stored_image(dataset, 0)


def test_the_size_and_colour_come_from_all_files_not_from_a_sample(tmp_path):
    for index in range(64):
        shape = (10, 10) if index % 4 == 0 else (16, 16, 3) if index == 63 else (16, 16)
        put(tmp_path / "ab"[index // 32] / f"{index}.png", encoded(noise(1, shape, index)[0]))
    assert opened(tmp_path).shape == (16, 16, 3)


def test_thin_strokes_survive_and_keep_their_shape(tmp_path):
    fill(tmp_path, "a", "b", shape=(64, 64))
    page = np.full((512, 256), 255, np.uint8)
    cv2.circle(page, (128, 256), 96, 0, 2)
    put(tmp_path / "b" / "9.png", encoded(page))
    rows, columns = np.nonzero(opened(tmp_path, kind="drawing").images[-1, ..., 0] < 240)
    assert np.ptp(rows) == np.ptp(columns) >= 24
    assert len(rows) > 70


def test_deep_files_share_one_white(tmp_path):
    for name, level in ("bright", 4000), ("dim", 800):
        for index in range(3):
            put(
                tmp_path / name / f"{index}.png", encoded(np.full((8, 8), level + 20 * index, "u2"))
            )
    assert opened(tmp_path).images[[0, 3], 0, 0, 0].tolist() == [249, 50]


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MOST_IMAGES", 9, "more than 9 images"),
        ("MOST_CLASSES", 2, "3 classes"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(RobustLabError, match=cause):
        opened(fill(tmp_path, "a", "b", "c"))


@pytest.mark.parametrize("kind", ["zip", "gztar", "bztar", "xztar"])
def test_an_archive_is_named_by_its_stem(tmp_path, kind):
    folder = fill(tmp_path / "pets", "a", "猫")
    dataset = opened(shutil.make_archive(folder, kind, folder))
    assert (dataset.name, dataset.fingerprint) == ("pets", opened(folder).fingerprint)


def test_archives_of_the_splits_open_together(tmp_path):
    folder = fill(tmp_path / "set", "train/a", "train/b", "test/a", "test/b")
    for split in "train", "test":
        shutil.make_archive(tmp_path / "zips" / split, "zip", folder, split)
    outer = shutil.make_archive(tmp_path / "outer", "zip", tmp_path / "zips")
    for path in outer, tmp_path / "zips":
        assert opened(path).fingerprint == opened(folder).fingerprint


def test_members_never_land_outside(tmp_path, home):
    with zipfile.ZipFile(tmp_path / "up.zip", "w") as archive:
        archive.writestr("a/../../../escaped.png", b"x")
    with pytest.raises(RobustLabError, match="outside the archive"):
        opened(tmp_path / "up.zip")
    assert not [path for path in home.rglob("*") if path.is_file()]

    outside = tmp_path / "outside"
    outside.mkdir()
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        link = tarfile.TarInfo("a")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(link)
        archive.add(fill(tmp_path / "set", "a", "b"), "")
        archive.addfile(tarfile.TarInfo(str(outside / "absolute.txt")), io.BytesIO())
    assert len(opened(tmp_path / "links.tar")) == 10
    assert not list(outside.iterdir())


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_or_oversized_archive_is_refused(tmp_path, kind, monkeypatch):
    folder = fill(tmp_path / "set", "a", "b", count=20)
    archive = tmp_path / shutil.make_archive(folder, kind, folder)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MOST_UNPACKED", 1000)
        with pytest.raises(RobustLabError, match="Unpack it yourself"):
            opened(archive)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2048 * 1024])
    with pytest.raises(RobustLabError, match="damaged or cut short"):
        opened(archive)


def test_license_is_clutter_as_a_file_but_a_class_as_a_folder(tmp_path):
    folder = fill(tmp_path / "papers", "license", "passport")
    put(folder / "passport" / "LICENSE", "text")
    for dataset in opened(folder), opened(shutil.make_archive(folder, "zip", folder)):
        assert (dataset.classes, dataset.skipped) == (("license", "passport"), ())


def test_running_out_of_memory_never_passes_for_a_damaged_image(tmp_path, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    fill(tmp_path, "a", "b")
    monkeypatch.setattr("cv2.imdecode", exhaust)
    with pytest.raises(MemoryError):
        opened(tmp_path)
