"""Adding to a run after RobustLab or a library has changed."""

from dataclasses import replace

import numpy as np
import pytest

from robustlab.analysis import Results
from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition
from robustlab.models.classical import ClassicalRecipe
from robustlab.progress import Notice, Progress
from robustlab.study import extend_run, find_recipe, open_run, run_study
from tests.shapes import accuracy, make_shapes, small_study

NOISE = "gaussian-noise=20"
STUDY = small_study(models=["nearest-neighbours"], tests=["clean", NOISE, "rotate=90"])
TWIN = ClassicalRecipe(name="twin", classifier="nearest-neighbours")
DATA = make_shapes()


@pytest.fixture
def old(tmp_path):
    return run_study(STUDY, DATA, tmp_path / "old", Progress())


def make_noise_black(monkeypatch, revision):
    changed = replace(
        CORRUPTIONS["gaussian-noise"], apply=lambda batch: batch.images * 0, revision=revision
    )
    monkeypatch.setitem(CORRUPTIONS, "gaussian-noise", changed)


@pytest.mark.parametrize("revision", [2, 1], ids=["revised", "changed by a library"])
def test_old_models_are_scored_again_on_the_new_images(old, monkeypatch, revision):
    make_noise_black(monkeypatch, revision)
    events = []
    run = extend_run(old, DATA, Progress(events.append), models=[TWIN])
    assert accuracy(run, "nearest-neighbours", NOISE) == accuracy(run, "twin", NOISE) < 0.5
    earlier = open_run(run.folder / "earlier" / "1")
    assert accuracy(earlier, "nearest-neighbours", NOISE) == 1
    assert any(isinstance(event, Notice) and "scored again" in event.text for event in events)


def test_without_a_change_nothing_is_set_aside(old):
    run = extend_run(old, DATA, Progress(), models=[TWIN], tests=["fog@1"])
    assert run.is_complete and not (run.folder / "earlier").exists()


def test_two_training_methods_are_never_mixed(old, monkeypatch):
    monkeypatch.setattr(ClassicalRecipe, "revision", 2)
    run = extend_run(old, DATA, Progress(), models=[find_recipe("naive-bayes")], tests=["fog@1"])
    assert run.model("nearest-neighbours").record.revision == 1
    run = extend_run(run, DATA, Progress(), models=[TWIN])
    assert {model.record.revision for model in run.models} == {2} and run.is_complete
    assert open_run(run.folder / "earlier" / "1").model("nearest-neighbours").record.revision == 1


def test_a_new_method_for_small_sets_leaves_runs_on_others_alone(tmp_path, monkeypatch):
    data, more = make_shapes(20, (16, 16, 1)), [find_recipe("mixed"), find_recipe("rotated")]
    study = small_study(models=["clean"], tests=["clean"])
    with monkeypatch.context() as patch:
        patch.setattr("robustlab.models.networks.recipe._FEW_IMAGES", 10)
        run = extend_run(
            run_study(study, data, tmp_path, Progress()), data, Progress(), models=more[:1]
        )
    assert not (run.folder / "earlier").exists()
    wide = run.model("clean").record.parameters
    run = extend_run(run, data, Progress(), models=more[1:])
    [(revision, narrow)] = {(m.record.revision, m.record.parameters) for m in run.models}
    assert revision == 2 and narrow < wide / 2


def test_runs_are_not_paired_under_a_corruption_that_changed(old, monkeypatch, tmp_path):
    make_noise_black(monkeypatch, revision=2)
    results = Results([old, run_study(STUDY, DATA, tmp_path / "new", Progress())])
    assert len(results.models_under(CLEAN)) == 2
    assert results.models_under(Condition.parse(NOISE)) == ("nearest-neighbours",)
    assert "corrupt images differently" in results.notes[0]


def test_a_run_keeps_what_top_k_accuracy_and_its_doubts_need(tmp_path):
    images = DATA.images.copy()
    images[4] = images[1]
    study = STUDY.changed(models=["naive-bayes"])
    run = run_study(study, replace(DATA, images=images), tmp_path, Progress())
    rotated = run.models[0].predictions[Condition.parse("rotate=90")]
    np.testing.assert_array_equal(rotated.rank == 0, rotated.predicted == run.test.labels)
    assert rotated.rank.max() > 0
    assert run.test.leaked.sum() >= 1 and not run.test.leaked.all()
    assert run.dataset.sources[0].class_counts["test"] == (12, 12, 12)
