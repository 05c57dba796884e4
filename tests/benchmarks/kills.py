"""Kill runs at random moments, and check that each opens and resumes to the same results.

python tests/benchmarks/kills.py [KILLS]
"""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from robustlab.data import open_dataset
from robustlab.progress import Progress
from robustlab.report import write_results
from robustlab.study import Study, is_run, open_run, run_study, save_study

MAIN = Path(__file__).parents[2] / "main.py"
STUDY = Study().changed(
    models=["naive-bayes", "clean", "mixed", "pca-denoised"],
    tests=["clean", "rotate=any+gaussian-noise=50"],
    data={"paths": ["digits-8x8"]},
    # Left to itself, as by default, the schedule gives these models different batch sizes.
)


def start(file, folder):
    """The process, from the moment that it begins to write."""
    command = [sys.executable, MAIN, "run", file, "--out", folder]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not folder.exists() and process.poll() is None:
        time.sleep(0.001)
    return process


def main(scratch, kills):
    file, moments = scratch / "study.toml", random.Random(0)
    save_study(STUDY, file)
    process, started = start(file, scratch / "whole"), time.perf_counter()
    assert process.wait() == 0
    seconds = time.perf_counter() - started
    expected = (scratch / "whole" / "results.csv").read_bytes()
    dataset, alike, killed = open_dataset(STUDY.data, Progress()), 0, 0
    while killed < kills:
        folder, moment = Path(tempfile.mkdtemp(dir=scratch)) / "run", moments.uniform(0, seconds)
        process, started = start(file, folder), time.perf_counter()
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(moment) == 0
            seconds = time.perf_counter() - started  # the machine has become less busy
        process.kill()
        if process.wait() == 0:
            continue
        killed += 1
        left = open_run(folder) if is_run(folder) else None
        write_results(run_study(STUDY, dataset, folder, Progress()))
        is_alike = (folder / "results.csv").read_bytes() == expected
        alike += is_alike and not (left and left.problems)
        print(f"{moment:5.2f} s: {len(left.models) if left else 0} models kept, alike: {is_alike}")
    print(f"{alike} of {kills} opened and resumed to the same results")
    return alike == kills


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 20))
