"""Every network of some runs in ONNX and TFLite, in float and int8, beside the app's own labels.

python tests/benchmarks/exports.py RUN...
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from robustlab.data import open_dataset
from robustlab.errors import RobustLabError
from robustlab.progress import Progress
from robustlab.study import open_run
from robustlab.study.exporting import export_from_run, why_not_exportable


def described(export):
    clean, *corrupted = export.checks
    same, images = sum(c.same for c in export.checks), sum(c.images for c in export.checks)

    def change(checks):
        gained = sum(check.export.right - check.original.right for check in checks)
        return f"{100 * gained / sum(check.images for check in checks):+.1f}"

    return (
        f"{export.size / 1e6:.2f} MB, same label {same}/{images}, "
        f"largest gap {max(check.gap for check in export.checks):.1g}, "
        f"points clean {change([clean])} corrupted {change(corrupted)} {export.scheme}"
    )


def main(folders, scratch):
    for run in map(open_run, folders):
        dataset = open_dataset(run.study.data, Progress())
        models = [model for model in run.models if not why_not_exportable(model)]
        for model, int8, suffix in product(models, (False, True), (".onnx", ".tflite")):
            path, started = scratch / f"model{suffix}", time.process_time()
            try:
                said = described(export_from_run(run, model, dataset, path, Progress(), int8=int8))
            except RobustLabError as error:
                said = str(error)
            seconds = time.process_time() - started
            print(f"{run.folder.name} {model.name}{suffix}, {seconds:.0f} s: {said}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(map(Path, sys.argv[1:]), Path(folder))
