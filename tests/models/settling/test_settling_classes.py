"""Which output of a model from elsewhere stands for which class."""

from dataclasses import replace

import numpy as np
import pytest

from tests.models.settling.tiny_models import (
    CLASSES,
    KNOWN,
    accuracy,
    asked,
    make_sample,
    matcher,
    settled,
)


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (("Ash_Tree", "birch", "n-01"), ("N1", "ash tree", "oak", "BIRCH")),
        (
            ("tabby cat", "tench", "n01443537"),
            ("n01443537 goldfish", "tabby, tabby cat", "x", "tench"),
        ),
    ],
)
def test_classes_are_matched_by_name(classes, names):
    model, sample = matcher(classes=names), make_sample(classes, [1, 3, 0])
    result = settled(model, sample)
    assert result.interface.outputs.order == (1, 3, 0, 2)
    assert result.interface.outputs.extra_classes == (names[2],)


def test_names_come_from_a_file_or_from_the_dataset(tmp_path):
    model, names = matcher(patterns=[3, 2, 1, 0]), CLASSES[::-1]
    (tmp_path / "names.txt").write_text("\n".join(names))
    by_file = settled(model, classes=str(tmp_path / "names.txt"))
    by_dataset = settled(model, replace(make_sample(), class_order=names))
    assert by_file.interface.outputs.order == by_dataset.interface.outputs.order == (3, 2, 1, 0)


def test_placeholders_name_nothing():
    result = settled(matcher(classes=tuple(f"LABEL_{at}" for at in range(4))))
    assert "alphabetical" in result.notes[-1]


def test_numbered_classes_may_be_sorted_either_way_or_be_a_subset():
    classes = tuple(map(str, range(12)))
    alphabetical = matcher(patterns=map(int, sorted(classes)))
    for model in (matcher(patterns=range(12)), alphabetical):
        assert accuracy(model, settled(model, make_sample(classes)), make_sample(classes)) == 1
    subset = settled(matcher(patterns=range(10)), make_sample(("3", "07"), [3, 7]))
    assert subset.interface.outputs.order[:3] == (3, 7, 0)


@pytest.mark.parametrize("patterns", [[0, 2, 1, 3], [1, 2, 3, 0]])
@pytest.mark.parametrize("stated", [None, CLASSES])
def test_a_clearly_better_order_is_offered_unless_the_user_gave_one(patterns, stated):
    model = matcher("-1..1", patterns, classes=stated)
    question = asked(model)
    first = question.candidates[0]
    assert first.options.classes == tuple(CLASSES[at] for at in patterns)
    assert (first.options.scaling, first.accuracy) == ("-1..1", 1)
    assert ", ".join(first.options.classes) in str(question)
    fixed = settled(model, scaling="-1..1", channels="rgb", class_order="natural")
    assert fixed.interface.outputs.order == (0, 1, 2, 3)


@pytest.mark.parametrize("seed", range(10))
def test_chance_is_undecided_unless_there_is_one_reading_and_noise_reorders_nothing(seed):
    sample = replace(make_sample(), labels=np.random.default_rng(seed).integers(4, size=240))
    assert settled(matcher(), sample, **KNOWN).interface.outputs.order == (0, 1, 2, 3)
    if not seed:
        assert "chance" in asked(matcher(), sample).question
