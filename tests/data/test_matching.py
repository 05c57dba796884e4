from dataclasses import replace

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from robustlab.data import ImageSpec, Split, match_spec, read_image, read_unlabelled, save_folders
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from tests.data.making import encoded, fill, noise, opened, put
from tests.data.photos import photograph


@pytest.fixture(scope="module")
def digits():
    return opened("digits")


def unlabelled(path, dataset):
    return read_unlabelled(path, dataset.spec, Progress())


def as_folders(root, images, labels):
    for index, (image, label) in enumerate(zip(images, labels, strict=False)):
        put(root / str(label) / f"{index}.png", encoded(image[..., 0]))
    return root


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


def test_an_image_spec_survives_json():
    spec = opened("digits", "digits-8x8").spec
    adapter = TypeAdapter(ImageSpec)
    assert adapter.validate_json(adapter.dump_json(spec)) == spec


@pytest.mark.parametrize(
    "settings", [{}, {"fit": "resize"}, {"size": (40, 32), "colour": "colour"}]
)
def test_a_combined_set_comes_out_as_it_trained(tmp_path, digits, settings):
    small = as_folders(tmp_path, opened("digits-8x8").images[:40], digits.labels)
    combined = opened("digits", small, **settings)
    assert np.array_equal(unlabelled(small, combined)[1], combined.images[len(digits) :])


@pytest.mark.parametrize("settings", [{}, {"colour": "grey", "size": (30, 50)}])
def test_resized_photos_come_out_as_they_trained(tmp_path, settings):
    for index in range(20):
        shape = (100 + 9 * index, 260 - 11 * index, 3)[: 2 + index % 2]
        put(tmp_path / "ab"[index // 10] / f"{index}.jpg", encoded(noise(1, shape)[0], "JPEG"))
    dataset = opened(tmp_path, **settings)
    assert np.array_equal(unlabelled(tmp_path, dataset)[1], dataset.images)


@pytest.mark.parametrize("side", [28, 120])
def test_even_a_training_file_of_the_other_polarity_is_untouched(tmp_path, digits, side):
    images = np.array([cv2.resize(image, (side, side))[..., None] for image in digits.images[:60]])
    images[7] = 255 - images[7]
    dataset = opened(as_folders(tmp_path, images, digits.labels), kind="drawing")
    assert dataset.spec.one_polarity
    assert np.array_equal(unlabelled(tmp_path, dataset)[1], dataset.images)


def test_corrupted_images_at_the_working_size_are_untouched(digits):
    rng = np.random.default_rng(0)
    for image in digits.images[:100].astype(float):
        noisy = image + rng.normal(0, 100, image.shape)
        foggy = 0.3 * image + np.linspace(140, 170, 28)[:, None, None]
        for copy in noisy, foggy, image + 180, np.roll(np.rot90(image), 6, 0), image * 0:
            copy = copy.clip(0, 255).astype(np.uint8)
            assert np.array_equal(match_spec(copy, digits.spec), copy)


def test_saved_copies_and_arrays_are_untouched_even_if_inverted(tmp_path, digits):
    few = opened(as_folders(tmp_path / "few", digits.images[:30], digits.labels))
    negatives = replace(few, images=255 - few.images)
    save_folders(negatives, tmp_path / "out", Progress())
    names, images, _ = unlabelled(tmp_path / "out", digits)
    assert np.array_equal(images, negatives.images[[int(name[-6:-4]) for name in names]])
    np.savez(tmp_path / "x.npz", x=negatives.images)
    assert np.array_equal(unlabelled(tmp_path / "x.npz", digits)[1], negatives.images)


@pytest.mark.parametrize("paper", [255, 220])
def test_dark_on_light_at_the_working_size_is_only_inverted(digits, paper):
    for image in digits.images[:20]:
        negative = ((255 - image) * (paper / 255)).round().astype(np.uint8)
        assert np.abs(match_spec(negative, digits.spec).astype(int) - image).max() <= 1


@pytest.mark.parametrize("options", [{}, {"pen": True}, {"pen": True, "hard": True}])
def test_a_photo_of_a_digit_looks_like_the_training_digits(digits, options):
    rng = np.random.default_rng(0)
    originals = digits.images[digits.indices(Split.TRAIN)[:10]]
    photos = [read_image(photograph(image, rng, **options)) for image in originals]
    matched = [match_spec(photo, digits.spec) for photo in photos]
    assert np.median(list(map(likeness, matched, originals, strict=True))) > 0.8
    assert all(image[0].max() < 16 and image.max() > 240 for image in matched)


@pytest.mark.parametrize(("paper", "pen"), [(255, 0), (0, 255), (60, 230), (150, 110)])
@pytest.mark.parametrize("dark_training_ink", [False, True])
def test_any_drawing_gets_the_training_polarity(tmp_path, digits, paper, pen, dark_training_ink):
    images = 255 - digits.images if dark_training_ink else digits.images
    np.savez(tmp_path / "d.npz", x=images, y=digits.labels)
    drawing = np.full((300, 400), paper, np.uint8)
    cv2.ellipse(drawing, (90, 200), (30, 55), 0, 0, 360, pen, 3)
    matched = match_spec(drawing[..., None], opened(tmp_path / "d.npz").spec)
    assert likeness(matched, images[digits.labels == 0].mean(axis=0)) > 0.75


@pytest.mark.parametrize("shape", [(200, 300, 3), (1, 1, 1), (2, 3000, 1)])
def test_a_blank_page_is_the_background(digits, shape):
    matched = match_spec(np.full(shape, 240, np.uint8), digits.spec)
    assert matched.shape == digits.shape
    assert not matched.any()


def test_folders_are_read_at_any_depth_in_natural_order(tmp_path, digits):
    order = ["2.png", "10.png", "a/deep/1.png", "b2/1.png", "b10/1.png"]
    for name, image in zip(order, digits.images, strict=False):
        put(tmp_path / name, encoded(image[..., 0]))
    put(tmp_path / "3.png", b"")
    names, images, skipped = unlabelled(tmp_path, digits)
    assert (names, [file.path for file in skipped]) == (order, ["3.png"])
    assert np.array_equal(images, digits.images[:5])
    assert unlabelled(tmp_path / "2.png", digits)[0] == ["2.png"]


def test_bad_input_names_the_cause(tmp_path, digits):
    with pytest.raises(RobustLabError, match="no images"):
        unlabelled(fill(tmp_path), digits)
    with pytest.raises(RobustLabError, match="no file or folder"):
        unlabelled(tmp_path / "a.png", digits)
    with pytest.raises(RobustLabError, match=r"a\.png: not an image"):
        unlabelled(put(tmp_path / "a.png", "text"), digits)
