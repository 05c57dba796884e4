import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition, Step
from robustlab.errors import RobustLabError
from robustlab.settings import Settings


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        (" Clean ", "clean"),
        ("clean+fog@2", "fog@2"),
        ("Gaussian_Noise = 25.0", "gaussian-noise=25"),
        ("gaussian noise=1e2", "gaussian-noise=100"),
        ("gaussian\u2013noise=0\u2013100", "gaussian-noise=0..100"),
        ("gaussian-noise=100 to 0", "gaussian-noise=0..100"),
        ("gaussian-noise=0…100", "gaussian-noise=0..100"),
        ("rotate=\u221230°..+30° + fog @ 3", "rotate=-30..30+fog@3"),
        ("rotate=-30--10", "rotate=-30..-10"),
        ("rotate=-0", "rotate=0"),
        (f"fog={0.1 + 0.2}", "fog=0.3"),
        ("rotate=5..5", "rotate=5"),
        ("ROTATE=ANY\u00a0+\u00a0contrast=.5", "rotate=any+contrast=0.5"),
        ("rotate=0..360", "rotate=any"),
        ("fog@1-5", "fog@1..5"),
        ("flip horizontal@3", "flip-horizontal"),
        ("flip-horizontal=1", "flip-horizontal"),
        ("invert=0.5", "invert=0.5"),
    ],
)
def test_spellings(typed, canonical):
    assert str(Condition.parse(typed)) == canonical
    assert {Condition.parse(typed)} == {Condition.parse(canonical)}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "empty"),
        ("gausian-noise=5", "Did you mean gaussian-noise?"),
        ("rotation=90", "Did you mean rotate?"),
        ("flip", "flip-horizontal or flip-vertical"),
        ("claen", "Did you mean clean?"),
        ("clean=1", "takes no level"),
        ("qqq=1", "The corruptions are"),
        ("fog", "needs a strength"),
        ("fog 3", "fog@3"),
        ("fog=", "number is missing"),
        ("fog@3+", "each side"),
        ("fog@6", "from 1 to 5, not 6"),
        ("fog@2.5", "from 1 to 5, not 2.5"),
        ("fog=any", "not a number"),
        ("fog=0,5", "not a number"),
        ("rotate=9 0", "not a number"),
        ("rotate=0...5", "not a number"),
        ("rotate=nan", "not a number"),
        ("rotate=1e999", "from -360 to 360"),
        ("gaussian-noise=-1", "from 0 to 1000"),
        ("fog@1+" * 5000, "at most 10,000 characters"),
        ("fog@1+" * 500 + "night", "at most 100 steps"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_named(typed, message):
    with pytest.raises(RobustLabError) as error:
        Condition.parse(typed)
    assert message in str(error.value)


def test_steps_made_in_code_are_checked_and_equal_parsed_ones():
    assert Condition((Step("rotate", level=90),)) == Condition.parse("rotate=90")
    with pytest.raises(RobustLabError, match="not nan"):
        Step("rotate", level=float("nan"))
    with pytest.raises(RobustLabError, match="not several"):
        Step("rotate", level=90, severity=1)


def test_span_is_in_real_units():
    steps = Condition.parse("rotate=any+jpeg@1..5+fog=2").steps
    assert [step.span((32, 32, 3)) for step in steps] == [(0, 360), (40, 80), (2, 2)]


def test_as_a_setting():
    class Plan(Settings):
        tests: tuple[Condition, ...]

    plan = Plan(tests=["Rotate = 90", CLEAN])
    assert plan.model_dump() == {"tests": ("rotate=90", "clean")}
    assert Plan.model_validate_json(plan.model_dump_json()) == plan
    with pytest.raises(ValidationError, match="Did you mean fog"):
        Plan(tests=["fgo@1"])
    with pytest.raises(ValidationError, match="is text"):
        Plan(tests=[3])


NUMBERS = st.one_of(st.floats(), st.floats(0, 1), st.integers(-2, 7)).map(str)
NAMES = st.sampled_from([*CORRUPTIONS, "clean"])
SIGNS = st.sampled_from([*"=@+-. e°", "..", "any", ""])
NEAR_STEPS = st.tuples(NAMES, st.sampled_from("=@"), NUMBERS, SIGNS, NUMBERS | st.just(""))


@settings(max_examples=1000)
@given(
    st.text()
    | st.lists(NAMES | SIGNS | NUMBERS).map("".join)
    | st.lists(NEAR_STEPS.map("".join), max_size=2).map("+".join)
)
@example("fog@1e999")
@example("+".join(["fog=5e-324"] * 50))
def test_any_text_gives_a_condition_that_reads_back_or_our_error(text):
    try:
        condition = Condition.parse(text)
    except RobustLabError:
        return
    assert Condition.parse(str(condition)) == condition
