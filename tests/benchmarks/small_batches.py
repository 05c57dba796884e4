"""Time each kind of network on 1 to 8 images against 16. No smaller batch should take longer.

python tests/benchmarks/small_batches.py
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab.data import Split
from robustlab.models.examples import Examples
from robustlab.models.model import train_model
from robustlab.models.pretrained.weights import MEGABYTES
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress
from robustlab.study import Study, find_recipe
from tests.shapes import make_shapes

SIZES = (*range(1, 9), 16)
DATA = make_shapes(40, (28, 28, 1))
RANDOM = np.random.default_rng(0)


def trained(recipe, **training):
    splits = (Examples.of(DATA, split) for split in (Split.TRAIN, Split.VALIDATION))
    return train_model(
        TrainingJob(recipe, Training(epochs=20, **training), *splits, 0), Progress()
    )[0]


def models(scratch):
    clean = find_recipe("clean")
    for network in ("compact", "deep", "original", "equivariant"):
        yield network, trained(clean, network=network)
    for backbone in MEGABYTES:
        yield backbone, trained(clean, network="pretrained", backbone=backbone)
    trained(clean, network="deep").classifier.as_keras().save(path := scratch / "theirs.keras")
    file = {"name": "theirs", "file": {"path": str(path), "scaling": "0..255"}}
    yield "a .keras file", trained(Study().changed(models=[file]).models[0])


def predict(model, size):
    # New images each time, since a backbone remembers those that it has seen.
    model.probabilities(RANDOM.integers(0, 256, (size, *DATA.shape), np.uint8), Progress())


with tempfile.TemporaryDirectory() as folder:
    print(f"{'Milliseconds for':40}", *(f"{size:7}" for size in SIZES))
    slower = False
    for name, model in models(Path(folder)):
        times = [min(timeit.repeat(partial(predict, model, n), number=1, repeat=15)) for n in SIZES]
        print(f"{name:40}", *(f"{1000 * each:7.2f}" for each in times))
        slower |= max(times) > times[-1]
    sys.exit(slower)
