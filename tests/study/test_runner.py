import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from robustlab.corruptions import Condition
from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.classical import ClassicalRecipe, MlpRecipe
from robustlab.models.training.history import Diverged, TrainingPoint
from robustlab.progress import Progress
from robustlab.study import (
    ModelFinished,
    example_folder,
    extend_run,
    find_recipe,
    list_runs,
    open_model,
    open_run,
    rename_run,
    run_study,
)
from robustlab.study.runs.run_folder import locked
from tests.shapes import accuracy, make_shapes, small_study

DATASET = make_shapes()
STUDY = small_study()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run_study(STUDY, DATASET, tmp_path_factory.mktemp("run"), Progress())


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "moved")


def predicted(run):
    return {
        (model.name, model.seed, str(condition)): (
            each.predicted.tolist(),
            each.confidence.tolist(),
        )
        for model in run.models
        for condition, each in model.predictions.items()
    }


def refuse_training(event):
    assert not isinstance(event, TrainingPoint)


def test_a_run_shows_what_breaks_the_model(finished):
    assert finished.is_complete
    assert accuracy(finished, "clean") == 1
    assert accuracy(finished, "clean", "rotate=90") < 0.5
    assert accuracy(finished, "mixed", "gaussian-noise=100") > 0.8


def test_stored_answers_belong_to_the_images_that_the_run_shows(finished):
    condition = Condition.parse("gaussian-noise=100")
    shown = finished.as_tested(finished.test_photos(DATASET), condition, slice(None))
    probabilities = open_model(finished, "clean", None, Progress()).probabilities(shown, Progress())
    stored = finished.model("clean").predictions[condition]
    np.testing.assert_array_equal(probabilities.argmax(axis=1), stored.predicted)
    np.testing.assert_allclose(probabilities.max(axis=1), stored.confidence, atol=1e-3)


def test_the_order_of_the_images_changes_nothing(finished, tmp_path):
    order = np.random.default_rng(0).permutation(len(DATASET))
    shuffled = replace(
        DATASET, **{name: getattr(DATASET, name)[order] for name in ("images", "labels", "splits")}
    )
    assert predicted(run_study(STUDY, shuffled, tmp_path, Progress())) == predicted(finished)


def test_a_cancelled_run_keeps_its_finished_models_and_resumes_alike(finished, tmp_path):
    progress = Progress(lambda event: isinstance(event, ModelFinished) and progress.cancel())
    with pytest.raises(Cancelled):
        run_study(STUDY, DATASET, tmp_path, progress)
    partial = open_run(tmp_path)
    assert [model.name for model in partial.models] == ["clean"]
    assert not partial.is_complete
    assert predicted(run_study(STUDY, DATASET, tmp_path, Progress())) == predicted(finished)


def test_a_run_opens_without_tensorflow(finished):
    code = (
        "import pathlib, sys; from robustlab.study import open_run;"
        "print(len(open_run(pathlib.Path(sys.argv[1])).models), 'tensorflow' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code, finished.folder], text=True)
    assert output.split() == ["2", "False"]


def test_new_conditions_are_scored_without_training(finished, copy):
    run = extend_run(open_run(copy), DATASET, Progress(refuse_training), tests=["rotate=180"])
    assert predicted(finished).items() < predicted(run).items()
    assert accuracy(run, "clean", "rotate=180") > 0.8


def test_averaging_reuses_the_weights_that_it_averages(copy):
    run = extend_run(open_run(copy), DATASET, Progress(), models=[find_recipe("rotated")])
    run = extend_run(run, DATASET, Progress(refuse_training), models=[find_recipe("averaged")])
    upright, _, turned = open_run(copy).model("averaged").predictions.values()
    np.testing.assert_allclose(upright.confidence, turned.confidence, atol=1e-3)


def test_a_model_that_fails_costs_no_other_and_is_forgotten(copy, tmp_path, monkeypatch):
    def diverge(*_):
        raise Diverged("Its loss stopped being a number.")

    monkeypatch.setattr(MlpRecipe, "fit", diverge)
    models = [find_recipe("mlp"), find_recipe("naive-bayes")]
    with pytest.raises(RobustLabError, match="Could not finish 'mlp'"):
        extend_run(open_run(copy), DATASET, Progress(), models=models)
    assert [model.name for model in open_run(copy).models] == ["clean", "mixed", "naive-bayes"]
    assert open_run(copy).is_complete


def test_repeats_train_with_different_seeds(tmp_path):
    run = run_study(small_study(models=["mlp"], seed=5, repeats=2), DATASET, tmp_path, Progress())
    first, second = run.models
    assert (first.seed, second.seed) == (5, 6)
    assert predicted(run)["mlp", 5, "clean"] != predicted(run)["mlp", 6, "clean"]


@pytest.mark.parametrize(
    ("study", "dataset", "cause"),
    [
        (small_study(seed=1), DATASET, "differs in seed"),
        (small_study(models=["clean"]), DATASET, "differs in models"),
        (STUDY, make_shapes(seed=1), "different data"),
    ],
)
def test_another_study_never_overwrites_a_run(finished, copy, study, dataset, cause):
    with pytest.raises(RobustLabError, match=cause):
        run_study(study, dataset, copy, Progress())
    assert open_run(copy).manifest == finished.manifest


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(RobustLabError, match="holds other files"):
        run_study(STUDY, DATASET, tmp_path, Progress())
    assert [file.name for file in tmp_path.iterdir()] == ["results.csv"]


def test_changed_data_never_stands_in_for_the_test_images(finished):
    with pytest.raises(RobustLabError, match="has changed"):
        finished.locate_test(make_shapes(seed=1))


def test_two_writers_cannot_share_a_run(copy):
    with locked(copy), pytest.raises(RobustLabError, match="already working"):
        run_study(STUDY, DATASET, copy, Progress())


@pytest.mark.parametrize("name", ["predictions.npz", "record.json"])
def test_a_damaged_model_is_left_out_and_made_again(finished, copy, name):
    file = copy / "models" / "mixed-seed0" / name
    file.write_bytes(file.read_bytes()[:100])
    damaged = open_run(copy)
    assert [model.name for model in damaged.models] == ["clean"]
    assert f"{name} is damaged" in damaged.problems[0]
    assert predicted(run_study(STUDY, DATASET, copy, Progress())) == predicted(finished)


@pytest.mark.parametrize("name", ["manifest.json", "test.npz", "models/clean-seed0/weights.npz"])
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes(b"PK\x03\x04 nonsense")
    with pytest.raises(RobustLabError, match=f"{name.rpartition('/')[2]} is damaged"):
        open_model(open_run(copy), "clean", None, Progress())


def test_a_run_from_a_newer_version_says_so(copy):
    (copy / "manifest.json").write_text(json.dumps({"format": 3, "all": "different"}))
    with pytest.raises(RobustLabError, match="newer RobustLab"):
        open_run(copy)


def test_a_full_disk_loses_nothing(finished, copy, monkeypatch):
    def fill(path, **_):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez_compressed", fill)
    with pytest.raises(RobustLabError, match="No space left"):
        extend_run(open_run(copy), DATASET, Progress(), tests=["fog@1"])
    assert predicted(open_run(copy)) == predicted(finished)
    assert not list(copy.rglob(".partial*"))


def test_a_run_cannot_write_outside_its_folder(copy, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (copy / "models" / "mlp-seed0").symlink_to(outside)
    climber = ClassicalRecipe(name="../../outside/x", classifier="naive-bayes")
    with pytest.raises(RobustLabError, match="leads out"):
        extend_run(open_run(copy), DATASET, Progress(), models=[find_recipe("mlp")])
    extend_run(open_run(copy), DATASET, Progress(), models=[climber])
    assert open_run(copy).model(climber.name).folder.parent == copy / "models"
    assert not list(outside.iterdir())


def test_changing_the_example_changes_a_copy(home):
    example = open_run(example_folder())
    assert example.is_example and example.is_complete
    mine = rename_run(example, "Mine")
    assert mine.folder.is_relative_to(home)
    assert predicted(mine) == predicted(example)
    assert list_runs()[0].manifest.title == "Mine"
    assert open_run(example_folder()).title == example.title


def test_an_attack_that_fails_does_not_cost_the_model(tmp_path, monkeypatch):
    def fail(*_):
        raise RobustLabError("There is not enough memory.")

    monkeypatch.setattr("robustlab.study.completing.score_attacks", fail)
    study = small_study(models=["naive-bayes"], tests=["clean", "attack=2"])
    with pytest.raises(RobustLabError, match="memory"):
        run_study(study, make_shapes(), tmp_path / "run", Progress())
    assert [model.name for model in open_run(tmp_path / "run").models] == ["naive-bayes"]
