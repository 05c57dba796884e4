import subprocess
import sys

import pytest
from onnx import helper

from robustlab.data import DataRequest, open_dataset
from robustlab.models.classical import ClassicalRecipe
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pretrained import weights
from robustlab.progress import Progress
from robustlab.study import Study, extend_run, open_run, run_study, save_study
from robustlab.study.advice import backbone_download, needs_trial, open_data_for
from tests.data.making import fill
from tests.models.outside_models import save_graph, save_stripes

PRETRAINED = Study().changed(data={"paths": ["photos"]}, training={"network": "pretrained"})


def model_file(path, *shape):
    node = helper.make_node("Identity", ["x"], ["y"])
    return str(save_graph(path, [node], {}, ["N", *shape], 2))


@pytest.mark.parametrize(("count", "expected"), [(100, True), (4000, False)])
def test_few_small_photos_get_a_trial(tmp_path, count, expected):
    path = save_stripes(tmp_path / "photos.npz", counts=(count, count), shape=(32, 32, 1))
    assert (
        needs_trial(Study(), open_dataset(DataRequest(paths=(str(path),)), Progress())) is expected
    )


def test_drawings_get_no_trial():
    assert not needs_trial(Study(), open_dataset(DataRequest(size=(64, 64)), Progress()))


def test_a_download_is_announced_only_where_one_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "_cached", lambda name: None)
    name = weights.default_backbone("pretrained", "standard")
    assert f"{name} ({weights.MEGABYTES[name]} MB)" in backbone_download(PRETRAINED)
    assert backbone_download(
        Study().changed(models=[NetworkRecipe(name="own", network="pretrained")])
    )
    assert backbone_download(Study()) is None
    assert backbone_download(PRETRAINED.changed(models=["mlp", "equivariant", "a.onnx"])) is None
    assert backbone_download(PRETRAINED.changed(training={"backbone": str(tmp_path)})) is None
    monkeypatch.setattr(weights, "_cached", lambda name: tmp_path)
    assert backbone_download(PRETRAINED) is None


def test_drawings_alone_are_opened_at_the_size_that_their_models_need(tmp_path):
    small = model_file(tmp_path / "small.onnx", 40, 40, 3)
    large = model_file(tmp_path / "large.onnx", 3, 120, 160)
    free = model_file(tmp_path / "free.onnx", 3, "H", "W")
    data = {"paths": [str(fill(tmp_path / "data", "a", "b", shape=(100, 100)))], "kind": "drawing"}
    for changes, size in [
        ({}, (224, 224)),
        ({"data": {"size": (96, 96)}}, (96, 96)),
        ({"data": {"paths": ["digits-8x8"]}}, None),
        ({"training": {"network": "compact"}}, None),
        ({"models": ["clean", small, large]}, (120, 160)),
        ({"models": ["clean", small], "data": {"kind": "photo"}}, None),
        ({"models": [free, str(tmp_path / "missing.keras")]}, None),
    ]:
        study = PRETRAINED.changed(data=data).changed(**changes)
        dataset = open_data_for(study, Progress())
        assert dataset.request.size == size
        assert open_data_for(study, Progress(), dataset) is dataset


def test_python_and_the_command_line_work_at_one_size(robustlab, tmp_path):
    fill(photos := tmp_path / "photos", "a", "b")
    study = Study().changed(
        data={"paths": [str(photos)], "kind": "drawing"}, models=["naive-bayes"], tests=["clean"]
    )
    save_study(study, file := tmp_path / "study.toml")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ClassicalRecipe, "preferred_size", lambda *_: (40, 40))
        robustlab("run", file, "--out", tmp_path / "cli")
        dataset = open_dataset(study.data, Progress())
        run = run_study(study, dataset, tmp_path / "python", Progress())
    assert dataset.shape[:2] != run.dataset.spec.shape[:2] == (40, 40)
    assert run.dataset == open_run(tmp_path / "cli").dataset
    assert extend_run(run, dataset, Progress(), tests=["fog@1"]).is_complete


def test_advice_needs_no_keras():
    script = (
        "import sys; from robustlab.study import Study, advice;"
        "advice.backbone_download(Study().changed(training={'network': 'pretrained'}));"
        "sys.exit('keras' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
