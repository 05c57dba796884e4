"""The CPU time and memory of each command that works on a dataset or a finished run.

    python tests/benchmarks/commands.py RUN MODEL DATA FIELD [COMMAND ...]

DATA is the run's dataset, and FIELD a folder of other photos. The dataset's cache starts cold.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

MAIN = Path(__file__).parents[2] / "main.py"


def commands(run, model, data, field):
    return {
        "inspect": [data],
        "corrupt": [data, "fog@3", "--out", "foggy"],
        "audit": [data, "--no-download", "--out", "audit"],
        "diagnose": [data, field],
        "predict": [run, field, "--model", model],
        "explain": [run, "--model", model, "--out", "explained.png"],
        "export": [run, "--model", model, "--out", "model.onnx"],
        "report": [run, "--out", "report.pdf"],
        "figures": [run, "--out", "figures"],
    }


def main(run, model, data, field, *only):
    run, data, field = (Path(p).resolve() if Path(p).exists() else p for p in (run, data, field))
    print(f"{'':10}{'CPU s':>8}{'wall s':>8}{'MB':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ROBUSTLAB_HOME"] = scratch
        for name, arguments in commands(run, model, data, field).items():
            if only and name not in only:
                continue
            start, log = perf_counter(), Path(scratch, "log")
            with log.open("w") as file:
                command = [sys.executable, MAIN, name, *arguments]
                process = subprocess.Popen(command, cwd=scratch, stdout=file, stderr=file)
                _, status, used = os.wait4(process.pid, 0)
            figures = (used.ru_utime + used.ru_stime, perf_counter() - start, used.ru_maxrss / 1e3)
            failure = log.read_text().splitlines()[-1] if status else ""
            print(f"{name:10}", *(f"{each:7.1f}" for each in figures), failure, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
