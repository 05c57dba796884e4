"""Train 30 small models with assorted preprocessing, and settle each with no hints.

ROBUSTLAB_TEST_DATA=... python tests/benchmarks/preprocessing.py SEED [--mix usual] [--train-only]

A model is wrong in silence if its accuracy as settled is more than 3 points from its accuracy
with the true preprocessing, on clean images or under any of `CONDITIONS`. None should be, and at
most a quarter should need the question. The models are kept in the temporary folder.

The `hard` mix has many rare scalings, shuffled classes, half-trained networks and a change of
camera. In the `usual` mix the rare cases are rare, and every network is trained to the end.
"""

import argparse
import gzip
import io
import os
import sys
import tarfile
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab.corruptions import Condition, corrupt
from robustlab.data import ImageSpec
from robustlab.images import image_keys
from robustlab.models.examples import Task
from robustlab.models.files.classifier import ImportedClassifier, RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.vetting import check_model_file
from robustlab.models.settling import Sample, Undecided, settle
from robustlab.progress import Progress
from tests.models.outside_models import import_keras, save_tflite

CACHE = Path(tempfile.gettempdir()) / "robustlab-preprocessing"
CONDITIONS = (
    *("clean", "contrast@2", "contrast@4", "brightness@3", "fog@3", "saturate@3"),
    *("gaussian-noise@3", "defocus-blur@2", "jpeg@3", "rotate@2"),
)
MOST_DIFFERENCE = 0.03
TO_THE_END = 1500
"""Steps, over which the learning rate falls to nothing."""

# Each list is shuffled by the seed, and they are then zipped together.
HARD = {
    "data": {"signs": 6, "wide signs": 4, "cifar": 8, "mnist": 6, "amazon": 4, "webcam": 2},
    "scaling": {
        **{"0..1": 9, "0..255": 3, "-1..1": 4, "imagenet": 4, "caffe": 1},
        **{"own": 4, "well-known": 2, "unusual": 3},
    },
    "bgr": {True: 5, False: 25},
    "crop": {True: 15, False: 15},
    "shuffled": {True: 3, False: 27},
    "momentum": {None: 15, 0.99: 8, 0.9: 7},
    "steps": {150: 10, 600: 20},
    "head": {"flat": 15, "hidden": 15},
    "softmax": {True: 20, False: 10},
    "suffix": {"keras": 24, "tflite": 6},
}
USUAL = HARD | {
    "data": {"signs": 6, "wide signs": 4, "cifar": 8, "mnist": 6, "amazon": 6},
    "scaling": {
        **{"0..1": 11, "0..255": 3, "-1..1": 4, "imagenet": 6, "caffe": 1},
        **{"own": 2, "well-known": 2, "unusual": 1},
    },
    "bgr": {True: 3, False: 27},
    "shuffled": {True: 1, False: 29},
    "steps": {TO_THE_END: 30},
}
MIXES = {"hard": (HARD, 0), "usual": (USUAL, 50)}
"""Each with the number of its first model."""


@dataclass(frozen=True)
class Plan:
    seed: int
    data: str
    scaling: str
    bgr: bool
    crop: bool
    shuffled: bool
    momentum: float | None
    """Of its batch normalisations, if it has any."""
    steps: int
    head: str
    softmax: bool
    suffix: str

    @property
    def path(self):
        return CACHE / f"{self.seed}.{self.suffix}"

    @property
    def order(self):
        """The output for each class."""
        return np.random.default_rng(self.seed).permutation(10) if self.shuffled else np.arange(10)

    def framed(self, photos):
        if photos.shape[1] <= 32:
            return photos
        fit = ImageOps.fit if self.crop else Image.Image.resize
        return np.stack([fit(Image.fromarray(each), (32, 32), Image.BILINEAR) for each in photos])

    def inputs(self, photos):
        pixels = self.framed(photos)[..., :: -1 if self.is_bgr else 1] / np.float32(255)
        mean, deviation = self.constants()
        return ((pixels - mean) / deviation).astype(np.float32)

    @property
    def is_bgr(self):
        return self.data != "mnist" and (self.bgr or self.scaling == "caffe")

    @cache  # noqa: B019
    def constants(self):
        grey = self.data == "mnist"
        if self.scaling == "own":
            pixels = self.framed(dataset(self.data)[0][:1000])[..., :: -1 if self.is_bgr else 1]
            axes = (0, 1, 2) if self.seed % 2 else None
            return pixels.mean(axes) / 255, pixels.std(axes) / 255
        random = np.random.default_rng(self.seed)
        unusual = [(0.5, 1), (0.5, 1 / 255), (random.uniform(0.2, 0.7), random.uniform(0.1, 0.6))]
        cifar = [0.4914, 0.4822, 0.4465], [0.2023, 0.1994, 0.2010]
        both = {
            "0..1": (0, 1),
            "0..255": (0, 1 / 255),
            "-1..1": (0.5, 0.5),
            "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
            "caffe": ([0.4076, 0.458, 0.485], 1 / 255),
            "well-known": (0.1307, 0.3081) if grey else cifar,
            "unusual": unusual[random.choice([0, 1, 2, 2])],
        }[self.scaling]
        return [np.mean(each) if grey else np.array(each) for each in both]

    def __str__(self):
        words = [self.data, self.scaling, "BGR" * self.is_bgr, "shuffled" * self.shuffled]
        words += ["crop" * (self.crop and self.data == "wide signs"), f"{self.steps} steps"]
        return ", ".join(filter(None, [*words, "BN" * bool(self.momentum), self.suffix]))


def plans(seed, mix):
    make_up, first = MIXES[mix]
    random = np.random.default_rng(seed + first)
    columns = {name: [*Counter(counts).elements()] for name, counts in make_up.items()}
    for column in columns.values():
        random.shuffle(column)
    return [
        Plan(100 * seed + first + row, **{name: column[row] for name, column in columns.items()})
        for row in range(30)
    ]


def read_archive(name, inside="", side=None):
    images, names = [], []
    with tarfile.open(Path(os.environ["ROBUSTLAB_TEST_DATA"], name)) as archive:
        for member in archive:
            if member.name.lower().endswith((".jpg", ".png")) and inside in member.name:
                image = Image.open(io.BytesIO(archive.extractfile(member).read())).convert("RGB")
                images.append(image.resize((side, side), Image.BOX) if side else image)
                names.append(Path(member.name).parent.name)
    return np.stack(images), np.unique(names, return_inverse=True)[1]


def read_mnist():
    folder = Path(os.environ["ROBUSTLAB_TEST_DATA"], "mnist")
    images, labels = (gzip.decompress(path.read_bytes()) for path in sorted(folder.glob("t10k*")))
    return np.frombuffer(images, "u1", offset=16).reshape(-1, 28, 28, 1), np.array([*labels[8:]])


@cache
def dataset(name):
    """Training photos and labels, then test photos and labels."""
    if name == "wide signs":
        train, known, test, labels = dataset("signs")
        return train[:, 8:-8], known, test[:, 8:-8], labels
    path = CACHE / f"{name}.npz"
    if not path.exists():
        images, labels = {
            "signs": lambda: read_archive("signs.tar.gz", side=64),
            "cifar": lambda: read_archive("cifar10-test.tar.gz"),
            "mnist": read_mnist,
        }.get(name, lambda: read_archive("office.tar.gz", name, side=32))()
        rows = np.random.default_rng(0).permutation(len(labels))
        np.savez(path, images=images[rows], labels=labels[rows])
    with np.load(path) as stored:
        images, labels = stored["images"], stored["labels"]
    if name == "webcam":  # a real shift: trained on shop pictures
        return *dataset("amazon")[:2], images, labels
    tested = 1000 if len(labels) > 5000 else 300
    return images[tested:], labels[tested:], images[:tested], labels[:tested]


def train(plan):
    keras = import_keras()
    keras.utils.set_random_seed(plan.seed)
    layers, (photos, labels, _, _) = keras.layers, dataset(plan.data)
    inputs = plan.inputs(photos)
    body = []
    for filters in (12, 24):
        normalised = [layers.BatchNormalization(momentum=plan.momentum)] if plan.momentum else []
        body += [layers.Conv2D(filters, 3), *normalised, layers.ReLU(), layers.MaxPool2D()]
    body += [layers.Flatten(), *[layers.Dense(48, "relu")] * (plan.head == "hidden")]
    last = layers.Dense(10, "softmax" if plan.softmax else None)
    model = keras.Sequential([keras.Input(inputs.shape[1:]), *body, last])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=not plan.softmax)
    falling = keras.optimizers.schedules.CosineDecay(2e-3, plan.steps)
    model.compile(keras.optimizers.Adam(falling if plan.steps == TO_THE_END else 2e-3), loss)
    for rows in np.random.default_rng(plan.seed).integers(len(labels), size=(plan.steps, 32)):
        model.train_on_batch(inputs[rows], plan.order[labels[rows]])
    save_tflite(plan.path, model) if plan.suffix == "tflite" else model.save(plan.path)
    keras.backend.clear_session()


def started(plan):
    file = check_model_file(plan.path)
    photos, labels = dataset(plan.data)[2:]
    spec = ImageSpec(photos.shape[1:], None, (photos.shape[1:3],))
    task = Task(tuple("abcdefghij"), spec)
    sample = Sample(task, photos, labels, image_keys(photos))
    return RunningModel(file, file.start(Progress())), sample


@cache
def corrupted(data, condition):
    return corrupt(dataset(data)[2], Condition.parse(condition), seed=1, background=None)


def largest_difference(plan, running, interface):
    settled, labels = ImportedClassifier(running, interface), dataset(plan.data)[3]
    differences = []
    for condition in CONDITIONS:
        photos = corrupted(plan.data, condition)
        true = running.runtime(plan.inputs(photos)).argmax(axis=1) == plan.order[labels]
        found = settled.probabilities(settled.preprocessing.apply(photos)).argmax(axis=1) == labels
        differences.append(abs(true.mean() - found.mean()))
    return max(differences)


def judge(plan):
    running, sample = started(plan)

    def attempt(options):
        settled = settle(running, options, sample, Progress())
        difference = largest_difference(plan, running, settled.interface)
        return difference <= MOST_DIFFERENCE + 1e-9, f"{difference:.1%}  {settled.notes[0]}"

    try:
        is_right, detail = attempt(ModelOptions())
    except Undecided as error:
        rights = (at for at, each in enumerate(error.candidates) if attempt(each.options)[0])
        which = {0: "the first is", None: "none is"}.get(next(rights, None), "a later one is")
        return "asked", f"{which} right: " + "; ".join(each.label for each in error.candidates)
    return "right" if is_right else "WRONG", detail


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--mix", choices=MIXES, default="hard")
    parser.add_argument("--train-only", action="store_true")
    arguments = parser.parse_args()
    CACHE.mkdir(exist_ok=True)
    outcomes = Counter()
    for plan in plans(arguments.seed, arguments.mix):
        if not plan.path.exists():
            train(plan)
        if not arguments.train_only:
            outcome, detail = judge(plan)
            outcomes[outcome] += 1
            print(f"{plan.seed:4} {outcome:5}  {plan!s:56} {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))


if __name__ == "__main__":
    main()
