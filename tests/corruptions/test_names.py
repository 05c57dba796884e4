"""Named conditions, from the spelling to a stored run."""

import csv

import pytest

from robustlab.analysis import Results
from robustlab.analysis.gate import Rule
from robustlab.corruptions import READY_MADE, Condition
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from robustlab.report.outputs import write_results
from robustlab.study import Study, open_data_for, open_run, run_study
from robustlab.study.study_file import load_study, save_study


@pytest.mark.parametrize(
    "name", ["warehouse", "Bay 2: <b>north</b> & $x$", "=1+1", "倉庫", "night"]
)
def test_a_name_is_shown_and_the_spelling_reads_back(name):
    condition = Condition.parse(f" {name} : Low light@3 + gaussian-blur=1")
    assert (str(condition), condition.chain) == (name, "low-light@3+gaussian-blur=1")
    assert Condition.parse(condition.spelling) == condition
    assert Condition.parse(name.upper(), [condition]) == condition
    assert Rule.parse(f"{name}>=90", [condition]).condition == condition


@pytest.mark.parametrize("name", READY_MADE)
def test_ready_made_ones_go_by_their_names_and_join_chains(name):
    ready = Condition.parse(name.replace("-", " ").title())
    assert ready.name == name and len(ready.steps) > 1
    assert str(Condition.parse(f"invert+{name}")) == f"invert+{ready.chain}"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("clean: fog@1", "already has a meaning"),
        ("mean: fog@1", "already has a meaning"),
        ("fog@3: fog@1", "already has a meaning"),
        ("bench: clean", "needs a corruption"),
        ("bench:", "empty"),
        ("x" * 61 + ": fog@1", "at most 60"),
        ("night@3", "takes no level"),
        ("webcam", "Did you mean cheap-webcam"),
        ("fog:3", "fog@3"),
    ],
)
def test_mistakes_are_named(typed, message):
    with pytest.raises(RobustLabError, match=message):
        Condition.parse(typed)


def test_a_study_knows_its_names_and_gives_each_one_meaning(tmp_path):
    study = Study().changed(tests=["clean", "Dock: fog@2"], matters=["dock"])
    assert study.matters == study.tests[1:]
    save_study(study, tmp_path / "study.toml")
    assert load_study(tmp_path / "study.toml").tests == study.tests
    with pytest.raises(RobustLabError, match="already the name of fog@2"):
        study.extended(tests=["dock: fog@3"])


def test_a_run_keeps_its_meaning_when_a_ready_made_one_changes(tmp_path, monkeypatch):
    tests = ["clean", "cheap-webcam", "=dock: fog@2"]
    study = Study().changed(data="digits-8x8", models=["naive-bayes"], tests=tests)
    run = run_study(study, open_data_for(study, Progress()), tmp_path / "run", Progress())
    monkeypatch.setitem(READY_MADE, "cheap-webcam", READY_MADE["night"])
    opened = open_run(run.folder)
    assert Results(opened).conditions == study.tests
    assert opened.study.extended(tests=["cheap-webcam"]).tests == study.tests
    write_results(opened)
    with (run.folder / "results.csv").open() as file:
        assert [row["condition"] for row in csv.DictReader(file)] == [*tests[:2], "'=dock"]
