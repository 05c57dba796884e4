import json
import re
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

from robustlab.corruptions import CLEAN
from robustlab.data import DataRequest, open_dataset
from robustlab.errors import RobustLabError
from robustlab.models.export import exporting, layers
from robustlab.models.export.checking import Sample
from robustlab.models.files.formats.tflite_metadata import embedded_metadata
from robustlab.models.files.recipe import FileRecipe
from robustlab.models.files.vetting import check_model_file
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Denoiser
from robustlab.papers.strings import AngleRecipe
from robustlab.progress import Progress
from robustlab.study import find_recipe, open_model, open_run
from tests.models.outside_models import (
    import_keras,
    job_for,
    save_stripes,
    save_tiny_resnet,
    split_of,
)
from tests.ui.driving import write_class_folders

CLASSES = ("<b>x</b>", "$5_$10", "_a", "=1+1", "a&b%", "猫", '"""', "{0}", "\\", "it's")
RECIPES = [
    NetworkRecipe(name="compact", denoiser=Denoiser(), average_turns=True),
    NetworkRecipe(name="deep", network="deep"),
    AngleRecipe(name="original", network="original", reads_angle=True),
    NetworkRecipe(name="equivariant", network="equivariant"),
    AngleRecipe(name="pretrained", network="pretrained", denoiser=Denoiser(), reads_angle=True),
]
WITHOUT_ROBUSTLAB = """
import runpy, sys
from pathlib import Path
sys.modules["robustlab"] = None
import numpy as np
sys.argv.append("image.png")
for path in Path().glob("*-usage.py"):
    np.save(path.stem, runpy.run_path(str(path))["classify"](np.load(f"{path.stem}-in.npy")))
"""


def export_model(model, path, images=None, **options):
    shape = model.classifier.preprocessing.shape
    if images is None:
        images = np.random.default_rng(0).integers(0, 256, (8, *shape), np.uint8)
    return exporting.export_model(model, path, [Sample("some", images)], Progress(), **options)


@pytest.fixture(scope="module")
def digits():
    return replace(open_dataset(DataRequest(size=(12, 12)), Progress()), classes=CLASSES)


@pytest.fixture(scope="module")
def models(digits, tmp_path_factory):
    backbone = str(save_tiny_resnet(tmp_path_factory.mktemp("backbone")))
    jobs = [
        job_for(digits, recipe, epochs=1, batch_size=batch_size, backbone=backbone)
        for recipe, batch_size in zip(RECIPES, (8, 128, 128, 128, 128), strict=True)
    ]
    return {job.recipe.name: train_model(job, Progress())[0] for job in jobs}


def test_every_network_answers_the_same_in_every_runtime_without_robustlab(
    digits, models, tmp_path
):
    images, _ = split_of(digits)
    Image.fromarray(images[0, ..., 0]).save(tmp_path / "image.png")
    expected = {}
    for (name, model), suffix in product(models.items(), exporting.FORMATS):
        path = tmp_path / f"{name}-{suffix[1:]}{suffix}"
        pixels = export_model(model, path, images[:8]).description.preprocessing.apply(images)
        np.save(tmp_path / f"{path.stem}-usage-in.npy", pixels)
        stated = check_model_file(path).metadata
        assert (stated.classes.value, stated.scaling.value) == (CLASSES, ((0,), (1 / 255,)))
        expected[path.stem] = model.probabilities(images, Progress())
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_ROBUSTLAB]
    printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    for name, ours in expected.items():
        theirs = np.load(tmp_path / f"{name}-usage.npy")
        assert theirs == pytest.approx(ours, abs=1e-4), name
        assert (theirs.argmax(axis=1) == ours.argmax(axis=1)).all(), name
    assert printed.count(f"image.png {CLASSES[expected['deep-onnx'][0].argmax()]} ") >= 3
    content = (tmp_path / "deep-tflite.tflite").read_bytes()
    model = schema.ModelT.InitFromPackedBuf(content)
    standard = bytes(model.buffers[model.metadata[-1].buffer].data)
    scaling, labels = embedded_metadata(
        content.replace(b"robustlab.json", b"something.else"), standard
    )
    assert (scaling.scaling.value, labels.classes.value) == (((0,), (1 / 255,)), CLASSES)
    with ZipFile(tmp_path / "deep-keras.keras") as archive:
        assert tuple(json.loads(archive.read("classes.json"))) == CLASSES


@pytest.mark.parametrize("suffix", exporting.FORMATS)
def test_an_export_with_a_threshold_imports_again_and_says_unsure(digits, models, tmp_path, suffix):
    images, _ = split_of(digits)
    ours = models["compact"].probabilities(images, Progress())
    threshold = float(np.sort(ours.max(axis=1))[100:102].mean())
    export_model(models["compact"], tmp_path / f"again{suffix}", images, threshold=threshold)
    recipe = find_recipe(str(tmp_path / f"again{suffix}"))
    again, _ = train_model(job_for(digits, recipe), Progress())
    theirs, is_sure = again.probabilities(images, Progress()), ours.max(axis=1) >= threshold
    assert again.classes == (*CLASSES, "unsure") and (~is_sure).sum() == 101
    assert theirs[is_sure, :-1] == pytest.approx(ours[is_sure], abs=1e-4)
    assert theirs[:, -1] == pytest.approx(1.0 * ~is_sure)


@pytest.mark.parametrize(("suffix", "outputs"), [(".keras", 2), (".onnx", 1), (".tflite", 2)])
def test_an_imported_keras_model_takes_its_scaling_and_class_order_inside(
    tmp_path, suffix, outputs
):
    keras = import_keras()
    keras.utils.set_random_seed(0)
    path = save_stripes(tmp_path / "stripes.npz", shape=(12, 16, 3))
    dataset = open_dataset(DataRequest(paths=(str(path),)), Progress())
    network = [keras.Input((3, 8, 8)), keras.layers.Dense(4, "gelu"), keras.layers.Flatten()]
    network.append(keras.layers.Dense(outputs))
    keras.Sequential(network).save(tmp_path / "theirs.keras")
    settings = {"scaling": "imagenet", "channels": "bgr", "resize": "crop", "crop_fraction": 0.8}
    file = {"path": str(tmp_path / "theirs.keras"), "classes": ("1", "0"), **settings}
    theirs, _ = train_model(job_for(dataset, FileRecipe(name="theirs", file=file)), Progress())
    images, _ = split_of(dataset)
    export_model(theirs, tmp_path / f"out{suffix}", images)
    again, _ = train_model(
        job_for(dataset, find_recipe(str(tmp_path / f"out{suffix}"))), Progress()
    )
    expected = theirs.probabilities(images, Progress())
    assert again.probabilities(images, Progress()) == pytest.approx(expected, abs=1e-4)


def test_an_export_that_answers_otherwise_is_not_kept(digits, models, tmp_path, monkeypatch):
    (path := tmp_path / "m.onnx").write_text("earlier")
    monkeypatch.setattr(exporting, "SCHEMES", exporting.SCHEMES[-2:])
    build = layers.exported_network
    monkeypatch.setattr(layers, "exported_network", lambda *_: build(models["original"], None))
    images, _ = split_of(digits)
    for int8 in (None, exporting.Calibration(images[:8], images[:8])):
        with pytest.raises(RobustLabError, match="was not written"):
            export_model(models["deep"], path, images, int8=int8)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("shape", "background"),
    [((12, 40, 3), None), ((21, 16, 3), None), ((16, 24, 3), (250, 240, 10))],
)
def test_oblong_images_turn_as_they_do_in_the_app(tmp_path, shape, background):
    path = save_stripes(tmp_path / "stripes.npz", shape=shape)
    dataset = open_dataset(DataRequest(paths=(str(path),)), Progress())
    dataset = replace(dataset, spec=replace(dataset.spec, background=background))
    recipe = NetworkRecipe(name="averaged", network="original", average_turns=True)
    model, _ = train_model(job_for(dataset, recipe, epochs=1), Progress())
    # Multiples of four stay whole when interpolated, which leaves no rounding to differ in.
    images = np.random.default_rng(0).integers(0, 64, (20, *shape), np.uint8) * 4
    export_model(model, tmp_path / "m.keras", np.vstack([images, images[..., ::-1] // 3]))
    exported = import_keras().saving.load_model(tmp_path / "m.keras").predict_on_batch(images)
    assert exported == pytest.approx(model.probabilities(images, Progress()), abs=1e-5)


def test_an_edited_script_is_kept(models, tmp_path):
    script = export_model(models["deep"], tmp_path / "m.keras").script
    assert export_model(models["deep"], tmp_path / "m.keras").script == script
    script.write_text("mine")
    assert export_model(models["deep"], tmp_path / "m.keras").script.name == "m-usage-2.py"
    assert script.read_text() == "mine"


def test_the_command(robustlab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_class_folders(tmp_path / "shapes", each=40)
    models = ("--models", "clean,naive-bayes", "--effort", "quick")
    robustlab("run", "--data", "shapes", *models, "--test", "clean", "--out", "run")

    def export(model, out, *more, status=0):
        return robustlab("export", "run", "--model", model, "--out", out, *more, status=status)

    for suffix in ("onnx", "tflite"):
        assert re.search(r" (\d+) of \1 clean and corrupted", export("clean", f"m.{suffix}").out)
        printed = export("clean", f"small.{suffix}", "--int8").out
        assert "Same label" in printed and "fog@3" in printed
        assert Path(f"small.{suffix}").stat().st_size < 0.6 * Path(f"m.{suffix}").stat().st_size
    files = ("m.onnx", "m.tflite", "small.onnx", "small.tflite")
    robustlab("test", *files, "--data", "shapes", "--test", "rotate=5", "--out", "again")
    again = open_run(Path("again"))
    photos = again.test_photos(open_dataset(again.study.data, Progress()))
    original = open_model(open_run(Path("run")), "clean", None, Progress())
    ours = original.probabilities(photos, Progress()).argmax(axis=1)
    same = [(model.predictions[CLEAN].predicted == ours).mean() for model in again.models]
    assert same[:2] == [1, 1] and min(same) > 0.9

    for arguments, message in [
        (("clean", "m.onnx"), "already exists"),
        (("clean", "m.h5"), "must end in"),
        (("clean", "m.keras", "--int8"), "an .onnx or a .tflite"),
        (("clean", "m.keras", "--accuracy", "0.99"), "a percentage"),
        (("naive-bayes", "n.keras"), "not a network"),
    ]:
        assert message in export(*arguments, status=2).err
    Path("shapes").rename("moved")
    assert "random patterns" in export("clean", "m.keras").out
    assert "needs them" in export("clean", "n.onnx", "--int8", status=2).err
    assert "test images" in export("clean", "m.keras", "--force", "--data", "moved").out
