"""The whole of `robustlab run`, from start to saved figures, against commit 7331236.

    git worktree add ../older 7331236
    python tests/benchmarks/first_run.py ../older --seeds 5
    python tests/benchmarks/first_run.py ../older --data ants-bees --network pretrained

Both train the four models and score them under the `default` tests, each time with an empty cache
of images. The older one is copied, and its slow batch of one image is mended in the copy. Only it
is told the network: today's finds that by a trial, which is timed. Download the backbones first.
"""

import argparse
import compileall
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MODELS = ("clean", "mixed", "rotated", "pca-denoised")
CONDITIONS = ("clean", "gaussian-noise=50", "gaussian-noise=100", "rotate=any")
MENDED = """

def padded(model, batch):
    return model.predict_on_batch(batch.repeat(2, 0) if len(batch) == 1 else batch)[: len(batch)]
"""


def mended_copy(older, copy):
    shutil.copytree(older, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for name in ("network.py", "backbone.py"):
        file = copy / "robustlab" / "models" / name
        code, count = re.subn(r"(self\.\w+)\.predict_on_batch\(", r"padded(\1, ", file.read_text())
        assert count == 1, f"{older} is not commit 7331236"
        file.write_text(code + MENDED)
    return copy


def run(checkout, options):
    """Seconds, and the accuracy of each model under each condition."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"ROBUSTLAB_HOME": home, "PYTHONPATH": str(checkout)}
        command = [sys.executable, checkout / "main.py", "run", *options, "--out", f"{home}/run"]
        started = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        assert done.returncode == 0, done.stderr
        with Path(home, "run", "results.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["subset"] == "all"]
    scores = {(row["model"], row["condition"]): 100 * float(row["accuracy"]) for row in rows}
    return seconds, [[scores[model, condition] for condition in CONDITIONS] for model in MODELS]


def show(name, results):
    seconds, scores = map(np.array, zip(*results, strict=True))
    print(f"\n{name}: {np.median(seconds):.1f} s, the median of {seconds.round(1).tolist()}")
    print(f"{'Mean (range), %':16}", *(f"{each:>20}" for each in CONDITIONS))
    for model, own in zip(MODELS, scores.transpose(1, 2, 0), strict=True):
        cells = (f"{each.mean():.1f} ({each.min():.1f}-{each.max():.1f})" for each in own)
        print(f"{model:16}", *(f"{cell:>20}" for cell in cells))
    return np.median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("older", type=Path)
    parser.add_argument("--data", default="digits")
    parser.add_argument("--network", default="compact", help="For the older checkout.")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    shared = ["--data", given.data, "--models", ",".join(MODELS), "--test", "default"]
    with tempfile.TemporaryDirectory() as scratch:
        older, today = mended_copy(given.older, Path(scratch, "older")), Path(__file__).parents[2]
        # As an installation would.
        for checkout in (older, today):
            compileall.compile_dir(checkout / "robustlab", quiet=1)
        before, now = [], []
        for seed in range(given.seeds):
            options = [*shared, "--seed", str(seed)]
            before.append(run(older, [*options, "--network", given.network]))
            now.append(run(today, options))
    ratio = show("Commit 7331236", before) / show("Today", now)
    print(f"\n{ratio:.2f} times as fast")


if __name__ == "__main__":
    main()
