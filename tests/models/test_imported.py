from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from onnx import helper

from robustlab.data import DataRequest, Split, open_dataset
from robustlab.errors import RobustLabError
from robustlab.models.files.options import ModelFile, ModelOptions
from robustlab.models.files.recipe import FileRecipe
from robustlab.progress import Progress
from robustlab.study import Study, open_model, open_run, run_study
from robustlab.study.making import make_model
from robustlab.study.testing import file_recipe
from tests.models.outside_models import (
    import_keras,
    save_graph,
    save_linear_onnx,
    split_of,
)

PREPARATIONS = {
    "0..1": lambda x: x / np.float32(255),
    "0..255": lambda x: x.astype(np.float32),
    "-1..1": lambda x: x / np.float32(127.5) - 1,
    "imagenet": lambda x: np.float32((x / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]),
}


@pytest.fixture(scope="module")
def digits():
    return open_dataset(DataRequest(), Progress())


@pytest.fixture(scope="module")
def tinted(digits):
    """Each channel differs, so a wrong layout cannot pass."""
    images = np.concatenate([digits.images, digits.images[:, ::-1], digits.images // 2], axis=3)
    spec = replace(digits.spec, shape=images.shape[1:], background=(0, 0, 0))
    return replace(digits, images=images, spec=spec)


def imported(path, dataset, **given):
    recipe = FileRecipe(name="theirs", file=ModelFile(path=str(path), **given))
    return make_model(recipe, Study(), dataset, 0, Progress())


def own_scores(path, inputs):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {"x": inputs})[0]


def predicted(model, dataset):
    return model.probabilities(split_of(dataset)[0], Progress()).argmax(axis=1)


def test_keras_and_onnx_models_score_what_they_score_in_their_own_runtime(digits, tmp_path):
    keras = import_keras()
    layers = keras.layers
    keras.utils.set_random_seed(0)
    (train, labels), (test, _) = split_of(digits, Split.TRAIN), split_of(digits)
    network = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(8, 5, 3, activation="relu"),
            layers.Flatten(),
            layers.Dense(10, activation="softmax"),
        ]
    )

    def own_loss(wanted, given):
        return keras.losses.sparse_categorical_crossentropy(wanted, given)

    network.compile("adam", own_loss)
    network.fit(train / 255, labels, epochs=5, verbose=0)
    files = [tmp_path / "mine.keras", tmp_path / "torch.onnx"]
    network.save(files[0])

    def first(images):
        return PREPARATIONS["-1..1"](images).transpose(0, 3, 1, 2)

    save_linear_onnx(files[1], first(train), labels)
    scalings = ("0..1", "-1..1")
    models = [file_recipe(f, ModelOptions(scaling=s)) for f, s in zip(files, scalings, strict=True)]
    study = Study().changed(models=models, tests=["clean", "gaussian-noise=100"])
    run = run_study(study, replace(digits, request=None), tmp_path / "run", Progress())

    for condition in study.tests:
        images = run.as_tested(test, condition, slice(None))
        own = {
            "mine": network.predict(images / 255, verbose=0),
            "torch": own_scores(files[1], first(images)),
        }
        for name, scores in own.items():
            assert (run.model(name).predictions[condition].predicted == scores.argmax(axis=1)).all()
    for file in files:
        file.unlink()
        reopened = open_model(open_run(run.folder), file.stem, None, Progress())
        assert (
            predicted(reopened, digits)
            == run.model(file.stem).predictions[study.tests[0]].predicted
        ).all()


@pytest.mark.parametrize("ending", ["Identity", "Softmax", "LogSoftmax"])
@pytest.mark.parametrize("scaling", PREPARATIONS)
def test_any_ending_gives_the_models_own_probabilities(tinted, tmp_path, scaling, ending):
    train, labels = split_of(tinted, Split.TRAIN)
    inputs = PREPARATIONS[scaling](train)
    path = save_linear_onnx(tmp_path / "m.onnx", inputs, labels, ending=ending)
    model, _ = imported(path, tinted, scaling=scaling, channels="rgb")
    own = own_scores(path, inputs[:50])
    own = own if ending == "Softmax" else np.exp(own) / np.exp(own).sum(axis=1, keepdims=True)
    assert model.probabilities(train[:50], Progress()) == pytest.approx(own, abs=1e-4)


@pytest.mark.parametrize(
    ("colour", "arrange"),
    [
        (False, lambda x: x),
        (False, lambda x: x[..., 0] / np.float32(255)),
        (False, lambda x: x.reshape(len(x), -1) / 255),
        (False, lambda x: x.repeat(3, axis=3) / np.float32(255)),
        (True, lambda x: x.reshape(len(x), -1) / np.float32(255)),
        (True, lambda x: x.transpose(0, 3, 1, 2).reshape(len(x), -1) / np.float32(255)),
    ],
    ids=["uint8", "no-channels", "flat-doubles", "grey-as-rgb", "flat-rgb", "flat-planes"],
)
def test_other_layouts(digits, tinted, tmp_path, colour, arrange):
    dataset = tinted if colour else digits
    train, labels = split_of(dataset, Split.TRAIN)
    path = save_linear_onnx(tmp_path / "m.onnx", arrange(train), labels)
    own = own_scores(path, arrange(split_of(dataset)[0])).argmax(axis=1)
    scaling = "0..255" if arrange(train).dtype == np.uint8 else "0..1"
    model, _ = imported(path, dataset, scaling=scaling, channels="rgb")
    assert (predicted(model, dataset) == own).all()


@pytest.mark.parametrize("batch", [1, 7])
def test_a_fixed_batch_size_changes_nothing(digits, tmp_path, batch):
    train, labels = split_of(digits, Split.TRAIN)
    free, fixed = (
        imported(save_linear_onnx(tmp_path / f"{size}.onnx", train, labels, size), digits)[0]
        for size in ("N", batch)
    )
    assert (predicted(free, digits) == predicted(fixed, digits)).all()


def test_images_are_resized_for_a_model_of_another_size(digits, tmp_path):
    train, labels = split_of(digits, Split.TRAIN)
    larger = train.repeat(2, axis=1).repeat(2, axis=2)
    model, record = imported(save_linear_onnx(tmp_path / "m.onnx", larger, labels), digits)
    assert (predicted(model, digits) == split_of(digits)[1]).mean() > 0.8
    assert "56×56" in record.notes[1]


@pytest.mark.parametrize("ending", ["Identity", "Sigmoid"])
def test_a_single_output_stands_for_the_second_class(digits, tmp_path, ending):
    parity = replace(digits, labels=digits.labels % 2, classes=("even", "odd"))
    train, labels = split_of(parity, Split.TRAIN)
    path = save_linear_onnx(tmp_path / "m.onnx", train, labels, ending=ending)
    own = own_scores(path, split_of(parity)[0])[:, 0] > (0.5 if ending == "Sigmoid" else 0)
    assert (predicted(imported(path, parity)[0], parity) == own).all()


def test_the_choice_never_sees_test_images(digits, tmp_path):
    train, labels = split_of(digits, Split.TRAIN)
    path = save_linear_onnx(tmp_path / "m.onnx", train / np.float32(255), labels)
    blanked = np.where((digits.splits == Split.TEST)[:, None, None, None], 0, digits.images)
    both = (digits, replace(digits, images=blanked))
    assert len({imported(path, each, scaling="0..1")[1].notes for each in both}) == 1


def test_a_bad_file_is_refused_before_anything_is_trained_or_written(digits, tmp_path):
    keras = import_keras()
    for name, layer in [
        ("three", keras.layers.Conv2D(3, 28)),
        ("code", keras.layers.Lambda(keras.ops.exp)),
    ]:
        network = keras.Sequential([keras.Input((28, 28, 1)), layer, keras.layers.Flatten()])
        network.save(tmp_path / f"{name}.keras")
    (tmp_path / "half.keras").write_bytes((tmp_path / "three.keras").read_bytes()[:900])
    for name, cause in ("three", "3 classes"), ("half", "is damaged"), ("code", "Lambda layer"):
        study = Study().changed(models=["naive-bayes", str(tmp_path / f"{name}.keras")])
        with pytest.raises(RobustLabError, match=f"{name}.keras.*{cause}"):
            run_study(study, digits, tmp_path / "run", Progress())
    assert not (tmp_path / "run").exists()


def test_the_copy_in_a_run_is_vetted_again(digits, tmp_path):
    path = save_linear_onnx(tmp_path / "m.onnx", *split_of(digits, Split.TRAIN))
    study = Study().changed(models=[str(path)], tests=["clean"])
    run = run_study(study, digits, tmp_path / "run", Progress())
    custom = helper.make_node("Mine", ["x"], ["y"], domain="my.ops")
    save_graph(run.models[0].folder / "model.onnx", [custom], {}, ["N", 784], 10)
    with pytest.raises(RobustLabError, match="custom operator 'Mine'"):
        open_model(run, "m", None, Progress())
