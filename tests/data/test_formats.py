"""One suite for every format: each writer stores the same digits, and must give one dataset."""

import bz2
import gzip
import pickle
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from robustlab.data import DataRequest, Split, open_dataset, read_unlabelled
from robustlab.data.readers.files.registry import READERS, reader_for
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Progress
from tests.data.making import arrow_table, encoded, idx, labels_of, opened, put

_digits = opened("digits")
X = np.pad(_digits.images[:50, ..., 0], ((0, 0), (2, 2), (2, 2)))
Y = _digits.labels[:50]
PARTS = {"train": (X[:30], Y[:30]), "test": (X[30:], Y[30:])}
TABLE = {name: np.column_stack([y, x.reshape(len(x), -1)]) for name, (x, y) in PARTS.items()}


def as_idx(root):
    for name, (x, y) in zip(["train", "t10k"], PARTS.values(), strict=True):
        put(root / f"{name}-images-idx3-ubyte", idx(x))
        put(root / f"{name}-labels-idx1-ubyte", idx(y.astype(np.uint8)))
    return root / "train-images-idx3-ubyte"


def as_packed_idx_opened_by_its_labels(root):
    for name, (x, y) in zip(["train", "t10k"], PARTS.values(), strict=True):
        put(root / f"{name}-images-idx3-ubyte.gz", gzip.compress(idx(x)))
        put(root / f"{name}-labels-idx1-ubyte.gz", gzip.compress(idx(y.astype(np.int32))))
    return root / "t10k-labels-idx1-ubyte.gz"


def as_idx_unpacked_every_way(root):
    for name, (x, y) in zip(["train", "t10k"], PARTS.values(), strict=True):
        put(root / f"{name}-images.idx3-ubyte", idx(x))
        put(root / f"{name}-images-idx3-ubyte" / f"{name}-images-idx3-ubyte", idx(x))
        put(root / f"{name}-labels-idx1-ubyte (1).gz", idx(y.astype(np.uint8)))
    return root / "train-images-idx3-ubyte" / "train-images-idx3-ubyte"


def as_emnist(root):
    for name, (x, y) in PARTS.items():
        put(root / f"emnist-digits-{name}-images-idx3-ubyte", idx(x.swapaxes(1, 2)))
        put(root / f"emnist-digits-{name}-labels-idx1-ubyte", idx((y + 5).astype(np.uint8)))
    put(root / "emnist-digits-mapping.txt", "".join(f"{n + 5} {48 + n}\n" for n in range(10)))
    return root / "emnist-digits-test-images-idx3-ubyte"


def as_keras_npz(root):
    np.savez(root / "d.npz", x_test=X[30:], x_train=X[:30], y_train=Y[:30], y_test=Y[30:])
    return root / "d.npz"


def as_medmnist_npz_of_floats(root):
    arrays = {f"{name}_images": x / 255 for name, (x, _) in PARTS.items()}
    arrays |= {f"{name}_labels": y[:, None] for name, (_, y) in PARTS.items()}
    np.savez_compressed(root / "d.npz", **arrays)
    return root / "d.npz"


def as_two_npz_with_channels_first_and_one_hot_labels(root):
    for name, (x, y) in PARTS.items():
        np.savez(root / f"{name}.npz", X=np.asfortranarray(x[:, None]), Y=np.eye(10)[y])
    return root / "test.npz"


def as_npy(root):
    for name, (x, y) in PARTS.items():
        np.save(root / f"X_{name}.npy", x)
        np.save(root / f"y_{name}.npy", y.astype(str))
    return root / "X_train.npy"


def as_hdf5(root):
    with h5py.File(root / "d.h5", "w") as file:
        for name, (x, y) in PARTS.items():
            file[f"{name}/data"] = (x.reshape(len(x), -1) / 255).astype(np.float32)
            file[f"{name}/target"] = y
    return root / "d.h5"


def as_csv(root):
    header = ",".join(["label", *(f"pixel{n}" for n in range(1024))])
    for name, table in TABLE.items():
        np.savetxt(root / f"d_{name}.csv", table, "%d", ",", header=header, comments="")
    return root / "d_train.csv"


def as_bare_csv_with_the_label_last(root):
    for name, table in TABLE.items():
        np.savetxt(root / f"{name}.csv", np.roll(table, -1, axis=1), "%d", ",")
    return root / "test.csv"


def as_usps_text(root):
    for name, table in TABLE.items():
        values = np.column_stack([table[:, 0], table[:, 1:] / 127.5 - 1])
        np.savetxt(root / f"zip.{name}.gz", values, "%.4f", newline=" \n")
    return root / "zip.train.gz"


def as_libsvm(root):
    for name, table in zip(["d.bz2", "d.t.bz2"], TABLE.values(), strict=True):
        # The last pixel is spelt out, because these digits leave their last rows empty.
        lines = (
            " ".join(
                [str(row[0]), *(f"{n}:{row[n]}" for n in range(1, 1025) if row[n] or n > 1023)]
            )
            for row in table
        )
        put(root / name, bz2.compress("\n".join(lines).encode()))
    return root / "d.bz2"


def planes(x):
    return np.tile(x.reshape(len(x), -1), 3)


def as_cifar_pickles(root):
    batches = {
        "data_batch_1": slice(10),
        "data_batch_2": slice(10, 30),
        "test_batch": slice(30, 50),
    }
    for protocol, (name, rows) in zip([2, 4, 5], batches.items(), strict=True):
        batch = {b"data": planes(X[rows]), b"labels": list(Y[rows])}
        put(root / name, pickle.dumps(batch, protocol))
    put(root / "batches.meta", pickle.dumps({"label_names": list("0123456789")}))
    return root / "data_batch_2"


def as_cifar_binary(root):
    for name, (x, y) in zip(["data_batch_1", "test_batch"], PARTS.values(), strict=True):
        put(root / f"{name}.bin", np.column_stack([y, planes(x)]).astype(np.uint8).tobytes())
    put(root / "batches.meta.txt", "\n".join("0123456789") + "\n\n")
    return root / "test_batch.bin"


def as_course_pickle(root):
    return put(root / "d.pkl.gz", gzip.compress(pickle.dumps(tuple(PARTS.values()))))


def as_svhn(root):
    for name, (x, y) in PARTS.items():
        images = np.moveaxis(x[..., None].repeat(3, axis=3), 0, -1)
        labels = np.where(y, y, 10)[:, None]
        savemat(root / f"{name}_32x32.mat", {"X": images, "y": labels}, do_compression=True)
    return root / "train_32x32.mat"


def as_hdf5_from_matlab(root):
    with h5py.File(root / "d.mat", "w", userblock_size=512) as file:
        for name, (x, y) in PARTS.items():
            file[f"x_{name}"] = x.swapaxes(1, 2).reshape(len(x), -1).T / 255
            file[f"y_{name}"] = y[None].astype(float)
    with (root / "d.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64")
    return root / "d.mat"


SHARDS = ("train", 0, 2, slice(10)), ("train", 1, 2, slice(10, 30)), ("test", 0, 1, slice(30, 50))


def shards(root, pattern):
    for *name, rows in SHARDS:
        columns = {"img": list(map(encoded, X[rows])), "label": (9 - Y[rows]).tolist()}
        file = arrow_table(root / pattern.format(*name), {"label": [*"9876543210"]}, **columns)
    return file


def as_parquet(root):
    return shards(root, "data/{}-{:05}-of-{:05}-9f3c.parquet")


def as_parquet_in_a_folder_for_each_split(root):
    return shards(root, "default/{}/{:04}.parquet")


def as_arrow(root):
    return shards(root, "{}/data-{:05}-of-{:05}.arrow")


def as_class_folders(root):
    for name, (x, y) in PARTS.items():
        for index, (image, label) in enumerate(zip(x, y, strict=True)):
            put(root / name / str(label) / f"{index}.png", encoded(image))
    return root


def as_label_tables(root):
    for name, (x, y) in PARTS.items():
        for index, image in enumerate(x):
            put(root / name / f"{index}.png", encoded(image))
        put(root / f"{name}.csv", "".join(f"{n}.png,{label}\n" for n, label in enumerate(y)))
    return root / "test.csv"


WRITERS = [writer for name, writer in list(globals().items()) if name.startswith("as_")]
FILE_WRITERS = [writer for writer in WRITERS if writer not in (as_class_folders, as_label_tables)]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "set").mkdir()
    return tmp_path / "set"


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return opened(as_keras_npz(tmp_path_factory.mktemp("reference")))


def test_every_reader_has_a_writer_here(tmp_path_factory):
    files = [writer(tmp_path_factory.mktemp("set")) for writer in FILE_WRITERS]
    assert set(map(reader_for, files)) == set(READERS)


def test_the_reference_holds_the_digits(reference):
    assert np.array_equal(reference.images[..., 0], X)
    assert labels_of(reference) == list(map(str, Y))
    assert reference.indices(Split.TEST).tolist() == list(range(30, 50))


@pytest.mark.parametrize("writer", WRITERS)
def test_file_folder_and_archive_give_the_same_dataset(writer, root, reference):
    file = writer(root)
    before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    archives = [shutil.make_archive(root, kind, root.parent, root.name) for kind in ("zip", "tar")]
    for path in file, root, *archives:
        assert opened(path).fingerprint == reference.fingerprint, path
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before


@pytest.mark.parametrize("writer", FILE_WRITERS)
def test_prediction_sees_the_training_pixels(writer, root, reference):
    writer(root)
    names, images, skipped = read_unlabelled(root, reference.spec, Progress())
    assert np.array_equal(images, reference.images)
    assert len(set(names)) == 50
    assert not skipped


@pytest.mark.parametrize("writer", WRITERS)
def test_reading_reports_and_can_be_cancelled(writer, root):
    progress = Progress(lambda event: progress.cancel())
    with pytest.raises(Cancelled):
        open_dataset(DataRequest(paths=(str(writer(root)),)), progress)


@pytest.mark.parametrize("writer", FILE_WRITERS)
def test_a_file_cut_short_is_refused_by_name(writer, root):
    file = writer(root)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3 + 1])
    with pytest.raises(RobustLabError, match=file.name):
        opened(file)


@pytest.mark.parametrize("writer", FILE_WRITERS)
def test_damaged_bytes_give_a_dataset_or_our_error(writer, root):
    file = writer(root)
    whole = file.read_bytes()
    places = st.integers(-min(300, len(whole)), min(300, len(whole) - 1))

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(places, st.integers(0, 255), min_size=1, max_size=4))
    def check(changes):
        data = bytearray(whole)
        for place, value in changes.items():
            data[place] = value
        file.write_bytes(data)
        try:
            dataset = opened(file)
        except RobustLabError as error:
            assert str(error).endswith(".")
        else:
            assert len(dataset.images) == len(dataset.labels) == len(dataset.splits)

    check()
