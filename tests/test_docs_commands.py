"""The manual's commands run, page by page and in order, on small stand-ins for its data.

Training is cut to one epoch, and the profile to three corruptions.
"""

import re
import shlex
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from robustlab.cli import study_options
from robustlab.data import named, open_dataset, save_folders
from robustlab.progress import Progress
from robustlab.study import run_study
from tests.data.making import noise, opened
from tests.models.outside_models import import_keras, save_linear_onnx, save_tiny_resnet
from tests.shapes import make_shapes, small_study
from tests.test_docs import PAGES

COMMAND = r"(?:^|`)(?:uv run (?:--extra \w+ )?)?robustlab(?![^\s`]) *([^`\n]*)"
PLACEHOLDERS = {
    "PATH": "photos",
    "IMAGE": "photo.png",
    "STUDY": "four-models",
    "CONDITION": "fog@3",
    "run NAME": "run noise-and-rotation",
    "NAME": "mixed",
    "MODEL": "theirs.onnx",
}


def commands_on(page):
    """As typed, with the optional parts included. A bare name in a sentence is only a mention."""
    commands = {}
    for line in re.findall(COMMAND, page.read_text(encoding="utf-8").replace("\\\n", ""), re.M):
        line = re.sub(r"[][]|\.\.\.", "", line)
        for placeholder, value in PLACEHOLDERS.items():
            line = re.sub(rf"\b{placeholder}\b", value, line)
        line = line.replace("DIR", f"folder-{len(commands)}")
        words = shlex.split(line, comments=True)
        if len(words) != 1 or words[0] in ("run", "search", "doctor"):
            commands[tuple(words)] = None
    return list(commands)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    images = noise(40, (32, 32, 3))
    images[:20, :16] //= 2
    images[20:, 16:] //= 2
    np.savez(folder / "photos.npz", x=images, y=[0] * 20 + [1] * 20)
    photos = opened(folder / "photos.npz")
    for name in "photos", "my-photos", "ants-bees":
        save_folders(photos, folder / name, Progress())
    save_folders(
        replace(photos, images=noise(40, (32, 32, 3), seed=1) // 4),
        folder / "site-photos",
        Progress(),
    )
    for name, side in ("mnist", 28), ("usps", 16):
        save_folders(make_shapes(10, (side, side, 1)), folder / "named" / name, Progress())

    save_linear_onnx(folder / "theirs.onnx", photos.images / 255, photos.labels)
    keras = import_keras()
    layers = [keras.Input(photos.shape), keras.layers.Flatten(), keras.layers.Dense(1)]
    mine, rows = keras.Sequential(layers), photos.images.reshape(len(photos), -1) / 255
    kernel = rows[photos.labels == 1].mean(axis=0) - rows[photos.labels == 0].mean(axis=0)
    mine.set_weights([kernel[:, None], -rows.mean(axis=0)[None] @ kernel])
    mine.save(folder / "mine.keras")
    save_tiny_resnet(folder / "backbone")
    shutil.copy(next((folder / "photos").rglob("*.png")), folder / "photo.png")

    data = {"paths": [str(folder / "photos")]}
    for name, model in ("RUN", "mixed"), ("RUN_A", "naive-bayes"), ("RUN_B", "mlp"):
        study = small_study(models=[model], tests=["clean"], data=data, training={"epochs": 1})
        run_study(study, open_dataset(study.data, Progress()), folder / name, Progress())
    return folder


@pytest.fixture
def shrunk(stand_ins, short_profile, tmp_path, monkeypatch):
    def choose_small_study(*arguments, **changes):
        return choose_study(*arguments, **changes).changed(
            training={"epochs": 1, "backbone": str(stand_ins / "backbone")},
            search={"learning_rates": [1e-2, 1e-3], "batch_sizes": [8], "epochs": [1]},
        )

    def read_stand_in(dataset, progress):
        if dataset.embedded:
            return read(dataset, progress)
        return named.read_path(stand_ins / "named" / dataset.name, progress)

    read = named.NamedDataset.read
    monkeypatch.setattr(named.NamedDataset, "read", read_stand_in)
    choose_study, (images, labels) = study_options.choose_study, named._small_digits()
    monkeypatch.setattr(study_options, "choose_study", choose_small_study)
    monkeypatch.setattr(named, "_small_digits", lambda: (images[:60], labels[:60]))
    for call in "socket.getaddrinfo", "socket.socket.connect":
        monkeypatch.setattr(call, lambda *_, **__: pytest.fail("used the network"))
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "work"))


@pytest.mark.parametrize("page", list(filter(commands_on, PAGES)), ids=lambda page: page.stem)
def test_a_pages_commands_run_in_order(page, shrunk, robustlab):
    for words in commands_on(page):
        robustlab(*words, open_window=lambda path: 0)
        for option, value in pairwise(words):
            if option in ("--out", "--save"):
                assert Path(value).exists(), words
