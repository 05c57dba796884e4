"""Uses a frozen app as people do, because a build can succeed and still lack a module.

It also takes a virtual environment that RobustLab is installed in: see installs.py.

python -m tests.packaging.smoke dist/RobustLab
"""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from PIL import Image

from robustlab.study.runs.versions import library_versions
from tests.data.dicom_files import dicom
from tests.data.making import arrow_table, encoded, put, workbook
from tests.models.outside_models import (
    import_keras,
    save_linear_onnx,
    save_stripes,
    save_tflite,
    save_tiny_resnet,
)

CLASSES = ("flat", "猫")
RAW = ("--scaling", "0..255", "--channels", "rgb")
AS_TRAINED = ("--scaling", "0..1", "--channels", "rgb")
PATIENCE_SECONDS = 900
# What a system needs to run any program. PATH is not among them, so no Python can be found.
KEPT_VARIABLES = (
    "DISPLAY",
    "XAUTHORITY",
    "SYSTEMROOT",
    "WINDIR",
    "USERNAME",
    "PYTHONPYCACHEPREFIX",
)


class App:
    def __init__(self, installation, scratch):
        places = (installation / each for each in ("Contents/MacOS", "bin", "Scripts", "."))
        programs = next(filter(Path.is_dir, places))
        self.console = programs / "robustlab"
        self.windowed = next(programs.glob("robustlab-window*"), self.console)
        self.scratch = scratch
        self.environment = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "TEMP", "PATH", "ROBUSTLAB_HOME"):
            self.environment[name] = str(scratch)

    def __call__(self, *arguments):
        print("robustlab", *arguments, flush=True)
        done = subprocess.run(
            [self.console, *arguments],
            cwd=self.scratch,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


def save_samples(folder):
    """Photos in several formats, an ONNX model that tells them apart, and a backbone."""
    stripes = np.load(save_stripes(folder / "stripes.npz"))
    images, labels = stripes["x"], stripes["y"]
    images[labels == 1, ..., 0] //= 4
    suffixes = ("jpg", "png", "webp", "tiff", "bmp")
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        path = folder / "photos" / CLASSES[label] / f"{number}.{suffixes[number % len(suffixes)]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    shutil.copy(Path(__file__).with_name("stripes.heic"), folder / "photos" / CLASSES[0])
    save_linear_onnx(folder / "theirs.onnx", (images / 255).astype(np.float32), labels)
    keras = import_keras()
    network = keras.Sequential(
        [keras.Input(images.shape[1:]), keras.layers.Flatten(), keras.layers.Dense(2)]
    )
    means = np.stack([images[labels == label].mean(axis=0).ravel() / 255 for label in (0, 1)])
    network.set_weights([means.T, -(means**2).sum(axis=1) / 2])
    network.save(folder / "theirs.h5")
    save_tflite(folder / "theirs.tflite", network)
    save_tiny_resnet(folder)
    many = dict(np.load(save_stripes(folder / "many.npz", (300, 300))))
    many["x"][many["y"] == 1, ..., 0] //= 4
    np.savez(folder / "many.npz", **many)
    files = [encoded(image) for image in images]
    arrow_table(folder / "photos.parquet", image=files, label=labels.tolist())
    for number, image in enumerate(images[::10]):
        put(folder / "scans" / f"{number}.dcm", dicom(image[..., 0].copy()))
    rows = [["file", "label"], *([f"{n}.dcm", CLASSES[n % 2]] for n in range(len(images[::10])))]
    workbook(folder / "scans" / "labels.xlsx", labels=rows)


@contextmanager
def model_hub(weights):
    """Stands in for huggingface.co, on this computer."""

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", '"tag"')
            self.send_header("Content-Length", str(len(weights)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def check_data(app):
    assert "The CPU was chosen" in app("doctor", "--cpu")
    photos = json.loads(app("inspect", "photos", "--json"))
    assert (tuple(photos["classes"]), photos["skipped"]) == (CLASSES, []), photos
    assert len(json.loads(app("inspect", "digits", "--json"))["classes"]) == 10
    for path in ("photos.parquet", "scans"):
        assert len(json.loads(app("inspect", path, "--json"))["classes"]) == 2


def check_training(app):
    quick = ("--data", "photos", "--size", "32", "--effort", "quick", "--test", "jpeg@3")
    app(
        "run",
        *quick,
        "--models",
        "clean,theirs.onnx,nearest-neighbours",
        "--out",
        "first",
        *AS_TRAINED,
    )
    app("export", "first", "--model", "clean", "--out", "mine.keras")
    quick += ("--network", "pretrained")
    app("run", *quick, "--models", "pca-denoised,mine.keras", "--out", "second", *RAW)
    scores = {}
    for run in ("first", "second"):
        table = (app.scratch / run / "results.csv").read_text("utf-8-sig")
        scores |= {row["model"]: float(row["accuracy"]) for row in read_rows(table)}
    assert len(scores) == 5 and min(scores.values()) > 0.8, scores
    manifest = json.loads((app.scratch / "first" / "manifest.json").read_bytes())
    assert manifest["versions"] == library_versions(), manifest["versions"]
    predictions = read_rows(app("predict", "first", "photos", "--model", "theirs"))
    assert {row["label"] for row in predictions} == set(CLASSES), predictions


def check_testing(app):
    models = ("theirs.onnx", "theirs.tflite", "theirs.h5")
    gate = ("--require", "clean>=80", "--junit", "gate.xml", "--json")
    verdict = app("test", *models, "--data", "photos", "--test", "jpeg@3", *AS_TRAINED, *gate)
    assert json.loads(verdict)["recommended"] == "theirs.onnx", verdict


def check_sampling(app):
    def counts():
        rows = read_rows((app.scratch / "sampled" / "results.csv").read_text("utf-8-sig"))
        assert len(rows) > 140, len(rows)
        return {int(row["n"]) for row in rows}

    app("test", "theirs.onnx", "--data", "many.npz", "--out", "sampled", *AS_TRAINED)
    assert min(counts()) < max(counts()) == 600, counts()
    app("extend", "sampled", "--full")
    assert counts() == {600}, counts()


def check_studies(app):
    app("audit", "photos", "--map", "--no-download", "--out", "audit")
    app("explain", "first", "--model", "clean", "--test", "jpeg@3")
    app("calibration", "first")
    assert json.loads(app("diagnose", "photos", "photos", "--json"))["condition"] == "clean"
    app("fix", "second", "--model", "pca-denoised", "--against", "fog@3")
    app("extend", "first", "--test", "attack=8")


def check_exports(app):
    for name in ("small.onnx", "small.tflite"):
        assert "in int8" in app("export", "first", "--model", "clean", "--out", name, "--int8")
    marks = {"svg": b"<svg", "pdf": b"%PDF", "html": b"<svg"}
    for kind in ("svg", "pdf"):
        app("figures", "first", "--format", kind, "--out", kind, "--section", "accuracy")
        figures = list((app.scratch / kind).iterdir())
        assert figures and all(marks[kind] in figure.read_bytes() for figure in figures)
    for kind in ("html", "pdf"):
        app("report", "first", "--out", f"report.{kind}")
        assert marks[kind] in (app.scratch / f"report.{kind}").read_bytes()


def check_windows(app):
    check_window(app, b"StartPage")
    check_window(app, b"ModelCard", "open", "first")


def check_window(app, widget, *arguments):
    """It paints that widget, and logs no error while it loads its libraries."""
    environment = app.environment | {
        "QT_LOGGING_RULES": "qt.widgets.painting=true",
        "QT_FORCE_STDERR_LOGGING": "1",
    }
    if sys.platform == "linux" and "DISPLAY" not in environment:
        environment["QT_QPA_PLATFORM"] = "offscreen"
    output = app.scratch / "window.txt"
    with output.open("wb") as file:
        window = subprocess.Popen(
            [app.windowed, *arguments], cwd=app.scratch, env=environment, stderr=file
        )
    try:
        started = time.monotonic()
        while widget not in (said := output.read_bytes()):
            assert window.poll() is None and time.monotonic() - started < PATIENCE_SECONDS, said
            time.sleep(0.02)
        seconds = time.monotonic() - started
        print(f"{widget.decode()} was painted after {seconds:.1f} s.")
        time.sleep(5 + 2 * seconds)
        assert window.poll() is None, output.read_bytes()
    finally:
        window.terminate()
        window.wait(PATIENCE_SECONDS)
    log = (app.scratch / "window.log").read_text("utf-8")
    assert "Traceback" not in log, log


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def changed_times(folder):
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def main(installation):
    before = changed_times(installation)
    with tempfile.TemporaryDirectory() as folder:
        app = App(installation, Path(folder))
        save_samples(app.scratch)
        with model_hub((app.scratch / "model.safetensors").read_bytes()) as address:
            app.environment |= {"HF_ENDPOINT": address, "NO_PROXY": "127.0.0.1"}
            for check in (
                check_data,
                check_training,
                check_testing,
                check_sampling,
                check_exports,
                check_studies,
                check_windows,
            ):
                check(app)
    changed = changed_times(installation).items() ^ before.items()
    assert not changed, f"The app wrote inside its installation: {changed}"
    print("The app works.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
