"""Fixes: trained here, fine-tuned from a file, and handed over."""

import json
import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from robustlab import evaluate, fixing
from robustlab.analysis import Results, verdict
from robustlab.analysis.field import on_field
from robustlab.corruptions import CLEAN, Augmentation, Condition, covers
from robustlab.fixing.weak_spots import as_ranges, spanning
from robustlab.models.device import Device, start_keras
from robustlab.models.files.options import ModelOptions
from robustlab.models.tuning.recipe import TunedRecipe
from robustlab.progress import Notice, Progress
from robustlab.study import load_study, open_run, save_study
from robustlab.study.making import make_model
from robustlab.study.testing import file_recipe
from robustlab.study.tuning import tune
from tests.fixing.parts import CLASSES, UNLABELLED, at_night, write_parts

FIXED = "nearest-neighbours-fixed"


@pytest.fixture(scope="module")
def fixed(diagnosed, trained, tmp_path_factory):
    run = open_run(shutil.copytree(diagnosed.folder, tmp_path_factory.mktemp("fixed") / "run"))
    return fixing.fix_model(run, trained[1], fixing.FixRequest(), Progress())


def test_a_fix_from_the_diagnosis_wins_the_field_back(fixed):
    found = verdict(Results(fixed))
    (fix,) = found.fixes
    assert (fix.outcome, found.recommended) == ("helped", FIXED)
    assert fix.fields[0].before < 0.7 < 0.85 < fix.fields[0].after
    assert [str(each) for each in fix.trained.tests] == ["like site"]
    assert len({each.steps[0].name for each in fix.unseen.tests}) >= 4
    assert "helped in the field" in found.reasons[0]


def test_images_that_shaped_the_fix_never_judge_it(fixed):
    (field,), there = fixed.fields, on_field(Results(fixed), "site")
    assert field.diagnosed.sum() == 45
    assert np.array_equal(there.covered(FIXED, CLEAN), ~field.diagnosed)
    assert there.covered("nearest-neighbours", CLEAN).all()


def test_labels_added_later_do_not_bring_those_images_back(robustlab, plain, tmp_path):
    loose = write_parts(tmp_path / "loose", 8, seed=5, names=UNLABELLED, camera=at_night)
    out = robustlab("fix", plain, "--field", loose).out
    assert "carries over to the field is not measured" in " ".join(out.split())
    labelled = write_parts(tmp_path / "labelled", 2, seed=6, camera=at_night)
    write_parts(labelled, 8, seed=5, names={"hex nut": "hex nut"}, camera=at_night)
    robustlab("extend", plain, "--field", labelled)
    (fix,) = json.loads((plain / "verdict.json").read_text())["fixes"]
    assert (open_run(plain).fields[1].record.count, fix["fields"][0]["images"]) == (14, 6)


def test_the_headline_says_when_a_fix_did_not_help(robustlab, with_site):
    robustlab("fix", with_site, "--against", "impulse-noise@1")
    found = json.loads((with_site / "verdict.json").read_text())
    assert found["fixes"][0]["outcome"] == "no-clear-gain"
    assert "did not clearly help in the field" in found["headline"]


def test_the_headline_says_when_a_fix_hurt(fixed):
    (fix,) = fixed.manifest.fixes
    reverse = fix.model_copy(update={"model": fix.original, "original": fix.model})
    run = replace(fixed, manifest=fixed.manifest.model_copy(update={"fixes": (reverse,)}))
    assert "made it worse in the field" in verdict(Results(run)).headline


def test_the_same_fix_is_made_once_and_another_gets_a_number(fixed, trained, tmp_path):
    run = open_run(shutil.copytree(fixed.folder, tmp_path / "run"))
    run = fixing.fix_model(run, trained[1], fixing.FixRequest(), Progress())
    other = fixing.FixRequest(against=(Condition.parse("fog@1"),))
    run = fixing.fix_model(run, trained[1], other, Progress())
    assert [model.name for model in run.models] == ["nearest-neighbours", FIXED, f"{FIXED}-2"]


def test_with_no_field_set_the_weak_spots_are_fixed(robustlab, plain):
    robustlab("extend", plain, "--test", "low-light@5", "--test", "jpeg@1")
    assert "found on validation images" in robustlab("fix", plain).err
    (fix,) = verdict(Results(open_run(plain))).fixes
    trained_on = [str(each) for each in fix.record.augment[0].one_of]
    assert "low-light@1..5" in trained_on
    assert "jpeg@1" not in trained_on
    assert fix.outcome == "helped"


@pytest.mark.parametrize(
    "tests",
    [["fog@2", "fog@4"], ["rotate=30", "rotate=330"], ["contrast=0.2", "contrast=1.5"], ["jpeg=5"]],
)
def test_a_range_covers_its_tests_with_or_without_a_margin(tests):
    shape, conditions = (32, 32, 3), [*map(Condition.parse, tests)]
    wider = Condition((spanning([each.steps[0] for each in conditions], shape, 1.3),))
    for trained_on in (*as_ranges(conditions, shape), wider):
        assert all(covers([Augmentation(one_of=(trained_on,))], each, shape) for each in conditions)


@pytest.fixture(scope="module")
def keras_file(trained, tmp_path_factory):
    """It takes BGR on -1..1 and ends in a softmax, so a fix has its inputs and outputs to keep."""
    start_keras(Progress())
    import keras

    keras.utils.set_random_seed(0)
    layers, dataset = keras.layers, trained[1]
    model = keras.Sequential(
        [
            keras.Input((32, 32, 3)),
            layers.Conv2D(8, 5, strides=4, activation="relu"),
            layers.Flatten(),
            layers.Dense(3, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(dataset.images[..., ::-1] / 127.5 - 1, dataset.labels, epochs=15, verbose=0)
    model.save(path := tmp_path_factory.mktemp("model") / "theirs.keras")
    return path


def test_their_keras_model_is_fine_tuned_and_exported(robustlab, keras_file, bench, site, tmp_path):
    import keras

    run, tested = tmp_path / "run", write_parts(tmp_path / "tested", 15, seed=7)
    how = ("--scaling=-1..1", "--channels", "bgr", "--test", "clean", "--field", site)
    robustlab("test", keras_file, "--data", tested, "--out", run, *how)
    assert "only test images" in robustlab("fix", run, status=2).err
    assert "must not train on them" in robustlab("fix", run, "--data", tested, status=2).err
    two = write_parts(tmp_path / "two", 2, seed=8, names={"plate": "plate", "washer": "washer"})
    assert "no images of “hex nut”" in robustlab("fix", run, "--data", two, status=2).err
    before = (run / "models/theirs-seed0/model.keras").read_bytes()
    robustlab("fix", run, "--data", bench)
    (fix,) = verdict(Results(open_run(run))).fixes
    assert fix.outcome == "helped"
    assert fix.clean.after > 0.9
    assert (run / "models/theirs-seed0/model.keras").read_bytes() == before

    robustlab("export", run, "--model", "theirs-fixed", "--out", tmp_path / "fixed.keras")
    files = sorted(site.glob("*/*.png"))
    scores = keras.saving.load_model(tmp_path / "fixed.keras")(
        np.array([np.asarray(Image.open(file)) for file in files], np.float32)
    )
    labels = [CLASSES.index(file.parent.name) for file in files]
    assert np.mean(np.argmax(scores, axis=1) == labels) > fix.fields[0].before + 0.1
    save_study(open_run(run).study, tmp_path / "study.toml")
    assert load_study(tmp_path / "study.toml").models == open_run(run).study.models


def test_fine_tuning_that_does_harm_starts_again_gently(keras_file, trained, monkeypatch):
    for rate in ("_LEARNING_RATE", "_RATE_OF_ALL_LAYERS"):
        monkeypatch.setattr(f"robustlab.models.tuning.training.{rate}", 6.0)
    monkeypatch.setattr("robustlab.models.tuning.training._GENTLER", 10_000)
    run, dataset = trained
    study = run.study.changed(training={"epochs": 2})
    theirs = file_recipe(keras_file, ModelOptions(scaling="-1..1", channels="bgr"))
    original, _ = make_model(theirs, study, dataset, 0, Progress())
    run = replace(run, manifest=run.manifest.model_copy(update={"study": study}))
    recipe = TunedRecipe(name="tuned", tunes="theirs")
    model, record = tune(recipe, original, run, dataset, 0, Progress())
    assert "made again" in record.notes[-1]
    predicted = model.probabilities(dataset.images, Progress()).argmax(axis=1)
    assert np.mean(predicted == dataset.labels) > 0.9


def test_fine_tuning_with_no_room_on_a_gpu_moves_to_the_cpu(keras_file, trained, monkeypatch):
    import keras
    from tensorflow.python.eager.context import context

    def cramped(*arguments, train=keras.Model.train_on_batch, **named):
        if "CPU" not in context().device_name:
            raise RuntimeError("RESOURCE_EXHAUSTED")
        return train(*arguments, **named)

    monkeypatch.setattr(keras.Model, "train_on_batch", cramped)
    monkeypatch.setattr("robustlab.models.device._start", lambda: Device("GPU Test"))
    (run, dataset), events = trained, []
    study = run.study.changed(training={"epochs": 1})
    theirs = file_recipe(keras_file, ModelOptions(scaling="-1..1", channels="bgr"))
    original, _ = make_model(theirs, study, dataset, 0, Progress())
    run = replace(run, manifest=run.manifest.model_copy(update={"study": study}))
    recipe = TunedRecipe(name="tuned", tunes="theirs")
    model, record = tune(recipe, original, run, dataset, 0, Progress(events.append))
    assert Notice("The GPU Test ran out of memory; training 'tuned' on the CPU instead.") in events
    assert (record.device, record.schedule.batch_size) == ("CPU", 16)
    predicted = model.probabilities(dataset.images, Progress()).argmax(axis=1)
    assert np.mean(predicted == dataset.labels) > 0.9


def test_a_model_that_cannot_be_trained_gets_its_recipe(robustlab, bench, tmp_path, monkeypatch):
    def by_brightness(images):
        return np.where(images[:, 12:20, 12:20].mean(axis=(1, 2, 3)) < 110, "plate", "washer")

    tested = write_parts(tmp_path / "tested", 15, seed=7)
    evaluate(by_brightness, tested, tests="low-light@5", out=tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    assert "Nothing is proved" in robustlab("fix", "run", "--data", bench).out
    folder = tmp_path / "by_brightness-fix"
    copies = sorted(folder.glob("corrupted/train/*/*.png"))
    photo = Image.open(next(bench.glob("plate/*.png")))
    assert len(copies) == 240
    assert np.mean([np.mean(Image.open(each)) for each in copies]) < 0.8 * np.mean(photo)
    transform = runpy.run_path(str(folder / "transform.py"))["transform"]
    changed = [np.mean(transform(photo, seed)) < np.mean(photo) - 5 for seed in range(100)]
    assert 55 < sum(changed) < 85
    assert transform(np.asarray(photo.convert("L"))).shape == (32, 32)
    assert "not an empty folder" in robustlab("fix", "run", status=2).err
    assert "inside the run" in robustlab("fix", "run", "--out", "run/fix", status=2).err
