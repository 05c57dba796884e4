import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robustlab.corruptions import CORRUPTIONS, Condition, covers
from robustlab.errors import RobustLabError
from robustlab.study import (
    Study,
    find_recipe,
    load_study,
    presets,
    recipe_against,
    save_study,
    study_toml,
    without_folders,
)
from robustlab.study.study_file import choose_recipes, parse_study


@pytest.mark.parametrize("name", presets())
def test_every_preset_survives_being_saved(name, tmp_path):
    study = load_study(name)
    save_study(study, tmp_path / "copy.toml")
    assert load_study(tmp_path / "copy.toml") == study


def test_the_default_study_tests_noise_and_rotation():
    study = load_study("four-models")
    assert [recipe.name for recipe in study.models] == ["clean", "mixed", "rotated", "pca-denoised"]
    assert {
        "clean",
        "gaussian-noise=25",
        "gaussian-noise=50",
        "gaussian-noise=100",
        "rotate=90",
        "rotate=any",
        "rotate=any+gaussian-noise=100",
    } <= set(map(str, study.tests))


def test_paths_start_from_the_study_file(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('models = ["clean", "net.onnx"]\n[data]\npaths = ["photos", "mnist"]')
    file.write_text(file.read_text() + '\n[training]\nbackbone = "weights"')
    study = load_study(file)
    assert study.name == "mine"
    assert study.data.paths == (str(tmp_path / "photos"), "mnist")
    assert study.recipe("net").file.path == str(tmp_path / "net.onnx")
    assert study.training.backbone == str(tmp_path / "weights")
    assert str(tmp_path) not in study_toml(without_folders(study))


def test_a_file_from_notepad_reads_like_a_clean_one():
    assert parse_study(b"\xef\xbb\xbfseed = 3\r\nrepeats = 2\r\n") == Study(seed=3, repeats=2)


def test_one_item_needs_no_brackets():
    typed = parse_study(b'models = "mixed"\ntests = "fog@3"\n[data]\npaths = "mnist"')
    assert typed == parse_study(b'models = ["mixed"]\ntests = ["fog@3"]\n[data]\npaths = ["mnist"]')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"sead = 1", "'sead' is not a known setting"),
        (b"seed = -1", "seed: should be greater than or equal to 0"),
        (b'tests = ["clean", "gausian-noise=5"]', r"tests\[2\].*Did you mean gaussian-noise"),
        (b'models = ["mixd"]', "Did you mean 'mixed'"),
        (b'models = ["clean", "Clean"]', "2 models are called 'clean'"),
        (b"models = []", "models: this list is too short"),
        (b'[training]\neffort = "huge"', "training.effort: should be 'quick'"),
        (b"[[models]]\nclip = false", r"models\[1\].name: this setting is required"),
        (b"seed = ", "not valid TOML"),
        (b'[data]\npaths = ["C:\\Users"]', "single quotes"),
        ("seed = 1".encode("utf-16"), "UTF-8"),
        pytest.param(b"#" * 1_000_001, "too large", id="large"),
        pytest.param(b"a = " + b"[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_bad_file_names_its_cause(content, cause):
    with pytest.raises(RobustLabError, match=cause):
        parse_study(content)


def test_a_misspelt_preset_is_named():
    with pytest.raises(RobustLabError, match="Did you mean 'pca-rescue'"):
        load_study("pca-rescu")


KEYS = st.sampled_from(
    [*Study.model_fields, "data.paths", "data.size", "training.epochs", "search.condition"]
)
VALUES = st.recursive(
    st.sampled_from(["1", "-1", "nan", "true", '""', '"clean"', '"~x/\\u0000.onnx"', "1979-05-27"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(st.sampled_from(["name", "augment", "condition", "file", "path"]), inner).map(
            lambda pair: f"{{ {pair[0]} = {pair[1]} }}"
        )
    ),
)
NEARLY_STUDIES = st.dictionaries(KEYS, VALUES, max_size=3).map(
    lambda table: "\n".join(f"{key} = {value}" for key, value in table.items()).encode()
)


@given(st.binary(max_size=200) | NEARLY_STUDIES)
def test_any_bytes_give_a_study_or_our_error(tmp_path_factory, content):
    file = tmp_path_factory.getbasetemp() / "any.toml"
    file.write_bytes(content)
    with contextlib.suppress(RobustLabError):
        study = load_study(file)
        assert parse_study(study_toml(study).encode()) == study


@pytest.mark.parametrize(
    "spelling",
    ["rotate=270", "rotate=180", "rotate=any+gaussian-noise=100", "jpeg=20", "shot-noise=5"]
    + [f"{name}@4" if each.graded else name for name, each in CORRUPTIONS.items()],
)
def test_training_against_a_condition_covers_it(spelling):
    condition = Condition.parse(spelling)
    assert covers(recipe_against(condition).augment, condition, (28, 28, 1))


def test_a_table_starts_from_the_built_in_recipe_of_its_name():
    tables = (
        b'[[models]]\nname = "Mixed"\nnetwork = "deep"\n[[models]]\nname = "rotated"\naugment = []'
    )
    study = parse_study(tables)
    assert [recipe.augment for recipe in study.models] == [find_recipe("mixed").augment, ()]
    assert parse_study(study_toml(study).encode()) == study
    assert choose_recipes(study, ["mixed", "MIXED"]) == [study.models[0]]


def test_a_link_keeps_its_own_name(tmp_path):
    (tmp_path / "usps.h5").symlink_to("blob")
    (tmp_path / "s.toml").write_text('data.paths = "x/../usps.h5"')
    assert load_study(tmp_path / "s.toml").data.paths == (str(tmp_path / "usps.h5"),)


def test_data_as_people_type_it():
    typed = parse_study(b'[data]\nsize = 32\ncolour = "gray"\nfit = "center"')
    assert typed == parse_study(b'[data]\nsize = [32, 32]\ncolour = "grey"')
    assert parse_study(b'data = "photos"').data.paths == ("photos",)
