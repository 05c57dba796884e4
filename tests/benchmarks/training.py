"""Training time and accuracy, against the published recipe written directly in Keras.

    python tests/benchmarks/training.py mnist usps --effort quick --effort standard --seeds 3

Times cover training with its augmentation, for clean, mixed, rotated and rotated-mixed. The plain
recipe is timed over part of an epoch and scaled up, as all its steps cost the same.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from robustlab.data import Split, open_dataset
from robustlab.models.device import start_keras
from robustlab.progress import Progress
from robustlab.study import Study, run_study

MODELS = ("clean", "mixed", "rotated", "rotated-mixed")
TESTS = ("clean", "gaussian-noise=100", "rotate=any", "rotate=any+gaussian-noise=100")
PLAIN_EPOCHS, PLAIN_BATCH = 15, 16


def plain_seconds(dataset, steps):
    import keras
    from keras import layers

    rows = dataset.indices(Split.TRAIN)
    blocks = (
        layer
        for filters in (32, 64, 128)
        for layer in (layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D())
    )
    model = keras.Sequential(
        [
            keras.Input(dataset.shape),
            *blocks,
            layers.Flatten(),
            layers.Dense(128, activation="relu"),
            layers.Dense(len(dataset.classes), activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(1e-4), "sparse_categorical_crossentropy", jit_compile=False)
    timed = rows[: steps * PLAIN_BATCH]
    images, labels = dataset.images[timed].astype(np.float32), dataset.labels[timed]
    model.fit(images[: 4 * PLAIN_BATCH], labels[: 4 * PLAIN_BATCH], PLAIN_BATCH, verbose=0)
    started = time.perf_counter()
    model.fit(images, labels, PLAIN_BATCH, verbose=0)
    return (time.perf_counter() - started) * len(rows) / len(timed) * PLAIN_EPOCHS * len(MODELS)


def print_accuracy(run):
    print(f"  {'':24}" + "".join(f"{test:>31}" for test in TESTS))
    for name in MODELS:
        repeats = [model for model in run.models if model.name == name]
        answers = np.array([[p.answers for p in model.predictions.values()] for model in repeats])
        for index, source in enumerate(run.dataset.source_names):
            right = (answers == run.test.labels)[..., run.test.sources == index]
            cells = "".join(f"{share:31.2%}" for share in right.mean(axis=(0, 2)))
            print(f"  {name + ', ' + source:24}{cells}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="+")
    parser.add_argument("--effort", action="append", choices=["quick", "standard", "thorough"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plain-steps", type=int, default=4000)
    options = parser.parse_args()

    study = Study().changed(
        data={"paths": options.data}, models=MODELS, tests=TESTS, repeats=options.seeds
    )
    dataset = open_dataset(study.data, Progress())
    device = start_keras(Progress())
    plain = plain_seconds(dataset, options.plain_steps)
    print(f"{dataset.name} on the {device.name}\nplain recipe: {plain:.0f} s")
    for effort in options.effort or ["quick"]:
        with tempfile.TemporaryDirectory() as folder:
            chosen = study.changed(training={"effort": effort})
            run = run_study(chosen, dataset, Path(folder), Progress())
        seconds = sum(model.record.seconds for model in run.models) / options.seeds
        print(f"{effort}: {seconds:.1f} s, {plain / seconds:.1f}x as fast")
        print_accuracy(run)


if __name__ == "__main__":
    main()
