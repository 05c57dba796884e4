import json
import subprocess
import sys
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from robustlab.cli.export import export
from robustlab.data import DataRequest, open_dataset
from robustlab.errors import RobustLabError
from robustlab.models.export.keras_file import export_model
from robustlab.models.files.vetting import check_model_file
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Denoiser
from robustlab.papers.strings import AngleRecipe
from robustlab.progress import Progress
from robustlab.study import Study, find_recipe, run_study
from tests.models.outside_models import (
    import_keras,
    job_for,
    save_stripes,
    save_tiny_resnet,
    split_of,
)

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
import keras, numpy as np
for path in Path().glob("*.keras"):
    np.save(path.stem, keras.saving.load_model(path).predict_on_batch(np.load("images.npy")))
sys.argv.append("image.png")
runpy.run_path("deep-usage.py")
"""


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


def test_every_network_answers_the_same_without_robustlab(digits, models, tmp_path):
    images, _ = split_of(digits)
    np.save(tmp_path / "images.npy", images)
    Image.fromarray(images[0, ..., 0]).save(tmp_path / "image.png")
    for name, model in models.items():
        export_model(model, tmp_path / f"{name}.keras")
        file = check_model_file(tmp_path / f"{name}.keras")
        assert (file.signature.size, file.metadata.classes.value) == ((12, 12), model.task.classes)
        assert file.metadata.scaling.value == ((0,), (1 / 255,))
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_ROBUSTLAB]
    printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    for name, model in models.items():
        ours, theirs = model.probabilities(images, Progress()), np.load(tmp_path / f"{name}.npy")
        assert theirs == pytest.approx(ours, abs=1e-4), name
        assert (theirs.argmax(axis=1) == ours.argmax(axis=1)).all(), name
    assert f"image.png {CLASSES[np.load(tmp_path / 'deep.npy')[0].argmax()]} " in printed
    with ZipFile(tmp_path / "deep.keras") as archive:
        assert tuple(json.loads(archive.read("classes.json"))) == CLASSES


def test_an_exported_file_imports_again(digits, models, tmp_path):
    export_model(models["compact"], tmp_path / "again.keras")
    recipe = find_recipe(str(tmp_path / "again.keras"))
    again, _ = train_model(job_for(digits, recipe), Progress())
    images, _ = split_of(digits)
    ours = models["compact"].probabilities(images, Progress())
    assert again.probabilities(images, Progress()) == pytest.approx(ours, abs=1e-4)
    with pytest.raises(RobustLabError, match="not a network that was trained here"):
        export_model(again, tmp_path / "twice.keras")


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
    export_model(model, tmp_path / "m.keras")
    # Multiples of four stay whole when interpolated, which leaves no rounding to differ in.
    images = np.random.default_rng(0).integers(0, 64, (20, *shape), np.uint8) * 4
    exported = import_keras().saving.load_model(tmp_path / "m.keras").predict_on_batch(images)
    assert exported == pytest.approx(model.probabilities(images, Progress()), abs=1e-5)


def test_an_edited_script_is_kept(models, tmp_path):
    script = export_model(models["deep"], tmp_path / "m.keras")
    assert export_model(models["deep"], tmp_path / "m.keras") == script
    script.write_text("mine")
    assert export_model(models["deep"], tmp_path / "m.keras").name == "m-usage-2.py"
    assert script.read_text() == "mine"


def test_the_command(digits, tmp_path):
    study = Study().changed(
        models=["clean", "naive-bayes"], tests=["clean"], training={"epochs": 1}
    )
    run = run_study(study, digits, tmp_path / "run", Progress())
    app = typer.Typer()
    app.command()(export)

    def command(model, out, *more):
        arguments = [str(run.folder), "--model", model, "--out", str(tmp_path / out), *more]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    assert "m-usage.py" in command("clean", "m.keras").stdout
    assert command("clean", "m.keras", "--force", "--seed", "0").exit_code == 0
    for model, out, message in [
        ("clean", "m.keras", "already exists"),
        ("clean", "m.h5", "end in .keras"),
        ("naive-bayes", "n.keras", "not a network"),
    ]:
        with pytest.raises(RobustLabError, match=message):
            command(model, out)
    assert {path.name for path in tmp_path.iterdir()} == {"run", "m.keras", "m-usage.py"}
