"""A model from elsewhere gets the right scaling and channels, or the user is asked."""

from dataclasses import replace

import numpy as np
import pytest

from robustlab.models.files.metadata import MINUS_ONE_TO_ONE, ZERO_TO_ONE, Metadata
from tests.models.settling.tiny_models import (
    CLASSES,
    asked,
    gain_blind,
    make_sample,
    matcher,
    settled,
    with_photos,
)


@pytest.mark.parametrize(
    ("scaling", "channels"),
    [("0..1", "rgb"), ("0..1", "bgr"), ("0..255", "rgb"), ("-1..1", "rgb"), ("caffe", "bgr")],
)
def test_decisive_evidence_settles_the_pixels(scaling, channels):
    result = settled(matcher(scaling, bgr=channels == "bgr"))
    used = result.interface.preprocessing
    assert (used.scaling, used.channels) == (scaling, channels)
    assert f"scaling {scaling}, {channels.upper()} order (from its scores" in result.notes[0]


def test_the_user_comes_before_the_metadata_and_each_is_cited():
    model = matcher(scaling="0..1")
    model.metadata = replace(
        Metadata.of("config.json", scaling=MINUS_ONE_TO_ONE, channels="rgb", classes=CLASSES),
        remarks=("Ignored labels.txt.",),
    )
    result = settled(model, scaling="0..1")
    assert result.notes == (
        "Pixels have scaling 0..1 (as set), RGB order (from config.json).",
        "Classes are matched by name (from config.json).",
        "Ignored labels.txt.",
    )
    assert result.provenance.keys() == {"scaling", "channels", "classes"}


def test_caffe_implies_bgr_unless_the_channels_are_given():
    model = matcher("caffe", bgr=True)
    assert settled(model, scaling="caffe").interface.preprocessing.channels == "bgr"
    given = settled(model, scaling="caffe", channels="rgb", classes=CLASSES)
    assert given.interface.preprocessing.channels == "rgb"


def test_a_tie_is_undecided_only_if_corruption_separates_it():
    question = asked(gain_blind(0.15))
    assert {each.accuracy for each in question.candidates} == {1}
    assert np.ptp([each.corrupted_accuracy for each in question.candidates]) > 0.5
    assert "--scaling 0..1" in str(question)
    assert "--scaling=-1..1" in str(question)
    assert settled(gain_blind(0)).interface.preprocessing.scaling == "0..1"


def test_a_scaling_off_the_menu_is_not_taken_for_the_nearest():
    assert "--scaling" in str(asked(matcher("0.17/1")))


def test_dark_photos_cannot_show_the_scaling():
    sample = make_sample()
    assert "dark" in asked(gain_blind(0), with_photos(sample, sample.photos // 3)).question


def test_metadata_that_leaves_the_model_at_chance_is_questioned():
    model = matcher("0..255")
    model.metadata = Metadata.of("config.json", scaling=ZERO_TO_ONE, channels="rgb")
    model.function, function = lambda batch: function(batch).round(), model.function
    first, second, *_ = asked(model).candidates
    assert (first.options.scaling, second.options.scaling) == ("0..255", "0..1")
