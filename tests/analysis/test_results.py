import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from robustlab.analysis import Results, confusion, find_images, main_conditions, verdict
from robustlab.analysis.comparison import differences
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.models.files.options import ModelFile
from robustlab.models.files.recipe import FileRecipe
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.papers.strings import AngleRecipe
from robustlab.report.charts.score_tables import accuracy_table, condition_table
from robustlab.study.runs.run import UNSCORED
from tests.analysis.made_runs import made_run, wrong_on


def compared(errors, repeats=1, n=2000):
    """`errors[model][seed]` are the images that it gets wrong."""
    run = made_run(
        n=n,
        models=[NetworkRecipe(name=name) for name in errors],
        tests=["clean"],
        repeats=repeats,
        predicted=lambda model, seed, _, labels: wrong_on(labels, errors[model][seed]),
    )
    return Results(run)


def difference(results, first="a", second="b"):
    return differences(results)[first, second, CLEAN]


def test_each_source_is_scored_alone():
    run = made_run(
        n=100, sources=("mnist", "usps"), predicted=lambda *given: wrong_on(given[-1], slice(10))
    )
    results = Results(run)
    scores = [results.within(subset).score("clean", CLEAN) for subset in results.subsets]
    assert results.subsets == ("all", "mnist", "usps")
    assert [(score.value, score.n) for score in scores] == [(0.9, 100), (0.8, 50), (1, 50)]


def test_a_source_called_all_stays_apart_from_the_whole():
    assert Results(made_run(sources=("all", "b")), "all (source)").n == 200


def test_an_unknown_subset_is_refused():
    with pytest.raises(RobustLabError, match="all, mnist, usps"):
        Results(made_run(sources=("mnist", "usps")), "svhn")


def test_repeats_give_a_mean_a_spread_and_an_interval_over_all_seeds():
    score = compared({"a": [slice(10), slice(20), slice(30)]}, repeats=3, n=100).score("a", CLEAN)
    assert (score.value, score.spread, score.n) == pytest.approx((0.8, 0.1, 100))
    assert score.low < 0.7 and score.high > 0.9


def test_a_model_keeps_its_position_while_earlier_ones_are_unfinished():
    results = Results(
        made_run(predicted=lambda model, _, __, labels: labels if model == "rotated" else None)
    )
    assert results.models == ("rotated",)
    assert results.model("rotated").position == 2
    assert "not finished" in results.notes[0]


def test_runs_on_the_same_images_are_joined_under_distinct_names():
    results = Results(
        [made_run(models=["clean"]), made_run(models=["clean", "mixed"], seed=1, tests=["fog@1"])]
    )
    assert results.models == ("clean", "clean (run 2)", "mixed")
    assert results.conditions[-1] == Condition.parse("fog@1")
    assert results.score("mixed", CLEAN) is None
    assert "different seeds" in results.notes[0]


def test_runs_on_other_images_are_refused():
    run = made_run()
    other = replace(run, test=replace(run.test, keys=run.test.keys + 1))
    with pytest.raises(RobustLabError, match="different images"):
        Results([run, other])


def test_seen_marks_follow_the_recipe():
    models = [
        "mixed",
        AngleRecipe(name="reader", reads_angle=True),
        FileRecipe(name="mine", file=ModelFile(path="m.onnx")),
    ]
    results = Results(made_run(models=models))
    conditions = [Condition.parse(text) for text in ("clean", "gaussian-noise=50", "rotate=90")]
    assert [[results.seen(model, each) for each in conditions] for model in results.models] == [
        [True, True, False],
        [True, False, True],
        [False, False, False],
    ]


@pytest.mark.parametrize("repeats", [1, 3])
def test_two_copies_of_one_model_are_never_different(repeats):
    run = made_run(models=["clean"], repeats=repeats)
    results = Results([run, run])
    tests = differences(results).values()
    assert {(each.gain, each.p, each.is_significant) for each in tests} == {(0, 1, False)}


def test_pairing_finds_a_gap_that_overlapping_intervals_hide():
    results = compared({"a": [slice(200)], "b": [slice(215)]})
    assert results.score("a", CLEAN).low < results.score("b", CLEAN).high
    assert 0.5**15 <= difference(results).p < 2 * 0.5**15
    assert difference(results, "b", "a").gain == pytest.approx(-15 / 2000)


def test_every_pair_counts_toward_the_correction():
    pair = {"a": [slice(0)], "b": [slice(5)]}
    assert difference(compared(pair)).is_significant
    assert not difference(compared(pair | {"c": [slice(2)]})).is_significant


def test_a_comparison_is_judged_alike_in_every_table():
    run = made_run(n=150, models=["clean", "mixed"], tests=["default", "profile"])
    results = Results(run)
    for condition in main_conditions(results):
        tables = (accuracy_table(results), accuracy_table(results, [condition]))
        wide, narrow = (
            [
                cell.tooltip
                for row in table.rows
                if row[0].text == str(condition)
                for cell in row[1:]
            ]
            for table in tables
        )
        assert (
            wide == narrow == [row[1].tooltip for row in condition_table(results, condition).rows]
        )
        assert any("p " in tooltip for tooltip in wide)


def test_the_verdict_and_the_tables_name_the_same_regressions():
    def predicted(model, _, condition, labels):
        return wrong_on(labels, slice((model == "mixed") * (3 + sum(condition.encode()) % 12)))

    results = Results(made_run(n=200, tests=["default"], predicted=predicted))
    in_verdict = {each.condition for each in verdict(results).regressions} - {"mean"}
    tests = differences(results)
    in_tables = {c for c in results.conditions if tests["mixed", "clean", c].is_significant}
    assert in_verdict == in_tables and 0 < len(in_tables) < len(results.conditions)


def test_each_test_has_its_own_n_and_pairs_use_the_images_that_both_saw():
    def predicted(model, _, __, labels):
        given = wrong_on(labels, slice(20) if model == "clean" else slice(60, 100))
        return given if model == "mixed" else np.where(np.arange(100) < 50, given, UNSCORED)

    run = made_run(n=100, models=["clean", "mixed"], tests=["clean"], predicted=predicted)
    results = Results(run)
    assert [(s.value, s.n) for s in (results.score(m, CLEAN) for m in results.models)] == [
        (0.6, 50),
        (0.6, 100),
    ]
    assert difference(results, "mixed", "clean").gain == pytest.approx(0.4)
    assert confusion(results, "clean", CLEAN).sum() == 50
    assert len(find_images(results, "clean", CLEAN, mistakes_only=True)) == 20


def test_a_field_set_is_scored_apart_from_the_test_set():
    def predicted(_, __, condition, labels):
        given = wrong_on(labels, slice(50, 90))
        return given if condition == "clean" else np.where(np.arange(100) < 50, given, UNSCORED)

    results = Results(
        made_run(n=100, sources=("home", "site"), field=["site"], predicted=predicted)
    )
    site = results.within("site")
    assert (results.n, results.score("clean", CLEAN).value) == (50, 1)
    assert (site.conditions, site.score("clean", CLEAN).value) == ((CLEAN,), 0.2)


@pytest.mark.parametrize(
    ("study", "baseline"),
    [
        ({"models": ["mixed", "clean"]}, "clean"),
        ({"models": ["mixed", "rotated"]}, "mixed"),
        ({"models": ["clean", "mine.keras"]}, "mine"),
        ({"models": ["clean", "mixed"], "baseline": "Mixed"}, "mixed"),
    ],
)
def test_the_baseline_is_the_studys(study, baseline):
    assert Results(made_run(**study)).baseline == baseline


def test_a_gap_that_seeds_could_explain_is_not_called_real():
    lucky = {"a": [slice(100), slice(900), slice(200)], "b": [slice(700), slice(300), slice(800)]}
    steady = {"a": [slice(390), slice(400), slice(410)], "b": [slice(590), slice(600), slice(610)]}
    uncertain, real = (difference(compared(errors, repeats=3)) for errors in (lucky, steady))
    assert uncertain.gain == pytest.approx(real.gain)
    assert (uncertain.is_significant, uncertain.doubt) == (False, "not significant over seeds")
    assert real.is_significant


def test_repeating_a_recipe_without_randomness_adds_no_evidence():
    errors = {"a": [np.arange(10)] * 4, "b": [np.arange(6, 22)] * 4}
    assert difference(compared(errors, repeats=4)).p == difference(compared(errors)).p


def test_the_first_page_needs_no_heavy_library():
    script = (
        "import sys; from robustlab.analysis import Results; from robustlab import report;"
        "from robustlab.study import example_folder, open_run;"
        "[each.charts for each in report.report_sections(Results(open_run(example_folder())))];"
        "print({'scipy', 'sklearn', 'matplotlib', 'keras', 'typst'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
