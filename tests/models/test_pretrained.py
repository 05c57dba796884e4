import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import safetensors.numpy

from robustlab.data import DataRequest, Split, open_dataset
from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.examples import Examples
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pretrained.weights import MEGABYTES, find_backbone
from robustlab.models.training.history import TrainingPoint
from robustlab.progress import Progress, Status
from robustlab.study import Study, find_recipe, open_model, open_run, run_study
from tests.models.outside_models import job_for, save_stripes, save_tiny_resnet, split_of


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return save_tiny_resnet(tmp_path_factory.mktemp("backbone"))


def stripes(folder, **how):
    path = save_stripes(folder / "s.npz", **how)
    size = open_dataset(DataRequest(paths=(str(path),)), Progress()).shape[:2]
    return open_dataset(DataRequest(paths=(str(path),), size=size), Progress())


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return stripes(tmp_path_factory.mktemp("photos"))


def train(dataset, backbone, recipe="clean", seed=0, progress=None, **training):
    recipe = find_recipe(recipe) if isinstance(recipe, str) else recipe
    training = {"network": "pretrained", "backbone": str(backbone), "epochs": 20} | training
    return train_model(job_for(dataset, recipe, seed, **training), progress or Progress())


def accuracy(model, dataset):
    images, labels = split_of(dataset)
    return (model.probabilities(images, Progress()).argmax(axis=1) == labels).mean()


@pytest.mark.parametrize(
    ("recipe", "effort", "source"),
    [
        ("clean", "standard", "the training images"),
        ("pca-denoised", "standard", "the training images"),
        ("mixed", "quick", "2 corrupted copies"),
        ("mixed", "standard", "5 corrupted copies"),
    ],
)
def test_recipes_learn_and_report_their_history(photos, backbone, recipe, effort, source):
    events = []
    model, record = train(photos, backbone, recipe, progress=Progress(events.append), effort=effort)
    assert accuracy(model, photos) > 0.9
    assert source in record.notes[0]
    assert tuple(event for event in events if isinstance(event, TrainingPoint)) == record.history
    assert record.history[-1].epoch == 20
    assert record.history[-1].validation_accuracy > 0.7


def test_the_seed_decides_the_numbers(photos, backbone):
    first, again, other = (train(photos, backbone, "mixed", seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first.classifier.kernel, again.classifier.kernel)
    assert not np.array_equal(first.classifier.kernel, other.classifier.kernel)


def test_models_share_the_features_of_a_test_set(photos, backbone, monkeypatch):
    clean, mixed = (train(photos, backbone, name, epochs=2)[0] for name in ("clean", "mixed"))
    accuracy(clean, photos)
    monkeypatch.setattr(mixed.classifier.backbone, "_twin", lambda _: pytest.fail("Made again"))
    images, labels = (each[:0:-1] for each in split_of(photos))
    assert (mixed.probabilities(images, Progress()).argmax(axis=1) == labels).mean() > 0.5


@pytest.mark.parametrize(("shape", "is_tuned"), [((100, 96, 3), False), ((24, 40, 1), True)])
def test_features_are_those_of_the_keras_network(backbone, shape, is_tuned):
    from robustlab.models.pretrained.backbone import Backbone

    content = (backbone / "model.safetensors").read_bytes()
    assert_as_in_keras(Backbone(content, shape, Progress(), is_tuned=is_tuned))


def assert_as_in_keras(backbone):
    images = np.random.default_rng(0).uniform(0, 255, (2, *backbone.image_shape)).astype(np.float32)
    np.testing.assert_allclose(backbone.features(images), backbone.network(images), atol=1e-3)


@pytest.mark.parametrize("stage", ["Computing features for mixed", "Training mixed"])
def test_a_cancel_stops_at_the_next_batch(photos, backbone, stage):
    seen = []

    def listen(event):
        if isinstance(event, Status) and (event.stage == stage or seen):
            seen.append(event)
            progress.cancel()

    progress = Progress(listen)
    with pytest.raises(Cancelled):
        train(photos, backbone, "mixed", progress=progress)
    assert len(seen) == 1


def test_a_run_keeps_one_backbone_and_needs_no_other(photos, tmp_path):
    folder = save_tiny_resnet(tmp_path / "backbone")
    training = {"network": "pretrained", "backbone": str(folder), "epochs": 5}
    study = Study().changed(models=["clean", "mixed"], tests=["clean"], training=training)
    run_study(study, photos, tmp_path / "run", Progress())
    shutil.rmtree(folder)
    run = open_run((tmp_path / "run").rename(tmp_path / "moved"))
    (stored,) = run.folder.rglob("*.safetensors")
    probabilities = open_model(run, "mixed", None, Progress()).probabilities(
        split_of(photos)[0], Progress()
    )
    confidence = run.model("mixed").predictions[study.tests[0]].confidence
    assert np.array_equal(probabilities.max(axis=1).astype(np.float16), confidence)

    shutil.copyfile(save_tiny_resnet(folder, seed=1) / "model.safetensors", stored)
    with pytest.raises(RobustLabError, match="does not hold the weights"):
        open_model(run, "mixed", None, Progress())


def test_a_rare_class_of_grey_images_gets_its_share(backbone, tmp_path):
    dataset = stripes(tmp_path, counts=(180, 20), shape=(24, 40, 1))
    recipe = NetworkRecipe(name="own", network="pretrained")
    model, record = train(dataset, backbone, recipe, network="compact", epochs=None)
    assert "unbalanced" in record.notes[1]
    images, labels = split_of(dataset, Split.TRAIN)
    probabilities = model.probabilities(images, Progress())
    common, rare = (probabilities[labels == label, label].mean() for label in (0, 1))
    assert rare == pytest.approx(common, abs=0.05)


def test_unusable_backbones_are_explained(photos, tmp_path):
    with pytest.raises(RobustLabError, match="neither a folder nor a name"):
        train(photos, tmp_path / "missing")
    with pytest.raises(RobustLabError, match=r"one \.safetensors file, but holds 0"):
        train(photos, tmp_path)
    (tmp_path / "w.safetensors").write_bytes(b"half")
    with pytest.raises(RobustLabError, match="damaged"):
        train(photos, tmp_path)
    safetensors.numpy.save_file({"cls_token": np.ones(3)}, tmp_path / "w.safetensors")
    with pytest.raises(RobustLabError, match="not for an architecture"):
        train(photos, tmp_path)


class Hub(BaseHTTPRequestHandler):
    """Serves one model; the other's download never ends."""

    def do_HEAD(self):
        self.server.headers.append(str(self.headers))
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("X-Error-Code", "RepoNotFound" if "missing" in self.path else "")
        self.send_header("ETag", '"tag"')
        self.send_header("Content-Length", "7")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if "stalled" in self.path:
            self.server.finished.wait()
        else:
            self.wfile.write(b"weights")

    def log_message(self, *_):
        pass


FETCH = """
import sys
from robustlab.models.pretrained.weights import find_backbone, needs_download
from robustlab.progress import Progress
for name in sys.argv[1:]:
    progress = Progress(lambda event: "stalled" in name and event.total and progress.cancel())
    try:
        print(needs_download(name), find_backbone(name, progress).read_text(), needs_download(name))
    except Exception as error:
        print(type(error).__name__, error)
"""


def test_downloading_caching_cancelling_and_being_offline(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.headers, server.finished = [], threading.Event()
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def fetch(*names):
        # The library reads its address when imported, hence a process of its own.
        env = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path), "HF_TOKEN": "hf_mine", "NO_PROXY": "127.0.0.1"}
        env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        command = [sys.executable, "-c", FETCH, *names]
        return subprocess.check_output(command, env=env, text=True).splitlines()

    try:
        found, missing, stalled = fetch("some/net", "some/missing", "some/stalled")
    finally:
        server.finished.set()
        server.shutdown()
        server.server_close()
    assert found == "True weights False"
    assert "no public model of that name" in missing
    assert stalled.startswith("Cancelled")
    assert not any("hf_mine" in headers for headers in server.headers)
    cached, offline = fetch("some/net", "some/other")
    assert cached == "False weights False"
    assert "could not be reached" in offline
    assert "--network compact" in offline


@pytest.mark.parametrize("name", MEGABYTES)
def test_real_backbones_know_ants_from_bees(real_data, name):
    dataset = open_dataset(DataRequest(paths=(str(real_data / "ants-bees.tar.gz"),)), Progress())
    assert round(find_backbone(name, Progress()).stat().st_size / 1e6) == MEGABYTES[name]
    job = job_for(dataset, find_recipe("clean"), 0, network="pretrained", backbone=name)
    job = replace(
        job.sampled(12 if "dino" in name else 48), validation=job.validation.only(slice(0))
    )
    test = Examples.of(dataset, Split.TEST).sample(16 if "dino" in name else 32)
    model, _ = train_model(job, Progress())
    assert_as_in_keras(model.classifier.backbone)
    scores = model.probabilities(test.photos(slice(None), 256), Progress())
    assert (scores.argmax(axis=1) == test.labels).mean() >= 0.8
