"""What is particular to one kind of dataset file."""

import gzip
import os
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robustlab.data import Split, summarise
from robustlab.errors import RobustLabError
from tests.data.making import encoded, idx, labels_of, noise, opened, put

Y = np.arange(20, dtype=np.uint8) % 2

sizes = st.integers(0, 12) | st.integers(0, 2**32 - 1)
headed = st.builds(
    lambda code, shape, body: (
        bytes([0, 0, code, len(shape)]) + np.array(shape, ">u4").tobytes() + body
    ),
    st.sampled_from([0x08, 0x09, 0x0B, 0x0C, 0x0D, 0x0E, 0x00]),
    st.lists(sizes, max_size=5),
    st.binary(max_size=400),
)
whole = st.builds(lambda side: idx(noise(20, (side, side))), st.integers(0, 9))


@given(st.binary(max_size=64) | headed | whole, st.just(idx(Y)) | headed, st.booleans())
def test_any_idx_bytes_give_a_dataset_or_our_error_in_little_memory(
    tmp_path_factory, images, labels, packed
):
    folder = tmp_path_factory.mktemp("idx")
    put(folder / "train-labels-idx1-ubyte", labels)
    file = put(folder / "train-images-idx3-ubyte", gzip.compress(images) if packed else images)
    tracemalloc.start()
    try:
        assert len(opened(file)) > 0
    except RobustLabError as error:
        assert "train-" in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"train-images": noise(20)}, "no labels"),
        ({"train-labels": Y}, "labels only"),
        ({"train-images": noise(19), "train-labels": Y}, "19 images but 20 labels"),
        (
            {"a-images": noise(20), "a-labels": Y, "b-images": noise(20), "b-labels": Y},
            "several datasets",
        ),
        (
            {"train-images": noise(20), "train-labels": Y}
            | {"test-images": noise(20, (9, 9)), "test-labels": Y},
            r"shape \(9, 9\)",
        ),
    ],
)
def test_an_incomplete_idx_set_names_the_cause(tmp_path, files, cause):
    for name, array in files.items():
        put(tmp_path / f"{name}-ubyte", idx(array))
    with pytest.raises(RobustLabError, match=cause):
        opened(tmp_path)


def test_a_damaged_sibling_is_not_passed_over(tmp_path):
    for name in "train", "t10k":
        put(tmp_path / f"{name}-images-idx3-ubyte", idx(noise(20)))
        put(tmp_path / f"{name}-labels-idx1-ubyte", idx(Y))
    put(tmp_path / "t10k-images-idx3-ubyte", b"")
    with pytest.raises(RobustLabError, match="t10k-images"):
        opened(tmp_path)


def test_a_claim_of_too_much_memory_is_refused_from_the_header(tmp_path):
    header = b"\0\0\x08\x03" + np.array([20, 30_000, 30_000], ">u4").tobytes()
    put(tmp_path / "labels-ubyte", idx(Y))
    with pytest.raises(RobustLabError, match=r"18\.0 GB.*limit is 8 GB"):
        opened(put(tmp_path / "images-ubyte", header))


def test_the_range_is_decided_once_for_the_whole_set(tmp_path):
    dark = np.ones((20, 12, 12), np.float32)
    np.savez(tmp_path / "d.npz", x_train=noise(20).astype(float), y_train=Y, x_test=dark, y_test=Y)
    dataset = opened(tmp_path / "d.npz")
    assert (dataset.images[dataset.indices(Split.TEST)] == 1).all()


@pytest.mark.parametrize(("black", "white"), [(0, 1), (-1, 1), (0, 4095), (0, 65535), (-0.4, 2.8)])
def test_any_usual_range_becomes_0_to_255(tmp_path, black, white):
    x = noise(20)
    np.savez(tmp_path / "d.npz", x=black + x / 255 * (white - black), y=Y)
    assert np.array_equal(opened(tmp_path / "d.npz").images[..., 0], x)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_rows_of_colour_pixels_are_read_in_their_own_order(tmp_path, order):
    x = noise(20, (1, 1, 3)).repeat(8, axis=1).repeat(8, axis=2)
    np.savez(tmp_path / "d.npz", x=x.transpose(order).reshape(20, -1), y=Y)
    assert np.array_equal(opened(tmp_path / "d.npz").images, x)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": noise(20)}, "no labels"),
        ({"weights": noise(20)}, "found weights"),
        ({"x": noise(20), "y": np.ones((20, 3))}, "several labels"),
        ({"x": noise(20), "y": Y / 3}, "whole numbers"),
        ({"x": noise(20), "y": Y.astype(object)}, "pickled"),
        ({"x": noise(20), "y": Y + 1, "classes": ["a", "b"]}, "beyond its 2 class names"),
        ({"x": noise(20) * np.nan, "y": Y}, "not numbers"),
        ({"x": noise(20, (13,)), "y": Y}, "not a stack of images"),
        ({"x": noise(0), "y": Y[:0]}, "no images"),
        ({"arr_0": noise(20), "arr_1": Y, "arr_2": noise(20), "arr_3": Y}, "have no names"),
        ({"x_a": noise(20), "x_b": noise(20), "y": Y}, "several sets of images: x_a, x_b"),
    ],
)
def test_arrays_that_are_no_dataset_name_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(RobustLabError, match=cause):
        opened(tmp_path / "d.npz")


def test_a_whole_set_is_not_mixed_with_its_neighbours(tmp_path):
    np.savez(tmp_path / "train.npz", x_train=noise(20), y_train=Y, x_test=noise(20), y_test=Y)
    np.savez(tmp_path / "test.npz", x=noise(20, seed=1), y=Y)
    np.savez(tmp_path / "x.npz", x=noise(20, seed=2), y=Y)
    assert [len(opened(tmp_path / f"{name}.npz")) for name in ("train", "test", "x")] == [
        40,
        20,
        20,
    ]


def test_dataset_files_are_found_beside_a_preview_picture(tmp_path):
    np.savez(tmp_path / "d.npz", x=noise(20), y=Y)
    put(tmp_path / "preview.png", encoded(noise(1)[0]))
    assert len(opened(tmp_path)) == 20


def test_cifar_keeps_its_channels_and_class_names(tmp_path):
    x = noise(20, (32, 32, 3))
    batch = {"data": x.transpose(0, 3, 1, 2).reshape(20, -1), "labels": (Y * 3).tolist()}
    dataset = opened(put(tmp_path / "data_batch_1", pickle.dumps(batch, 2)))
    assert np.array_equal(dataset.images, x)
    assert labels_of(dataset)[:2] == ["airplane", "cat"]


def test_a_pickle_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(RobustLabError, match="mkdir"):
        opened(put(tmp_path / "data_batch_1", pickle.dumps({"data": MakesAFolder()})))
    assert not (tmp_path / "made").exists()


def test_libsvm_usps_labels_are_one_more_than_the_digit(tmp_path):
    lines = (f"{n % 10 + 1} 1:-1 {n + 2}:0.5 256:1" for n in range(40))
    dataset = opened(put(tmp_path / "usps", "\n".join(lines)))
    assert labels_of(dataset)[:10] == list("0123456789")
    assert dataset.images[0].ravel()[[0, 1, 2, 255]].tolist() == [0, 191, 128, 255]
    assert any("count from 1" in note for note in summarise(dataset).notes)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.pdf", b"%PDF-1.4", "not a dataset in a known format"),
        ("a.zip", b"<html>Not found</html>", "damaged"),
        ("a.xlsx", b"PK\5\6" + bytes(18), "damaged"),
        ("a.numbers", b"PK\5\6" + bytes(18), "CSV UTF-8"),
        ("a.7z", b"7z\xbc\xaf", "unpack it"),
        ("a.npz", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.png", encoded(noise(1)[0]), "single image"),
    ],
)
def test_other_files_name_the_cause(tmp_path, name, data, cause):
    with pytest.raises(RobustLabError, match=cause):
        opened(put(tmp_path / name, data))


SPLITS = {"train": noise(20), "test": noise(20, seed=1)}


@pytest.fixture
def plain(tmp_path_factory):
    file = tmp_path_factory.mktemp("plain") / "d.npz"
    np.savez(file, x_train=SPLITS["train"], y_train=Y, x_test=SPLITS["test"], y_test=Y)
    return opened(file).fingerprint


@pytest.mark.parametrize(
    "arrays",
    [
        {"{}X": "x", "{}Y": Y},
        {"X{}": "x", "y{}": Y},
        {"{}_dataset": "x", "{}_labels": Y},
        {"{}_set_x": "x", "{}_set_y": Y[None], "classes": 2},
        {"x_{}_noisy": noise(20, seed=2), "x_{}": "x", "y_{}": Y},
    ],
)
def test_arrays_as_courses_name_them(tmp_path, arrays, plain):
    named = {
        key.format(split): x if isinstance(array, str) else array
        for split, x in SPLITS.items()
        for key, array in arrays.items()
    }
    np.savez(tmp_path / "d.npz", **named)
    assert opened(tmp_path / "d.npz").fingerprint == plain


@pytest.mark.parametrize(
    "names",
    [
        "k-{0}-imgs.npz k-{0}-labels.npz",
        "{0}/images.npy {0}/labels.npy",
        "{0}.p",
        "signs_{0}/signs_{0}.p",
        "signs_{0}.p signs_{0}/signs_{0}.p",
        "{0}.p again/{0}.p",
    ],
)
def test_a_set_spread_over_files_and_folders(tmp_path, names, plain):
    for split, x in SPLITS.items():
        for name in names.format(split).split():
            file = put(tmp_path / name, pickle.dumps({"features": x, "labels": Y}))
            if save := {".npz": np.savez, ".npy": np.save}.get(file.suffix):
                save(file, Y if "labels" in name else x)
    assert opened(tmp_path).fingerprint == opened(file).fingerprint == plain
