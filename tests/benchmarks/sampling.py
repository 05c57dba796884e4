"""Times the default profile against `--full`, and both against a plain script.

The script is imagecorruptions and the model's own runtime, on the 19 corruptions that both have.
It brings a second OpenCV, so keep it out of the project's environment:

    uv pip install --target /tmp/peer imagecorruptions-imaug
    python -m tests.benchmarks.sampling MODEL DATA --peer /tmp/peer --scaling 0..255

MODEL is an .onnx or .tflite file that takes RGB at the size of the images in DATA's class folders.
For a model that would take hours, `--slow` keeps to the 19 and scales up the full run too.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from robustlab.analysis import Results
from robustlab.models.preprocessing import centre_and_spread
from robustlab.study import open_run, save_study
from robustlab.study.suites import profile_tests
from tests.benchmarks.sample_coverage import has_same_weakest, weakest

SHARED = (
    *("gaussian-noise", "shot-noise", "impulse-noise", "speckle-noise", "gaussian-blur"),
    *("defocus-blur", "glass-blur", "motion-blur", "zoom-blur", "snow", "frost", "fog", "spatter"),
    *("brightness", "contrast", "saturate", "elastic", "pixelate", "jpeg"),
)


def own_runtime(path):
    if path.suffix == ".onnx":
        import onnxruntime

        session = onnxruntime.InferenceSession(path)
        (image,) = session.get_inputs()
        axes = (0, 3, 1, 2) if image.shape[1] == 3 else (0, 1, 2, 3)
        return lambda batch: session.run(None, {image.name: batch.transpose(axes)})[0]
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=os.cpu_count())
    (image,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()

    def predict(batch):
        interpreter.resize_tensor_input(image["index"], batch.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(image["index"], batch)
        interpreter.invoke()
        return interpreter.get_tensor(scores["index"])

    return predict


def plain_script(model, files, scaling):
    """Seconds, leaving out its imports and the compiling of its corruptions."""
    import imagecorruptions

    predict, (centre, spread) = own_runtime(model), centre_and_spread(scaling)
    names = imagecorruptions.get_corruption_names("all")
    for name in names:
        imagecorruptions.corrupt(np.asarray(Image.open(files[0])), corruption_name=name)
    started = time.perf_counter()
    images = [np.asarray(Image.open(file)) for file in files]
    for name, severity in [(None, 0), *((name, n) for name in names for n in range(1, 6))]:
        for start in range(0, len(images), 100):
            batch = images[start : start + 100]
            if name:
                batch = [imagecorruptions.corrupt(each, severity, name) for each in batch]
            predict(((np.stack(batch) - centre) / spread).astype(np.float32)).argmax(axis=1)
    return time.perf_counter() - started


def timed(title, *arguments):
    """Seconds from the command to its end, with nothing cached; and those spent on its tests."""
    with TemporaryDirectory() as home:
        started, said = time.perf_counter(), []
        command = [sys.executable, "main.py", *map(str, arguments)]
        environment = os.environ | {"ROBUSTLAB_HOME": home}
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=environment, **pipes) as process:
            said += ((time.perf_counter() - started, line) for line in process.stderr)
        assert process.returncode == 0, said[-1]
        seconds = time.perf_counter() - started

    def when(*words):
        return next(at for at, line in said if any(word in line for word in words))

    print(f"{title}: {seconds:.1f} s; the first score after {when(' right on '):.1f} s", flush=True)
    return seconds, when("Finding where", "Drawing figures") - when("Testing ")


def on_shared(run, data, out, *, sampled):
    tests = [each for each in profile_tests() if all(s.name in SHARED for s in each.steps)]
    study = open_run(run).study.changed(data={"paths": [str(data.absolute())]}, tests=tests)
    save_study(study.changed(sampled=tests * sampled), file := out.with_suffix(".toml"))
    return timed(out.name, "run", file, "--out", out)


def whole_profile(test, data, out):
    default, _ = timed("default", *test, "--data", data, "--out", out / "default")
    full, _ = timed("full", *test, "--data", data, "--full", "--out", out / "full")
    ours, truth = (Results(open_run(out / name)) for name in ("default", "full"))
    for results in (ours, truth):
        print("Weakest:", *weakest(results, results.baseline))
    print(f"The same but for ties: {has_same_weakest(ours, truth, ours.baseline)}")
    print(f"Default against full: {full / default:.1f}x")


def main(given):
    out, files = given.out, sorted(given.data.glob("*/*"))
    some, part = files[:: given.every], out / "part"
    scale = len(files) / len(some)
    for file in some:
        (part / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, part / file.parent.name)
    test = ("test", given.model, "--scaling", given.scaling, "--channels", "rgb")
    timed("clean", *test, "--data", part, "--test", "clean", "--out", out / "clean")
    run = out / "clean"
    if given.slow:
        full = scale * on_shared(run, part, out / "shared-full", sampled=False)[1]
    else:
        whole_profile(test, given.data, out)
        full, _ = on_shared(run, given.data, out / "shared-full", sampled=False)
    default, _ = on_shared(run, given.data, out / "shared-default", sampled=True)
    sys.path.append(given.peer)
    script = scale * plain_script(given.model, some, given.scaling)
    print(f"On the 19: the script {script:.0f} s, from {len(some):,} images; full {full:.0f} s")
    print(f"Default against full: {full / default:.1f}x")
    print(f"Against the script: default {script / default:.1f}x, full {script / full:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--scaling", required=True)
    parser.add_argument("--every", type=int, default=10, help="the script takes one image in N")
    parser.add_argument("--slow", action="store_true")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the runs")
    main(parser.parse_args())
