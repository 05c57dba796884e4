import numpy as np
import pytest
from PIL import Image

from robustlab.data import ImageSpec, limits, read_unlabelled, unlabelled
from robustlab.errors import RobustLabError
from robustlab.progress import Progress


def test_more_photos_than_fit_in_memory_come_in_pieces(tmp_path, monkeypatch):
    images = np.random.default_rng(0).integers(0, 255, (70, 8, 8, 3), np.uint8)
    for number, image in enumerate(images):
        Image.fromarray(image).save(tmp_path / f"{number:02}.png")
    (tmp_path / "99.png").write_text("damaged")
    arguments = (tmp_path, ImageSpec(shape=(8, 8, 3), background=None), Progress(), 8)
    monkeypatch.setattr(unlabelled, "_PIECE_BYTES", 2000)
    names, whole, skipped = read_unlabelled(*arguments)
    assert (names[-1], [each.path for each in skipped]) == ("69.png", ["99.png"])
    assert np.array_equal(whole, images)

    monkeypatch.setattr(limits, "MOST_MEMORY", 5000)
    pieces = [photos for _, photos, _ in unlabelled.stream_unlabelled(*arguments)]
    assert max(map(len, pieces)) == 11 and np.array_equal(np.concatenate(pieces), images)
    with pytest.raises(RobustLabError, match="fit in memory"):
        read_unlabelled(*arguments)
