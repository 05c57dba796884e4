"""How photos are brought to the shape of a model from elsewhere."""

import numpy as np
import pytest

from robustlab.errors import RobustLabError
from robustlab.models.files.metadata import ZERO_TO_ONE, Metadata
from robustlab.models.files.signature import Signature
from tests.models.settling.tiny_models import (
    CLASSES,
    KNOWN,
    Model,
    accuracy,
    asked,
    gain_blind,
    make_sample,
    matcher,
    settled,
    with_photos,
)


@pytest.mark.parametrize("resize", ["crop", "stretch"])
def test_crop_is_told_from_stretch(resize):
    sample = make_sample()
    padded = np.pad(sample.photos, [(0, 0), (0, 0), (4, 4), (0, 0)])
    photos = padded if resize == "crop" else sample.photos.repeat(2, axis=2)
    result = settled(matcher(), with_photos(sample, photos), **KNOWN)
    assert result.interface.preprocessing.resize == resize
    assert result.provenance["interpolation"] == "the default"


def test_an_interpolation_that_matters_is_asked_about_or_else_stated():
    sample = make_sample()
    large = with_photos(sample, sample.photos.repeat(2, axis=1).repeat(2, axis=2))
    model = gain_blind(0.07)
    model.metadata = Metadata.of("config.json", scaling=ZERO_TO_ONE, channels="rgb")
    question = asked(model, large)
    assert [each.options.interpolation for each in question.candidates] == ["area", "bilinear"]
    for answer in (KNOWN, {"resize": "crop"}):
        assert "interpolation matters" in settled(model, large, **answer).notes[-1]


def test_a_flat_input_may_be_channels_first():
    inner = matcher().function
    flat = Signature(None, (192,), "float32", 4)
    model = Model(lambda rows: inner(rows.reshape(-1, 3, 8, 8).transpose(0, 2, 3, 1)), flat)
    assert settled(model, **KNOWN, classes=CLASSES).interface.channels_first


def test_a_model_of_any_size_needs_one_unless_the_photos_have_one():
    model, sample = matcher(), make_sample()
    model.signature = Signature(None, (None, None, 3), "float32", 4)
    assert settled(model).provenance["size"] == "the images"
    mixed = [photo.repeat(1 + at % 2, axis=0) for at, photo in enumerate(sample.photos)]
    sample = with_photos(sample, mixed)
    with pytest.raises(RobustLabError, match="--size"):
        settled(model, sample)
    assert accuracy(model, settled(model, sample, size=8), sample) == 1
    inner = model.function
    model.function = lambda batch: inner(batch[:, :: batch.shape[1] // 8])
    assert "not resized" in settled(model, sample, **KNOWN, resize="none").notes[1]
