"""Hugging Face's files, benchmark arrays, and what is announced about any images."""

import shutil

import numpy as np
import PIL.Image
import pytest
from scipy.io import savemat

from robustlab.data import Split, corrupted_sets, limits, stored_image, summarise
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from tests.data.making import arrow_table, encoded, fill, labels_of, noise, opened, put

X = noise(20, (12, 12, 3))
Y = np.array([0, 1, 1, 0, 1, 0, 0, 0, 1, 1] * 2)
FILES = list(map(encoded, X))
NAMES = {"label": ["ash", "birch"]}


def test_parquet_keeps_its_originals_and_lists_what_it_leaves_out(tmp_path):
    files, labels = [*FILES[:-1], FILES[-1][:50]], [-1, *Y[1:].tolist()]
    arrow_table(tmp_path / "train-00000-of-00002.parquet", NAMES, image=files, label=labels)
    arrow_table(tmp_path / "test-00000-of-00001.parquet", NAMES, image=FILES, label=[-1] * 20)
    dataset = opened(tmp_path, size=8)
    assert labels_of(dataset) == [NAMES["label"][label] for label in Y[1:-1]]
    assert np.array_equal(stored_image(dataset, 0), X[1])
    assert {file.path: file.reason for file in dataset.skipped} == {
        "train-00000-of-00002.parquet #0": "it has no label",
        "test-00000-of-00001.parquet": "it has no labels",
        "train-00000-of-00002.parquet #19": "the image is damaged or cut short",
    }
    assert "is one of 2 files, with only 1 here" in dataset.notes[0]


def test_parquet_columns_by_other_names(tmp_path):
    columns = {"mask": FILES[::-1], "photo": FILES, "id": list(range(20)), "bird": Y.tolist()}
    columns["split"] = ["train"] * 15 + ["test"] * 5
    dataset = opened(arrow_table(tmp_path / "d.parquet", {"bird": ["crane", "crane"]}, **columns))
    assert np.array_equal(dataset.images, X)
    assert labels_of(dataset) == [f"crane ({label})" for label in Y]
    assert dataset.indices(Split.TEST).tolist() == list(range(15, 20))


def test_numbered_files_are_joined_once_each_and_named(tmp_path):
    for name, rows in (
        ("d_1.parquet", slice(10)),
        ("d_1.arrow", slice(10)),
        ("d_2.parquet", slice(10, 20)),
    ):
        file = arrow_table(tmp_path / name, image=FILES[rows], label=Y[rows].tolist())
    dataset = opened(file)
    assert np.array_equal(dataset.images, X)
    assert "read as parts of one" in dataset.notes[0]


def test_a_changed_parquet_file_is_read_again(tmp_path):
    for labels in Y, 1 - Y:
        file = arrow_table(tmp_path / "d.parquet", image=FILES, label=labels.tolist())
        assert np.array_equal(opened(file).labels, labels)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "no labels"),
        ({"label": [2] * 20}, "beyond its class names"),
        ({"a": Y.tolist(), "b": Y.tolist()}, "a or b"),
    ],
)
def test_unclear_parquet_names_the_cause(tmp_path, columns, cause):
    with pytest.raises(RobustLabError, match=cause):
        opened(arrow_table(tmp_path / "d.parquet", NAMES, image=FILES, **columns))


@pytest.mark.parametrize("limit", ["MOST_IMAGES", "MOST_UNPACKED"])
@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_oversized_parquet_is_refused(tmp_path, monkeypatch, limit, suffix):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(RobustLabError, match=f"d.{suffix} .*more than"):
        opened(arrow_table(tmp_path / f"d.{suffix}", image=FILES, label=Y.tolist()))


def test_an_oversized_mat_file_is_refused_unread(tmp_path, monkeypatch):
    savemat(tmp_path / "d.mat", {"X": X.astype(float), "y": Y}, do_compression=True)
    monkeypatch.setattr(limits, "MOST_MEMORY", 2 * X.size)
    monkeypatch.setattr("scipy.io.matlab.loadmat", lambda *_, **__: pytest.fail("it was read"))
    with pytest.raises(RobustLabError, match=r"d\.mat would take"):
        opened(tmp_path / "d.mat")


@pytest.mark.parametrize("count", [12, 20])
@pytest.mark.parametrize("axis", [0, -1])
def test_a_mat_file_may_count_its_images_along_either_end(tmp_path, count, axis):
    savemat(tmp_path / "d.mat", {"images": np.moveaxis(X[:count], 0, axis), "labels": Y[:count]})
    assert np.array_equal(opened(tmp_path / "d.mat").images, X[:count])


def test_a_file_beside_the_splits_is_named_and_left_out(tmp_path):
    for name in "extra", "train", "test":
        savemat(tmp_path / f"{name}_32x32.mat", {"X": X, "y": Y})
    dataset = opened(tmp_path)
    assert len(dataset) == 40
    assert "extra_32x32.mat" in dataset.notes[0]


@pytest.fixture
def cifar_c(tmp_path):
    folder = tmp_path / "CIFAR-10-C"
    folder.mkdir()
    for seed, name in enumerate(["snow", "fog"]):
        np.save(folder / f"{name}.npy", noise(100, (12, 12, 3), seed))
    np.save(folder / "labels.npy", np.tile(Y, 5).astype(np.uint8))
    return folder


@pytest.mark.parametrize("copies", [1, 5])
def test_one_corruption_opens_with_its_severities_on_one_side(cifar_c, copies):
    np.save(cifar_c / "labels.npy", np.tile(Y, copies))
    dataset = opened(cifar_c / "fog.npy")
    assert np.array_equal(dataset.labels, np.tile(Y, 5))
    assert (dataset.splits.reshape(5, 20) == dataset.splits[:20]).all()
    with pytest.raises(RobustLabError, match=r"several corruptions: fog\.npy, snow\.npy\. Open"):
        opened(cifar_c)
    with pytest.raises(RobustLabError, match=r"labels only\. Open .* fog\.npy"):
        opened(cifar_c / "labels.npy")


def test_corrupted_sets_by_severity(cifar_c):
    archive = shutil.make_archive(cifar_c, "tar", cifar_c.parent, cifar_c.name)
    for path in cifar_c, archive:
        sets = corrupted_sets(path, Progress())
        names = [(each.corruption, each.severity) for each in sets]
        assert names == [(name, level) for name in ("fog", "snow") for level in range(1, 6)]
        images, labels = sets[2].load()
        assert np.array_equal(images, np.load(cifar_c / "fog.npy")[40:60])
        assert np.array_equal(labels, Y)
        assert not images.flags.writeable


def test_corrupted_sets_in_a_folder_each(tmp_path):
    for name in "fog", "zigzag":
        (tmp_path / name).mkdir()
        for split, step in ("train", -1), ("test", 1):
            np.save(tmp_path / name / f"{split}_images.npy", X[::step, ..., 0])
            np.save(tmp_path / name / f"{split}_labels.npy", Y[::step])
    fog, zigzag = corrupted_sets(tmp_path, Progress())
    assert (fog.corruption, zigzag.corruption, fog.severity) == ("fog", "zigzag", None)
    assert all(map(np.array_equal, fog.load(), (X[..., :1], Y), strict=True))
    with pytest.raises(RobustLabError, match="several corruptions: fog, zigzag"):
        opened(tmp_path)


def test_faulty_corrupted_sets_name_the_cause(cifar_c):
    def refused(cause):
        with pytest.raises(RobustLabError, match=cause):
            corrupted_sets(cifar_c, Progress())

    put(cifar_c / "fog.npy", (cifar_c / "fog.npy").read_bytes()[:-1])
    refused(r"fog\.npy: it is damaged or cut short")
    np.save(cifar_c / "fog.npy", X / 255)
    refused("Expected uint8")
    np.save(cifar_c / "fog.npy", X)
    refused("20 images but 100 labels")
    (cifar_c / "labels.npy").unlink()
    refused("no corrupted test sets")


def test_a_message_never_asks_for_labels_that_are_there(tmp_path):
    np.save(tmp_path / "x.npy", X)
    put(tmp_path / "labels.csv", "\n".join(map(str, Y)))
    with pytest.raises(RobustLabError, match=r"labels\.csv is not taken for them"):
        opened(tmp_path / "x.npy")


@pytest.mark.parametrize("rows", [21, 22, 24, 26, 28])
def test_libsvm_digits_with_an_empty_margin_keep_their_side(tmp_path, rows):
    digits = opened("digits")
    x = np.roll(digits.images[:60], rows - 24, axis=1).reshape(60, -1)
    lines = (
        " ".join([str(label), *(f"{at + 1}:{row[at]}" for at in np.flatnonzero(row))])
        for row, label in zip(x, digits.labels, strict=False)
    )
    dataset = opened(put(tmp_path / "digits", "\n".join(lines)))
    assert np.array_equal(dataset.images.reshape(60, -1), x)
    assert "28×28 is a guess" in dataset.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        "p{}_jpg.rf.0a p{}_jpg.rf.1b p{}_jpg.rf.2c",
        "p{} p{}_aug1 p{}_flipped",
        "p{} p{}-Copy p{}_rot90",
    ],
)
def test_versions_of_a_photo_stay_in_one_split(tmp_path, names):
    for n, image in enumerate(noise(60)):
        name = names.split()[n % 3].format(n // 6)
        put(tmp_path / "ab"[n // 3 % 2] / f"{name}.png", encoded(image))
    splits = opened(tmp_path).splits.reshape(20, 3)
    assert (splits == splits[:, :1]).all()
    assert (splits == Split.TEST).sum() == 12


def test_a_counter_after_aug_is_no_version_of_one_photo(tmp_path):
    plain = opened(fill(tmp_path, "a", "b"))
    for file in list(tmp_path.glob("*/*")):
        file.rename(file.with_name(f"{file.parent.name}_aug_{file.name}"))
    assert opened(tmp_path).fingerprint == plain.fingerprint


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_further_pages_are_announced_also_from_the_cache(tmp_path, format):
    first, *more = map(PIL.Image.fromarray, X[:3])
    put(tmp_path / "b" / "pages", encoded(first, format, save_all=True, append_images=more))
    put(tmp_path / "b" / "single", encoded(more[0], format))
    fill(tmp_path, "a", "b", shape=(64, 64))
    for _ in range(2):
        assert "files that have several: 1, such as b/pages." in opened(tmp_path).notes[0]


def test_a_blank_image_is_named(tmp_path):
    put(fill(tmp_path, "a", "b") / "b" / "blank.png", encoded(np.zeros((12, 12, 4), np.uint8)))
    put(tmp_path / "b" / "dot.png", encoded(np.pad([[9]], (0, 11)).astype(np.uint8)))
    warning = "1 image is blank, with one constant colour: b/blank.png."
    assert summarise(opened(tmp_path)).warnings == (warning,)
