"""What settling makes of a model's scores, what it costs, and how it fails."""

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax

from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.files.classifier import RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.signature import Signature
from robustlab.models.settling import Undecided, settle
from robustlab.progress import Progress
from tests.models.settling.tiny_models import (
    CLASSES,
    KNOWN,
    Model,
    gain_blind,
    make_sample,
    matcher,
    probabilities,
    settled,
    with_photos,
)


def test_a_known_model_costs_one_small_pass():
    model = matcher()
    settled(model, make_sample(count=2000), **KNOWN, classes=CLASSES)
    assert model.seen == 32


@pytest.mark.parametrize(
    ("ending", "logits"),
    [
        (lambda x: x, True),
        (lambda x: log_softmax(x, axis=1), True),
        (lambda x: softmax(x, axis=1), False),
        (lambda x: 100 * softmax(x, axis=1), False),
        (lambda x: np.round(256 * softmax(x, axis=1)) / 256, False),
        (lambda x: np.diff(x), True),
        (lambda x: expit(np.diff(x)), False),
    ],
)
def test_every_kind_of_score_gives_the_same_probabilities(ending, logits):
    model, sample = matcher(patterns=range(2), ending=ending), make_sample(CLASSES[:2])
    result = settled(model, sample)
    expected = softmax(matcher(patterns=range(2))(sample.photos / 255), axis=1)
    assert result.interface.outputs.logits == logits
    assert np.allclose(probabilities(model, result, sample), expected, atol=0.005)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (matcher(ending=lambda x: x * np.nan), {}, "NaN or infinite"),
        (matcher(ending=lambda x: np.where(x[:, :1] > 10, np.inf, x)), KNOWN, r"for \d+ of \d+"),
        (matcher(patterns=range(3)), {}, "tells 3 classes apart, but the data has 4"),
        (matcher(patterns=range(6)), {}, "nothing says which they are"),
        (matcher(classes=("ash", "birch", "cedar", "oak")), {}, "no class called 'elm'"),
        (matcher(patterns=range(5), classes=(*CLASSES, "elm")), {}, "'elm' does not match one"),
        (matcher(), {"classes": CLASSES[:3]}, "has 4 classes, but 3 are named"),
        (matcher(), {"size": 16}, "takes images of 8×8"),
        (Model(None, Signature(None, (8, 8, 3), "uint8", 4)), KNOWN, "only be 0..255"),
    ],
)
def test_what_cannot_work_gets_a_clear_message(model, options, message):
    with pytest.raises(RobustLabError, match=message) as raised:
        settled(model, **options)
    assert not isinstance(raised.value, Undecided)


def test_it_can_be_cancelled():
    model, progress = matcher(), Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        settle(RunningModel(model, model), ModelOptions(), make_sample(), progress)


def test_a_hopeless_reading_costs_a_glance():
    inner, peaks = matcher(), []

    def scores(batch):
        peaks.extend(batch.max(axis=(1, 2, 3)))
        return inner(batch)

    settled(Model(scores, inner.signature), make_sample(count=2000), channels="rgb")
    # Three scalings leave the pixels large, and a first look at each would take 96 photos.
    assert 0 < sum(peak > 9 for peak in peaks) <= 48


def test_a_tie_in_a_large_model_is_asked_about_after_a_first_look():
    small, sample = gain_blind(0.15), make_sample()
    model = Model(
        lambda batch: small(batch[:, ::28, ::28]), Signature(None, (224, 224, 3), "float32", 4)
    )
    with pytest.raises(Undecided, match="on 32 images"):
        settled(model, with_photos(sample, sample.photos.repeat(28, 1).repeat(28, 2)))
    assert model.seen < 1000
