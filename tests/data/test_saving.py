from dataclasses import replace

import numpy as np
import pytest

from robustlab.data import save_folders, save_npz
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Progress
from tests.data.making import fill, noise, opened, put

AWKWARD = ["<b>x</b>", "$5_$10", "a/b", "..", ".hidden", "A", "a", "README", "猫", "con", "train"]


def test_an_npz_has_the_public_layout_and_opens_as_the_same_dataset(tmp_path):
    combined = opened("digits", "digits-8x8", validation_share=0)
    save_npz(combined, tmp_path / "d.npz", Progress())
    with np.load(tmp_path / "d.npz") as file:
        assert np.array_equal(file["x"], combined.images)
        assert np.array_equal(file["y"], combined.labels)
        assert tuple(file["classes"]) == combined.classes
        assert set(file["split"]) == {"train", "test"}
    again = opened(tmp_path / "d.npz")
    assert (again.fingerprint, again.source_names) == (combined.fingerprint, combined.source_names)


def test_a_saved_npz_keeps_its_size_channels_and_darkness(tmp_path):
    dataset = opened(fill(tmp_path / "set", "a", "b"), size=(128, 128), colour="colour")
    dark = replace(dataset, images=dataset.images // 255)
    save_npz(dark, tmp_path / "d.npz", Progress())
    assert np.array_equal(opened(tmp_path / "d.npz").images, dark.images)


def test_folders_keep_any_class_name(tmp_path):
    np.savez(tmp_path / "d.npz", x=noise(110, (9, 9, 3)), y=AWKWARD * 10)
    dataset = opened(tmp_path / "d.npz")
    save_folders(dataset, tmp_path / "out", Progress())
    assert opened(tmp_path / "out").fingerprint == dataset.fingerprint
    assert len({path.name.lower() for path in (tmp_path / "out" / "test").iterdir()}) == len(
        AWKWARD
    )


def test_a_folder_in_use_is_refused(tmp_path):
    put(tmp_path / "mine.txt", "mine")
    with pytest.raises(RobustLabError, match="not an empty folder"):
        save_folders(opened("digits-8x8"), tmp_path, Progress())
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("save", [save_npz, save_folders])
def test_cancelling_leaves_nothing(tmp_path, save):
    progress = Progress(lambda event: progress.cancel())
    with pytest.raises(Cancelled):
        save(opened("digits", size=(64, 64)), tmp_path / "out", progress)
    assert not list(tmp_path.iterdir())
