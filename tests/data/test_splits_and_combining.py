import numpy as np
import pytest

from robustlab.data import Split, stored_image, summarise
from robustlab.errors import RobustLabError
from tests.data.making import fill, labels_of, noise, opened


@pytest.fixture
def saved(tmp_path):
    def save(name, **arrays):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.savez(tmp_path / f"{name}.npz", **arrays)
        return tmp_path / f"{name}.npz"

    return save


def test_the_split_is_stratified_and_ignores_order(saved):
    x, y = noise(350), np.repeat([0, 1, 2], [200, 100, 50])
    order = np.random.default_rng(0).permutation(350)
    dataset, shuffled = opened(saved("a", x=x, y=y)), opened(saved("b", x=x[order], y=y[order]))
    assert list(summarise(dataset).counts.values()) == [(144, 72, 36), (16, 8, 4), (40, 20, 10)]
    assert np.array_equal(shuffled.splits, dataset.splits[order])
    assert shuffled.fingerprint == dataset.fingerprint


def test_identical_images_stay_on_one_side_even_under_two_labels(saved):
    y = np.tile(np.arange(40) % 2, 3)
    y[0] = 1
    dataset = opened(saved("a", x=np.tile(noise(40), (3, 1, 1)), y=y))
    assert (dataset.splits.reshape(3, 40) == dataset.splits[:40]).all()
    summary = summarise(dataset)
    assert (summary.duplicates, summary.conflicts, summary.split_totals[Split.TEST]) == (0, 3, 24)


def test_a_given_test_set_gains_none_of_its_copies_in_training(saved):
    x, y = noise(40), np.arange(40) % 2
    dataset = opened(saved("a", x_train=x, y_train=y, x_test=x, y_test=y))
    assert len(dataset.indices(Split.TEST)) == 40


def test_duplicates_in_given_splits_are_kept_and_reported(saved):
    x, y = noise(40), np.arange(40) % 2
    summary = summarise(
        opened(saved("a", x_train=x[:30], y_train=y[:30], x_test=x[27:], y_test=y[27:]))
    )
    assert (summary.duplicates, summary.split_totals[Split.TEST]) == (3, 13)
    assert summary.warnings[0].startswith("3 test images have a duplicate")


def test_two_images_a_class_are_enough_but_copies_are_not(saved):
    counts = summarise(opened(saved("a", x=noise(4), y=[0, 0, 1, 1]))).counts
    assert counts[Split.TRAIN] == counts[Split.TEST] == (1, 1)
    with pytest.raises(RobustLabError, match="too few different images"):
        opened(saved("b", x=noise(2).repeat(5, axis=0), y=[0] * 5 + [1] * 5))


def test_the_published_protocol_for_the_small_digits():
    from sklearn.datasets import load_digits

    dataset = opened("digits-8x8", shuffle=False, test_share=0.6, validation_share=0)
    assert dataset.splits.tolist() == [Split.TRAIN] * 718 + [Split.TEST] * 1079
    assert np.array_equal(dataset.labels, load_digits().target)
    assert np.abs(dataset.images[..., 0] - load_digits().images * 255 / 16).max() <= 0.5


def test_a_smaller_set_is_centred_and_keeps_its_split():
    small, combined = opened("digits-8x8"), opened("digits", "digits-8x8")
    own = combined.sources == combined.source_names.index("digits-8x8")
    assert np.array_equal(combined.images[own], np.pad(small.images, [(0,), (10,), (10,), (0,)]))
    assert np.array_equal(combined.splits[own], small.splits)
    assert np.array_equal(stored_image(combined, 1800), small.images[3])
    assert (combined.origin(1800), combined.background) == ("digits-8x8 #3", (0,))


def test_a_smaller_set_is_centred_on_its_own_background(saved):
    small = opened("digits-8x8")
    combined = opened("digits", saved("white", x=255 - small.images, y=small.labels))
    assert (combined.images[combined.sources == 1, :10] == 255).all()


def test_a_smaller_set_can_be_resized_instead():
    combined = opened("digits", "digits-8x8", fit="resize")
    assert np.array_equal(combined.images[1797:], opened("digits-8x8", size=(28, 28)).images)


def test_combined_sets_match_classes_by_name_and_take_colour_from_any_set(tmp_path):
    grey = fill(tmp_path / "grey", "Cat", "dog")
    combined = opened(grey, fill(tmp_path / "colour", "ant", "cat", shape=(16, 16, 3)))
    assert labels_of(combined)[::5] == ["Cat", "dog", "ant", "Cat"]
    assert combined.shape == (16, 16, 3)
    assert 'grey has no images of "ant".' in summarise(combined).gaps


def test_overlapping_sets_do_not_leak(saved):
    x, y = noise(200), np.arange(200) % 2
    combined = opened(saved("a", x=x, y=y), saved("b", x=x[:50], y=y[:50]))
    assert np.array_equal(combined.splits[200:], combined.splits[:50])


def test_source_names_are_unique_and_never_all(saved):
    files = [saved(name, x=noise(9), y=np.arange(9) % 2) for name in ("all", "one/set", "two/set")]
    assert opened(*files).source_names == ("all-2", "set", "set-2")
    with pytest.raises(RobustLabError, match="given twice"):
        opened(files[0], files[0])


def test_known_sets_are_titled_properly_and_scored_under_their_stems(saved):
    names = ("mnist", "usps", "mine")
    dataset = opened(*(saved(n, x=noise(20, seed=i), y=[0, 1] * 10) for i, n in enumerate(names)))
    assert (dataset.name, dataset.source_names) == ("MNIST + USPS + mine", names)
