"""Our attack beside ART's and Foolbox's PGD, on MLPerf Tiny's ResNet-8 and CIFAR-10's test set.

python tests/benchmarks/attacks.py MODELS CIFAR10_TEST [--images 300] [--first 0] [--tflite]

MODELS holds pretrainedResnet.h5 and its two .tflite twins. adversarial-robustness-toolbox and
foolbox must be importable. Our time includes tracing and the score-only check. The peers get the
logits as a traced function, and an untimed call to warm it up; their images are not rounded.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab.data import DataRequest, Split, open_dataset
from robustlab.models.attacks.attacking import attack
from robustlab.models.examples import Examples
from robustlab.models.files.options import ModelOptions
from robustlab.progress import Progress
from robustlab.study.making import make_model
from robustlab.study.testing import file_recipe, study_of

STEPS = 40


def opened(path, dataset):
    options = ModelOptions(scaling="0..255", channels="rgb", classes=dataset.classes)
    recipe = file_recipe(path, options)
    return make_model(recipe, study_of([recipe], dataset.request), dataset, 0, Progress())[0]


def peers(model):
    import foolbox
    import keras
    import tensorflow as tf
    from art.attacks.evasion import ProjectedGradientDescent
    from art.estimators.classification import TensorFlowV2Classifier

    network = model.classifier.running.model.network
    logits = tf.function(lambda x, training=False: network(x, training=False)._keras_logits)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    wrapped = TensorFlowV2Classifier(logits, 10, (32, 32, 3), loss, clip_values=(0, 255))

    def art(images, labels, budget):
        pgd = ProjectedGradientDescent(
            wrapped, eps=budget, eps_step=budget / 4, max_iter=STEPS, batch_size=100, verbose=False
        )
        return pgd.generate(images.astype(np.float32), np.eye(10, dtype=np.float32)[labels])

    def fool(images, labels, budget):
        pgd, boxed = foolbox.attacks.LinfPGD(steps=STEPS), foolbox.TensorFlowModel(logits, (0, 255))
        parts = [
            pgd(boxed, tf.constant(x, "float32"), tf.constant(y), epsilons=budget)[1].numpy()
            for x, y in (
                (images[at:][:100], labels[at:][:100]) for at in range(0, len(images), 100)
            )
        ]
        return np.concatenate(parts)

    return {"ART": art, "Foolbox": fool}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("models", type=Path)
    parser.add_argument("data")
    parser.add_argument("--images", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="in the order of their hashes")
    parser.add_argument("--tflite", action="store_true", help="the twins at 8, and no peers")
    given = parser.parse_args()
    dataset = open_dataset(DataRequest(paths=(given.data,), train=False), Progress())
    test, rows = Examples.of(dataset, Split.TEST), slice(given.first, given.first + given.images)
    images, labels, keys = test.images(rows), test.labels[rows], test.keys[rows]

    def measure(name, model, budget, make):
        started, cpu = time.perf_counter(), time.process_time()
        changed = np.array(make(images, labels, budget), np.float32)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        right = model.probabilities(changed, Progress()).argmax(axis=1) == labels
        print(
            f"{name:30} at {budget}: {right.mean():6.1%} left, {seconds:5.1f} s ({cpu:.1f} s of "
            f"CPU), largest change {np.abs(changed - images).max():.4g}",
            flush=True,
        )

    def ours(model):
        return lambda x, y, budget: attack(model, x, y, keys, budget, Progress())[0]

    if given.tflite:
        for name in ("pretrainedResnet.tflite", "pretrainedResnet_quant.tflite"):
            model = opened(given.models / name, dataset)
            measure(name, model, 8, ours(model))
        return
    model = opened(given.models / "pretrainedResnet.h5", dataset)
    others = peers(model)
    others["Foolbox"](images[:100], labels[:100], 1)
    measure("Unchanged", model, 0, lambda x, *_: x)
    for budget in (1, 2, 8):
        for name, make in {"RobustLab": ours(model), **others}.items():
            measure(name, model, budget, make)


if __name__ == "__main__":
    main()
