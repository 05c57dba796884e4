"""Memory over many quick runs in one process, as in a long sitting at the window.

python tests/benchmarks/memory.py digits --trainings 30
"""

import argparse
import resource
import tempfile
from itertools import cycle
from pathlib import Path

from robustlab.data import open_dataset
from robustlab.progress import Progress
from robustlab.study import load_study, run_study


def megabytes_now():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="+")
    parser.add_argument("--trainings", type=int, default=30)
    options = parser.parse_args()

    study = load_study("four-models").changed(
        data={"paths": options.data}, training={"effort": "quick"}
    )
    dataset = open_dataset(study.data, Progress())
    for seed, recipe in zip(range(options.trainings), cycle(study.models)):
        with tempfile.TemporaryDirectory() as folder:
            run_study(study.changed(models=[recipe], seed=seed), dataset, Path(folder), Progress())
        print(f"{seed + 1:3} {recipe.name:14} {megabytes_now():5.0f} MB", flush=True)
    print(f"peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
