import tomllib

import pytest
import tomli_w
from pydantic import ValidationError

from robustlab.corruptions import Augmentation, Condition, covers


@pytest.mark.parametrize(
    "fields",
    [
        {"condition": "rotate=any", "probability": 0.75},
        {"one_of": ["fog@1..5", "invert"], "probability": 1.0},
    ],
)
def test_reads_and_writes_toml(fields):
    assert tomllib.loads(tomli_w.dumps(Augmentation(**fields).model_dump())) == fields


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "one_of"),
        ({"one_of": []}, "at least 1"),
        ({"condition": "invert", "one_of": ["invert"]}, "not both"),
        ({"condition": "invert", "probability": 75}, "less than or equal to 1"),
    ],
)
def test_mistakes_are_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        Augmentation(**fields)


@pytest.mark.parametrize(
    ("trained", "tested", "seen"),
    [
        ({}, "clean", True),
        ({}, "rotate=0", True),
        ({}, "rotate=360", True),
        ({}, "rotate=1", False),
        ({"gaussian-noise=0..100": 0.75}, "gaussian-noise=100", True),
        ({"gaussian-noise=0..100": 0.75}, "gaussian-noise@1..5", True),
        ({"gaussian-noise=0..100": 0.75}, "gaussian-noise=101", False),
        ({"gaussian-noise=0..100": 0.75}, "shot-noise=50", False),
        ({"gaussian-noise=0..100": 0}, "gaussian-noise=50", False),
        ({"gaussian-noise=0..100": 1}, "clean", True),
        ({"gaussian-noise=50": 1}, "clean", False),
        ({"gaussian-noise=50": 1}, "gaussian-noise=0", False),
        ({"gaussian-noise=50": 1}, "rotate=0+gaussian-noise=50", True),
        ({"gaussian-noise=50": 0.9}, "clean", True),
        ({"rotate=any": 1}, "rotate=-360..360", True),
        ({"rotate=any": 1}, "rotate=90+gaussian-noise=9", False),
        ({"rotate=any": 1, "gaussian-noise=9": 1}, "rotate=90+gaussian-noise=9", True),
        ({"rotate=-30..30": 1}, "rotate=345", True),
        ({"rotate=-30..30": 1}, "rotate=any", False),
        ({"rotate=-180..180": 1}, "rotate=any", True),
        ({"fog=0..1": 0.5, "fog=1..2": 0.5}, "fog=0.5..1.5", True),
        ({"fog=0..1": 0.5, "fog=1.2..2": 0.5}, "fog=0.5..1.5", False),
        ({"jpeg@1..5": 1}, "jpeg=50", True),
        ({"flip-horizontal=0.5": 1}, "flip-horizontal", True),
        ({"flip-horizontal=0.5": 1}, "clean", True),
        ({"flip-horizontal": 1}, "clean", False),
        ({}, "flip-horizontal=0.5", False),
        ({"flip-horizontal": 0.5, "flip-vertical": 0.5}, "rotate=180", True),
        ({"flip-horizontal+flip-vertical": 0.5, "rotate=-30..30": 1}, "rotate=-150", True),
        ({"flip-horizontal+flip-vertical": 0.5, "rotate=-30..30": 1}, "rotate=120", False),
        ({"flip-horizontal": 0.5, "flip-vertical=0": 0.5}, "rotate=180", False),
    ],
)
def test_covers(trained, tested, seen):
    recipe = [Augmentation(condition=text, probability=p) for text, p in trained.items()]
    assert covers(recipe, Condition.parse(tested), (28, 28, 1)) is seen


def test_flips_that_never_meet_make_no_rotation():
    either = Augmentation(one_of=["flip-horizontal", "flip-vertical"])
    assert not covers([either], Condition.parse("rotate=180"), (28, 28, 1))
