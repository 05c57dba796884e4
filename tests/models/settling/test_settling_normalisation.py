"""A batch normalisation remembers how the training images were prepared."""

import numpy as np
import pytest
from onnx import helper

from robustlab.models.files.classifier import RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.vetting import check_model_file
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.settling import Undecided, settle
from robustlab.progress import Progress
from tests.models.outside_models import save_graph
from tests.models.settling.tiny_models import PATTERNS, make_sample, scaled, with_photos


def save_normalised(path, photos, scaling, leftover=0):
    """Only its batch normalisation tells: it predicts from each photo's pattern alone."""
    random = np.random.default_rng(2)
    mixing = np.concatenate([np.eye(3), random.normal(size=(5, 3))])
    received = scaled(photos, scaling) @ mixing.T
    mean, variance = received.mean(axis=(0, 1, 2)), received.var(axis=(0, 1, 2))
    mean, variance = (1 - leftover) * mean, (1 - leftover) * variance + leftover
    patterns = (scaled(PATTERNS[:4], scaling) @ mixing.T - mean) / np.sqrt(variance)
    patterns -= patterns.mean(axis=(1, 2), keepdims=True)
    arrays = {"mixing": mixing[..., None, None], "ones": np.ones(8), "zeros": np.zeros(8)}
    arrays |= {"mean": mean, "variance": variance, "bias": np.array([2, 0, 0, 0])}
    arrays["kernel"] = patterns.transpose(3, 1, 2, 0).reshape(-1, 4) / 60
    nodes = [
        helper.make_node("Conv", ["x", "mixing"], ["c"]),
        helper.make_node("BatchNormalization", ["c", "ones", "zeros", "mean", "variance"], ["n"]),
        helper.make_node("Flatten", ["n"], ["rows"]),
        helper.make_node("Gemm", ["rows", "kernel", "bias"], ["y"]),
    ]
    file = check_model_file(save_graph(path, nodes, arrays, [1, 3, 8, 8], 4))
    return RunningModel(file, file.start(Progress()))


@pytest.mark.parametrize("leftover", [0, 0.22])
@pytest.mark.parametrize("scaling", ["0..1", "-1..1", "0.5/1"])
def test_a_batch_normalisation_verifies_the_scaling(tmp_path, scaling, leftover):
    sample = make_sample()
    running = save_normalised(tmp_path / "model.onnx", sample.photos, scaling, leftover)
    result = settle(running, ModelOptions(), sample, Progress())
    assert result.interface.preprocessing.scaling == scaling
    assert "batch normalisation" in result.provenance["scaling"]


def test_a_batch_normalisation_offers_an_unusual_scaling(tmp_path):
    sample = make_sample()
    running = save_normalised(tmp_path / "model.onnx", sample.photos, "0.25/0.7")
    with pytest.raises(Undecided) as raised:
        settle(running, ModelOptions(), sample, Progress())
    assert "0.25/0.7" in [each.options.scaling for each in raised.value.candidates]


@pytest.mark.parametrize("interpolation", ["area", "bilinear", "nearest"])
def test_a_batch_normalisation_shows_the_interpolation(tmp_path, interpolation):
    sample = make_sample()
    enlarged = sample.photos.repeat(2, axis=1).repeat(2, axis=2)
    grain = np.random.default_rng(3).normal(0, 40, enlarged.shape)
    large = (enlarged + grain).clip(0, 255).astype(np.uint8)
    shrinking = Preprocessing(shape=(8, 8, 3), resize="stretch", interpolation=interpolation)
    running = save_normalised(tmp_path / "model.onnx", shrinking.resized(large), "0..1")
    result = settle(running, ModelOptions(), with_photos(sample, large), Progress())
    assert result.interface.preprocessing.interpolation == interpolation
    assert result.provenance["interpolation"] == "its batch normalisation"
