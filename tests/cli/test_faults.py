"""When things go wrong, a command says why, loses nothing else and shows no bad score."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from robustlab.data import limits, save_npz
from robustlab.folders import runs_folder
from robustlab.models.training.job import TrainingJob
from robustlab.progress import Progress
from robustlab.report import write_results
from robustlab.study import example_folder, open_run
from robustlab.study.runs.run_folder import locked
from robustlab.study.scoring.scorer import Scorer
from tests.shapes import make_shapes

ROOT = Path(__file__).parents[2]
MAIN = (sys.executable, ROOT / "main.py")
START = ("run", "--data", "shapes.npz", "--test", "clean", "--models")
RUN = (*START, "naive-bayes,mlp", "--out", "run")
MLP = Path("run/models/mlp-seed0")
PREDICT = ("predict", "run", "shapes.npz", "--model")

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, modes or links")


@pytest.fixture(autouse=True)
def shapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("robustlab.report.write_outputs", lambda run, *_: write_results(run))
    monkeypatch.setattr("robustlab.models.classical._MLP_EPOCHS", 10)
    save_npz(make_shapes(per_class=20), tmp_path / "shapes.npz", Progress())


@pytest.fixture
def results(robustlab):
    """What results.csv holds after a run that met no fault."""
    robustlab(*RUN)
    return saved_results()


def saved_results(folder="run"):
    return Path(folder, "results.csv").read_text()


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


def change_arrays(file, **changes):
    with np.load(file) as archive:
        arrays = dict(archive)
    np.savez(file, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


def test_the_same_command_resumes_without_being_told_the_folder(robustlab, results, monkeypatch):
    def score_one_model(scorer, model, *rest):
        if model.recipe.name == "mlp":
            raise KeyboardInterrupt
        return score(scorer, model, *rest)

    score = Scorer.pieces
    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "pieces", score_one_model)
        robustlab(*RUN[:-2], status=130)
    (folder,) = runs_folder().iterdir()
    (folder / "models" / MLP.name / ".partial-0000.npz").write_text("left by a kill")
    assert "Resuming" not in robustlab(*RUN[:-2], "--seed", 1).err
    assert "Training naive-bayes" not in robustlab(*RUN[:-2]).err
    assert saved_results(folder) == results
    assert not list(folder.rglob(".partial*"))
    robustlab(*RUN[:-2])
    assert len(list(runs_folder().iterdir())) == 3


def test_a_run_that_is_named_after_its_dataset_resumes(robustlab):
    command = ("run", "--data", "digits", "--out", "digits", "--models", "naive-bayes")
    Path("digits").mkdir()
    robustlab(*command, "--test", "clean")
    assert "Training" not in robustlab(*command, "--test", "clean").err
    robustlab("extend", "digits", "--test", "invert")


@contextmanager
def no_room_beyond(size):
    """The system itself then fails each write part-way, as on a full disk."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix_only
@pytest.mark.parametrize("room", [100, 50_000])
def test_a_run_that_fills_the_disk_resumes_once_there_is_room(robustlab, results, room):
    shutil.rmtree("run")
    with no_room_beyond(room):
        assert "Cannot write" in robustlab(*RUN, status=2).err
    assert not list(Path().rglob(".partial*"))
    assert ("Training naive-bayes" in robustlab(*RUN).err) == (room == 100)
    assert saved_results() == results


EXPORTS = {
    "old.npz": ("inspect", "shapes.npz", "--save"),
    "older.npz": ("corrupt", "shapes.npz", "invert", "--out"),
    "old.html": ("report", "run", "--section", "methods", "--out"),
}


@posix_only
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_replaces_a_file_only_when_forced_and_whole(robustlab, results, name):
    Path(name).write_text("mine")
    assert "--force" in robustlab(*EXPORTS[name], name, status=2).err
    robustlab(*EXPORTS[name], f"new-{name}")
    with no_room_beyond(100):
        assert f"Cannot write {name}" in robustlab(*EXPORTS[name], name, "--force", status=2).err
    assert Path(name).read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv to hold root to file modes")
def test_a_read_only_run_can_be_read_and_not_changed(results, home):
    def attempt(*arguments):
        bound = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
        return subprocess.run([*bound, *MAIN, *arguments], capture_output=True, text=True)

    before = contents("run")
    subprocess.run(["chmod", "-R", "a-w", "run", home], check=True)
    for command in ("extend", "run", "--test", "invert"), RUN[:-2]:
        refused = attempt(*command)
        assert (refused.returncode, refused.stderr[-19:]) == (2, "Permission denied.\n")
    assert len(attempt(*PREDICT, "mlp").stdout.splitlines()) == 61
    assert contents("run") == before


def test_doctor_points_out_a_folder_that_cannot_be_written(robustlab, monkeypatch):
    assert "cannot be written" not in robustlab("doctor").out
    monkeypatch.setenv("ROBUSTLAB_HOME", "shapes.npz/home")
    assert robustlab("doctor").out.count("cannot be written") == 3


def test_a_second_process_is_turned_away(results):
    before = contents("run/models")
    with locked(Path("run")):
        second = subprocess.run([*MAIN, "extend", "run", "--test", "invert"], capture_output=True)
    assert second.returncode == 2 and b"already working" in second.stderr
    assert contents("run/models") == before


@pytest.mark.parametrize("damage", [cut_short, Path.unlink])
@pytest.mark.parametrize("file", ["run/test.npz", MLP / "predictions.npz", MLP / "record.json"])
def test_extend_mends_a_damaged_run(robustlab, results, file, damage):
    damage(Path(file))
    refusal = robustlab(*PREDICT, "mlp", status=2).err
    assert Path(file).name in refusal or "no finished model" in refusal
    assert "Training naive-bayes" not in robustlab("extend", "run").err
    assert saved_results() == results
    assert open_run(Path("run")).is_complete


@pytest.mark.parametrize(
    "change",
    [
        {"answers": lambda predicted: predicted + 3},
        {"answers": lambda predicted: predicted[:, 1:]},
        {"confidence": lambda confidence: confidence * np.nan},
    ],
)
def test_impossible_answers_are_never_reported(robustlab, results, change):
    change_arrays(MLP / "predictions.npz", **change)
    said = robustlab("figures", "run", "--section", "accuracy", "--format", "csv", "--out", "f").err
    assert "predictions.npz is damaged" in said
    tables = b"".join(contents("f").values())
    assert b"naive-bayes" in tables and b"mlp" not in tables


@pytest.mark.parametrize("damage", [cut_short, Path.unlink])
def test_damaged_weights_keep_their_scores_and_the_remedy_works(robustlab, results, damage):
    damage(MLP / "weights.npz")
    for command in (*PREDICT, "mlp"), ("extend", "run", "--test", "invert"):
        refusal = robustlab(*command, status=2).err
        assert "weights.npz" in refusal and f"delete the folder {MLP}" in refusal
    assert set(results.splitlines()) < set(saved_results().splitlines())
    shutil.rmtree(MLP)
    robustlab("extend", "run")
    assert open_run(Path("run")).is_complete


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("}", "", "manifest.json is damaged"),
        ('"train"', '"trajn"', "manifest.json is damaged: dataset.counts"),
        ('"format": 2', '"format": 3', "newer RobustLab"),
    ],
)
def test_a_manifest_that_cannot_be_read_is_left_as_it_is(robustlab, results, old, new, cause):
    manifest = Path("run/manifest.json")
    manifest.write_text(manifest.read_text().replace(old, new))
    before = contents("run")
    for command in RUN, ("extend", "run"), (*PREDICT, "mlp"), ("report", "run", "--out", "r.pdf"):
        assert cause in robustlab(*command, status=2).err
    assert contents("run") == before


def test_data_that_is_too_big_is_refused_before_anything_is_saved(robustlab, monkeypatch):
    monkeypatch.setattr(limits, "MOST_HELD", 100_000)
    monkeypatch.setattr("robustlab.data.cache.has_room", lambda size: False)
    assert "smaller working size" in robustlab(*RUN, "--size", 64, status=2).err
    assert not Path("run").exists()


@posix_only
def test_the_memory_limit_suits_a_small_computer(monkeypatch):
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 10**6, "SC_PAGE_SIZE": 4000}.get)
    assert limits.most_memory() == 3 * limits.GB


def test_running_out_of_memory_keeps_the_finished_models(robustlab, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr("sklearn.neural_network.MLPClassifier.partial_fit", exhaust)
    assert "not enough memory" in robustlab(*RUN, status=2).err
    assert "naive-bayes" in saved_results()


def test_a_model_whose_loss_is_not_a_number_gets_no_score(robustlab, monkeypatch):
    def spoilt(job, rows, epoch):
        images, targets = draw(job, rows, epoch)
        return images * np.float32("nan" if job.recipe.name == "clean" else 1), targets

    draw = TrainingJob.draw
    monkeypatch.setattr(TrainingJob, "draw", spoilt)
    failed = robustlab(*START, "clean,naive-bayes", "--out", "run", status=2)
    assert "Could not finish 'clean'. Its loss stopped being a number" in failed.err
    assert not failed.out
    assert [line.split(",")[0] for line in saved_results().splitlines()] == ["model", "naive-bayes"]


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("file", ["run/test.npz", MLP / "predictions.npz", MLP / "weights.npz"])
def test_a_received_run_runs_no_code(robustlab, results, file):
    with np.load(file) as archive:
        objects = {name: np.array([MakesAFolder()]) for name in archive}
    np.savez(file, **objects)
    assert "is damaged" in robustlab(*PREDICT, "mlp", status=2).err
    Path(file).write_bytes(pickle.dumps(MakesAFolder()))
    assert "is damaged" in robustlab(*PREDICT, "mlp", status=2).err
    assert not Path("ran").exists()


@posix_only
@pytest.mark.parametrize("name", [".lock", "results.csv", "models", "models/mlp-seed0"])
def test_a_link_in_a_received_run_is_never_written_through(robustlab, results, name):
    link, outside = Path("run", name), Path("outside").absolute()
    outside.mkdir()
    link.touch()
    link.symlink_to(link.rename(outside / "mine"))
    before = contents(outside)
    assert "leads out" in robustlab("extend", "run", "--test", "invert", status=2).err
    assert contents(outside) == before


@posix_only
def test_a_link_that_loops_costs_only_its_model(robustlab, results):
    shutil.rmtree(MLP)
    MLP.symlink_to(MLP.name)
    assert "a link that loops" in robustlab(*PREDICT, "mlp", status=2).err
    robustlab(*PREDICT, "naive-bayes")


def test_other_data_is_not_remembered_as_a_runs_own(robustlab, results):
    save_npz(make_shapes(per_class=25), Path("more.npz"), Progress())
    assert "different data" in robustlab("extend", "run", "--data", "more.npz", status=2).err
    robustlab("extend", "run")


WATCHING_WRITES = """
import json, os, sys
from robustlab import cli

def watch(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or event in ("os.mkdir", "os.rename", "os.remove", "os.utime"):
        if isinstance(arguments[0], str | os.PathLike):
            written.append(os.path.realpath(arguments[0]))

written = []
sys.addaudithook(watch)
try:
    cli.main(None)
finally:
    print(json.dumps(written))
"""


def test_extending_the_example_writes_nothing_inside_the_installation(home):
    command = ["extend", example_folder(), "--models", "naive-bayes"]
    output = subprocess.check_output([sys.executable, "-B", "-c", WATCHING_WRITES, *command])
    written = list(map(Path, json.loads(output.splitlines()[-1])))
    assert any(file.is_relative_to(home.resolve()) for file in written)
    installation = ROOT.resolve(), Path(sys.prefix).resolve()
    assert not [file for file in written if any(map(file.is_relative_to, installation))]
