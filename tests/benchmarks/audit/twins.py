"""The search for twins: what it finds of ciFAIR's, and what it costs.

python tests/benchmarks/audit/twins.py key CIFAR10_FOLDER DUPLICATES.csv   (and CleanVision's)
python tests/benchmarks/audit/twins.py loading FOLDER
python tests/benchmarks/audit/twins.py scaling CIFAR10_FOLDER

Each timing starts with an empty cache. The thresholds were set on the key's odd-numbered rows.
"""

import csv
import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[3]))

from robustlab.analysis.audit import audit_duplicates
from robustlab.data import DataRequest, open_dataset
from robustlab.data.audit.twins import find_twins
from robustlab.images import image_keys
from robustlab.progress import Progress


def opened(folder, **settings):
    return open_dataset(DataRequest(paths=(folder,), **settings), Progress())


@contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROBUSTLAB_HOME"] = home
        yield


@contextmanager
def timed(name):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{name}: {time.perf_counter() - wall:.2f} s, {sum(os.times()[:4]) - cpu:.2f} s of CPU")


def key(folder, table):
    with Path(table).open() as file:
        known = [row["test"] for row in csv.DictReader(file)]

    def judge(flagged):
        hits = np.isin(known, list(flagged))
        print(
            f"  {len(flagged)} test images flagged, {hits.sum()} of them in the key "
            f"({hits[::2].sum()} in the half that set the method, {hits[1::2].sum()} in the other)"
        )

    with empty_cache(), timed("RobustLab, from the files"):
        dataset = opened(folder)
        found = audit_duplicates(dataset, Progress())
    judge(set(map(dataset.origin, found.leaked())))
    print("With twins within the test set:")
    judge({name for name in map(dataset.origin, found.pairs.ravel()) if name.startswith("test/")})
    with suppress(ImportError):
        from cleanvision import Imagelab

        kinds = ("near_duplicates", "exact_duplicates")
        with timed("CleanVision"):
            lab = Imagelab(folder, verbose=False)
            lab.find_issues({kind: {} for kind in kinds}, verbose=False)
        sets = [each for kind in kinds for each in lab.info[kind]["sets"]]
        names = [[Path(path).relative_to(folder).as_posix() for path in each] for each in sets]
        judge({name for each in names if max(each) > "train" for name in each if name < "train"})


def loading(folder):
    with empty_cache():
        opened(folder, groups="none")  # so that both find the files in memory
    for groups in "none", "auto":
        with empty_cache():
            for state in "first", "cached":
                with timed(f"groups={groups}, {state}"):
                    opened(folder, groups=groups)


def scaling(folder):
    """The 600,000 are the photos rotated, upside down, inverted and rolled, so none is a copy."""
    with empty_cache():
        dataset = opened(folder, groups="none", colour="grey")
    views = [np.rot90(dataset.images, turns, (1, 2)) for turns in range(4)]
    views += [255 - view for view in views] + [np.roll(view, 16, 1) for view in views[:2]]
    everything = np.concatenate(views), np.tile(dataset.labels, 10)
    for count in 6_000, 60_000, 600_000:
        rows = slice(0, 60_000, 10) if count == 6_000 else slice(count)
        images, labels = (each[rows] for each in everything)
        keys = image_keys(images)
        with empty_cache(), timed(f"{count:,} images"):
            find_twins(lambda images=images: images, keys, labels, Progress())


if __name__ == "__main__":
    {"key": key, "loading": loading, "scaling": scaling}[sys.argv[1]](*sys.argv[2:])
