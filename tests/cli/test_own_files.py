"""Commands on a user's own models, names and pipes. No network is trained."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from robustlab.data import save_npz
from robustlab.progress import Progress
from robustlab.study import open_run
from tests.models.outside_models import save_linear_onnx
from tests.shapes import make_shapes

MAIN = Path(__file__).parents[2] / "main.py"
SHAPES = make_shapes(classes=("a", "b", "猫"))
SCALED = ("--scaling", "0..1")
RUN = ("--data", "shapes.npz", "--test", "clean", "--out", "run")


@pytest.fixture(autouse=True)
def shapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("robustlab.report.write_outputs", lambda *_: None)  # figures are slow
    save_npz(SHAPES, tmp_path / "shapes.npz", Progress())


def test_a_model_file_may_move_but_not_change(robustlab):
    Path("moved").mkdir()
    save_linear_onnx("mine.onnx", SHAPES.images / 255, SHAPES.labels)
    robustlab("run", *RUN, "--models", "mine.onnx", *SCALED)
    Path("mine.onnx").rename("moved/mine.onnx")
    assert "Checking" not in robustlab("run", *RUN, *SCALED, "--models", "moved/mine.onnx").err
    save_linear_onnx("moved/mine.onnx", SHAPES.images, SHAPES.labels)
    for command in ["run", *RUN], ["extend", "run"]:
        assert (
            "has changed"
            in robustlab(*command, *SCALED, "--models", "moved/mine.onnx", status=2).err
        )
    robustlab("extend", "run", "--test", "invert")


def test_a_studys_own_names_may_hold_commas(robustlab):
    robustlab(
        "run",
        "pca-rescue",
        *RUN,
        "--repeats",
        1,
        "--models",
        "Naive-Bayes, noisy + clip, naive-bayes",
    )
    names = [model.name for model in open_run(Path("run")).models]
    assert names == ["naive-bayes, noisy + clip", "naive-bayes"]


@pytest.mark.parametrize("shape", [(12, 12), (12, 12, 1)])
def test_an_array_of_one_image_gets_one_answer(robustlab, shape):
    robustlab("run", *RUN, "--models", "naive-bayes")
    np.savez("one.npz", x=SHAPES.images[2].reshape(shape))
    predicted = robustlab("predict", "run", "one.npz", "--model", "naive-bayes").out
    assert [line.split(",")[1] for line in predicted.splitlines()] == ["label", "猫"]


def test_results_are_utf8_whatever_the_terminal():
    command = [sys.executable, MAIN, "inspect", "shapes.npz"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "猫" in output.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="reports a closed pipe differently")
def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, MAIN, "inspect", "shapes.npz", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"pipe" not in process.stderr.read().lower()


def test_moved_data_is_asked_for_and_remembered(robustlab):
    robustlab("run", *RUN, "--models", "naive-bayes")
    Path("shapes.npz").rename("moved.npz")
    assert "give --data" in robustlab("extend", "run", status=2).err
    robustlab("extend", "run", "--data", "moved.npz")
    robustlab("extend", "run")
