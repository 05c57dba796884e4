"""Public datasets, found through the `real_data` fixture."""

import bz2

import h5py
import numpy as np
import PIL.Image
import pytest

from robustlab.data import Split, match_spec, read_image, read_unlabelled, save_npz, summarise
from robustlab.progress import Progress
from tests.data.making import encoded, idx, opened, put
from tests.data.photos import photograph


def test_all_of_pngsuite_loads_and_shows_what_a_viewer_shows(real_data):
    files = sorted((real_data / "pngsuite").glob("*.png"))
    assert len(files) > 150
    for file in files:
        image = read_image(file)
        with PIL.Image.open(file) as picture:
            if picture.mode == "I;16":
                expected = np.asarray(picture)[..., None] / 257
                solid = np.asarray(picture) != picture.info.get("transparency")
            else:
                rgba = np.asarray(picture.convert("RGBA")).astype(int)
                expected, solid = rgba[..., :3], rgba[..., 3] == 255
                if "transparency" in picture.info and picture.mode != "P":
                    solid = (expected != expected[0, 0]).any(axis=2)
        assert np.abs(image - expected)[solid].max(initial=0) <= 1, file.name
        assert (image != image[0, 0]).any() or (expected == expected[0, 0]).all(), file.name


def test_the_eight_orientations_are_one_scene(real_data):
    first, *others = map(read_image, sorted((real_data / "exif-orientation").glob("*.jpg")))
    assert len(others) == 7
    assert first.shape[0] > first.shape[1]
    assert all(np.abs(other.astype(int) - first).mean() < 3 for other in others)


def test_usps_is_the_same_in_three_formats(real_data, tmp_path):
    with h5py.File(real_data / "usps" / "usps.h5") as file:
        for split, name in ("train", "usps.bz2"), ("test", "usps.t.bz2"):
            rows = zip(
                file[split]["target"][:], (file[split]["data"][:] * 2 - 1).tolist(), strict=True
            )
            lines = (
                f"{label + 1} " + " ".join(f"{n}:{v:.6f}" for n, v in enumerate(row, 1) if v)
                for label, row in rows
            )
            put(tmp_path / name, bz2.compress("\n".join(lines).encode(), 1))
    usps = opened(real_data / "usps" / "usps.h5")
    assert summarise(usps).counts[Split.TEST] == (359, 264, 198, 166, 200, 160, 170, 147, 166, 177)
    for other in opened(real_data / "usps" / "zip.test.gz"), opened(tmp_path / "usps.bz2"):
        assert np.array_equal(other.images, usps.images)
        assert other.fingerprint == usps.fingerprint


@pytest.fixture(scope="module")
def combined(real_data):
    return opened(real_data / "mnist", real_data / "usps" / "usps.h5")


def test_mnist_is_the_same_in_four_formats(combined, tmp_path):
    x, y = combined.images[:2000, ..., 0], combined.labels[:2000]
    put(tmp_path / "idx" / "images-ubyte", idx(x))
    put(tmp_path / "idx" / "labels-ubyte", idx(y.astype(np.uint8)))
    for index, image in enumerate(x):
        put(tmp_path / "png" / str(y[index]) / f"{index}.png", encoded(image))
    np.savetxt(tmp_path / "d.csv", np.column_stack([y, x.reshape(-1, 784)]), "%d", ",")
    first = opened(tmp_path / "idx")
    assert np.array_equal(first.images[..., 0], x)
    save_npz(first, tmp_path / "d.npz", Progress())
    for name in "png", "d.csv", "d.npz":
        assert opened(tmp_path / name).fingerprint == first.fingerprint


def test_usps_is_predicted_as_it_was_combined(combined, real_data):
    assert combined.source_names == ("mnist", "usps")
    _, images, _ = read_unlabelled(real_data / "usps" / "usps.h5", combined.spec, Progress())
    assert np.array_equal(images, combined.images[70_000:])


def test_photos_of_mnist_digits_are_read_about_as_well_as_the_digits(combined):
    from sklearn.svm import SVC

    train, held = combined.indices(Split.TRAIN)[:3000], combined.indices(Split.VALIDATION)[:60]
    model = SVC().fit(combined.images[train].reshape(3000, -1), combined.labels[train])
    rng = np.random.default_rng(0)
    photos = (read_image(photograph(combined.images[index], rng)) for index in held)
    matched = np.stack([match_spec(photo, combined.spec) for photo in photos])
    plain, redrawn = (
        model.score(images.reshape(60, -1), combined.labels[held])
        for images in (combined.images[held], matched)
    )
    assert redrawn >= plain - 0.04 > 0.8


def test_ants_and_bees_open_from_their_archive(real_data):
    summary = summarise(opened(real_data / "ants-bees.tar.gz"))
    assert (summary.classes, summary.shape, summary.total) == (("ants", "bees"), (64, 64, 3), 398)
    assert summary.counts[Split.TEST] == (70, 83)
