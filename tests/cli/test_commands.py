import csv
import io
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from robustlab.data import save_folders
from robustlab.progress import Progress
from robustlab.study import open_run
from tests.shapes import make_shapes

MAIN = Path(__file__).parents[2] / "main.py"
NOISY = "rotate=any+gaussian-noise=100"
OPTIONS = ("--models", "clean,pca-denoised", "--test", "clean", "--test", NOISY, "--seed", "3")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def results(folder):
    return rows((folder / "results.csv").read_text(encoding="utf-8-sig"))


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "shapes"
    save_folders(make_shapes(), folder, Progress())
    return folder


def command(images, out):
    return [sys.executable, MAIN, "run", "--data", images, "--out", out, *OPTIONS]


@pytest.fixture(scope="module")
def finished(images, tmp_path_factory):
    """The main job in a process of its own, with nothing to show a window on."""
    folder = tmp_path_factory.mktemp("run")
    return folder, subprocess.run(command(images, folder), capture_output=True, text=True)


def test_run_writes_results_and_figures_and_keeps_its_output_clean(finished):
    folder, process = finished
    assert process.returncode == 0, process.stderr
    assert (
        (folder / "results.csv")
        .read_text()
        .startswith("model,seed,subset,condition,n,correct,accuracy,ci_low,ci_high")
    )
    assert [(row["model"], row["subset"], row["condition"]) for row in results(folder)] == [
        (model, "all", test) for model in ("clean", "pca-denoised") for test in ("clean", NOISY)
    ]
    assert list((folder / "figures").iterdir())
    assert "pca-denoised" in process.stdout
    assert "Training" not in process.stdout
    assert "Device: " in process.stderr
    assert not any(noise in process.stderr for noise in ("WARNING", ".cc:", "Warning"))


def test_the_same_seed_gives_the_same_file(robustlab, finished, images, tmp_path):
    robustlab("run", "--data", images, "--out", tmp_path, *OPTIONS)
    assert (tmp_path / "results.csv").read_bytes() == (finished[0] / "results.csv").read_bytes()


@pytest.mark.parametrize("out", ["copy", "copy.npz"])
def test_predicting_on_a_corrupted_copy_matches_the_results(
    robustlab, finished, images, tmp_path, out
):
    folder, copy = finished[0], tmp_path / out
    robustlab("corrupt", images, NOISY, "--out", copy, "--seed", 3)
    for row in results(folder)[1::2]:
        if copy.is_dir():
            read = rows(robustlab("predict", folder, copy / "test", "--model", row["model"]).out)
            hits = [Path(each["image"]).parent.name == each["label"] for each in read]
        else:
            read = rows(robustlab("predict", folder, copy, "--model", row["model"]).out)
            with np.load(copy) as saved:
                right = saved["classes"][saved["y"]] == [each["label"] for each in read]
                hits = right[saved["split"] == "test"]
        assert (sum(hits), len(hits)) == (int(row["correct"]), int(row["n"]))


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_keeps_its_models_and_resumes_alike(
    robustlab, finished, images, tmp_path, how
):
    with subprocess.Popen(command(images, tmp_path), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Fitting PCA" in line)
        process.send_signal(getattr(signal, how))
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == (130 if how == "SIGINT" else -signal.SIGKILL)
    assert open_run(tmp_path).models[0].name == "clean"
    assert "Training clean" not in robustlab(*command(images, tmp_path)[2:]).err
    assert results(tmp_path) == results(finished[0])


def test_extend_adds_a_model_against_a_condition(robustlab, images, tmp_path):
    robustlab("run", "--data", images, "--out", tmp_path, "--models", "mlp", "--test", "clean")
    robustlab("extend", tmp_path, "--against", "invert")
    scores = {(row["model"], row["condition"]): float(row["accuracy"]) for row in results(tmp_path)}
    assert scores["against invert", "invert"] > 0.9 > scores["mlp", "invert"]


def test_a_folder_called_digits_is_used_only_when_it_is_asked_for(robustlab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_folders(make_shapes(), tmp_path / "digits", Progress())
    options = ("--models", "naive-bayes", "--test", "clean")
    robustlab("run", *options, "--out", "embedded")
    robustlab("run", *options, "--out", "own", "--data", "digits")
    assert [len(open_run(Path(run)).dataset.classes) for run in ("embedded", "own")] == [10, 3]


def test_search_ends_in_a_study_that_runs(robustlab, images, tmp_path):
    study = tmp_path / "tune.toml"
    study.write_text(
        'models = "clean"\ntests = "clean"\n'
        "[search]\nlearning_rates = [1e-2, 1e-7]\nbatch_sizes = [12]\nepochs = [4]"
    )
    table = robustlab("search", study, "--data", images, "--out", tmp_path / "search").out
    assert "dropped" in table
    robustlab("run", tmp_path / "search" / "best.toml", "--out", tmp_path / "run")
    assert open_run(tmp_path / "run").models[0].record.schedule.learning_rate == 1e-2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--data", "nowhere"], "nowhere"),
        (["run", "--data", "empty"], "no images"),
        (["run", "--data", ""], "empty path"),
        (["run", "digits"], "--data digits"),
        (["run", "kept.npz"], "use --data"),
        (["run", "~nobody-here/x.toml"], "no study file"),
        (["inspect", "digits", "--save", "x" * 300 + ".npz"], "x" * 300),
        (["run", "--test", "rotat=90"], "Did you mean rotate"),
        (["run", "--models", "clean,mixd"], "Did you mean 'mixed'"),
        (["run", "--models", "clean,absent.onnx"], "absent.onnx"),
        (["run", "--repeats", "0"], "repeats"),
        (["run", "--size", "big"], "--size"),
        (["run", "bad.toml"], "not valid TOML"),
        (["run", "blank.toml"], "it is empty"),
        (["run", "--out", "bad.toml"], "is a file"),
        (["predict", "empty", "x.png", "--model", "clean"], "is not a run"),
        (["corrupt", "digits", "fog@9", "--out", "x"], "1 to 5"),
        (["corrupt", "digits", "fog@1", "--out", "kept.npz"], "already exists"),
        (["open", "nowhere"], "does not exist"),
    ],
)
def test_a_mistake_gets_one_message(robustlab, tmp_path, monkeypatch, home, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    Path("bad.toml").write_text("seed = ")
    Path("blank.toml").touch()
    Path("kept.npz").write_text("mine")
    result = robustlab(*arguments, status=2)
    assert cause in result.err.partition("Error: ")[2]
    assert not result.out
    assert not list(home.glob("runs/*"))


def test_no_command_and_open_go_to_the_window(robustlab, images):
    opened = []
    for arguments in ([], ["open", images]):
        robustlab(*arguments, open_window=lambda path: opened.append(path) or 0)
    assert opened == [None, images]


def test_help_loads_no_heavy_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", MAIN, "--help"], capture_output=True, text=True
    )
    assert "predict" in process.stdout
    loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pydantic", "PySide6", "keras"}


def test_doctor_names_the_device_and_the_folders(robustlab, home):
    report = robustlab("doctor").out
    assert str(home / "runs") in report
    assert "GPU" in report
