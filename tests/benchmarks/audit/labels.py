"""How many of the first suspect labels are really wrong.

python tests/benchmarks/audit/labels.py crowd CIFAR10_FOLDER CROWD_LABELS.csv   (about 5 minutes)
python tests/benchmarks/audit/labels.py swapped FOLDER
python tests/benchmarks/audit/labels.py mnist MNIST_FOLDER LABEL_ERRORS.csv

`crowd` also ranks the same predictions with cleanlab, if that is installed.
"""

import csv
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[3]))

from robustlab.analysis import audit
from robustlab.analysis.audit import description
from robustlab.data import DataRequest, Split, open_dataset
from robustlab.progress import Progress

PROGRESS = Progress()


def described(path):
    dataset = open_dataset(DataRequest(paths=(str(path),)), PROGRESS)
    backbone = audit.fetch_backbone(dataset, PROGRESS, may_download=True)
    return dataset, audit.describe(dataset, backbone, PROGRESS)


def crowd(scratch, folder, table):
    (scratch / "train").symlink_to(Path(folder, "train").resolve())
    wall, cpu = time.perf_counter(), time.process_time()
    dataset, found = described(shutil.copy(table, scratch / "labels.csv"))
    rankings = {"RobustLab": audit.audit_labels(found).rows}
    print(f"{time.perf_counter() - wall:.0f} s, {time.process_time() - cpu:.0f} s of CPU")
    true = [dataset.classes.index(dataset.origin(row).split("/")[1]) for row in range(len(dataset))]
    is_wrong = dataset.labels != true
    print(f"Accuracy on the true labels: {(found.probabilities.argmax(axis=1) == true).mean():.1%}")
    with suppress(ImportError):
        from cleanlab.filter import find_label_issues

        for way in "self_confidence", "normalized_margin":
            rankings[f"cleanlab, {way}"] = find_label_issues(
                dataset.labels, found.probabilities, return_indices_ranked_by=way, n_jobs=1
            )
    for name, rows in rankings.items():
        counts = (100, 1000, 2000, 4505)
        print(name, *(f"first {n:,}: {is_wrong[rows[:n]].mean():.1%}" for n in counts), sep="   ")


def swapped(scratch, folder):
    """5% of the labels, five times over. The images are described once."""
    (scratch / "images").symlink_to(Path(folder).resolve())
    dataset = open_dataset(DataRequest(paths=(folder,)), PROGRESS)
    count, classes, shares = round(0.05 * len(dataset)), len(dataset.classes), []
    extract, extractors = description._all_features, []
    once = cache(lambda: extract(extractors[0], PROGRESS))
    description._all_features = lambda extractor, _: extractors.append(extractor) or once()
    for seed in range(10, 15):
        random, labels = np.random.default_rng(seed), dataset.labels.copy()
        rows = random.choice(len(labels), count, replace=False)
        labels[rows] = (labels[rows] + random.integers(1, classes, count)) % classes
        lines = (f"images/{dataset.origin(at)},{dataset.classes[n]}" for at, n in enumerate(labels))
        (scratch / "labels.csv").write_text("\n".join(["image,label", *lines]))
        noisy, found = described(scratch / "labels.csv")
        assert np.array_equal(noisy.labels, labels)
        shares.append(np.isin(audit.audit_labels(found).rows[:count], rows).mean())
    print(f"Of the first {count}: {np.mean(shares):.1%}", np.round(shares, 3))


def mnist(_, folder, table):
    dataset, found = described(folder)
    with Path(table).open() as file:
        known = [int(row["test_index"]) for row in csv.DictReader(file)]
    known, rows = dataset.indices(Split.TEST)[known], audit.audit_labels(found).rows
    tests = rows[dataset.splits[rows] == Split.TEST]
    print(f"{len(rows)} suspects. Of {len(known)} known errors,")
    print(f"{np.isin(known, rows[:100]).sum()} are in the first 100 of all images, and")
    print(f"{np.isin(known, tests[:100]).sum()} in the first 100 of the {len(tests)} test images")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"crowd": crowd, "swapped": swapped, "mnist": mnist}[sys.argv[1]](
            Path(temporary), *sys.argv[2:]
        )
