"""Tiny models with known preprocessing, and samples to settle them on."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from robustlab.data import ImageSpec
from robustlab.images import image_keys
from robustlab.models.examples import Task
from robustlab.models.files.classifier import ImportedClassifier, RunningModel
from robustlab.models.files.metadata import Metadata
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.signature import Signature
from robustlab.models.preprocessing import centre_and_spread
from robustlab.models.settling import Sample, Undecided, settle
from robustlab.progress import Progress

CLASSES = ("ash", "birch", "cedar", "elm")
PATTERNS = np.random.default_rng(0).uniform(20, 235, (12, 8, 8, 3))
KNOWN = {"scaling": "0..1", "channels": "rgb"}


def make_sample(classes=CLASSES, patterns=None, count=240, noise=30):
    random = np.random.default_rng(1)
    labels = random.integers(len(classes), size=count)
    chosen = PATTERNS[patterns or slice(None)][labels]
    photos = (chosen + random.normal(0, noise, chosen.shape)).clip(0, 255).astype(np.uint8)
    return with_photos(Sample(Task(classes, None), photos, labels, image_keys(photos)), photos)


def with_photos(sample, photos):
    sizes = tuple({photo.shape[:2] for photo in photos})
    task = Task(sample.task.classes, ImageSpec(photos[0].shape, None, sizes))
    return replace(sample, task=task, photos=photos)


def scaled(pixels, scaling):
    centre, spread = centre_and_spread(scaling)
    return (pixels - centre) / spread


@dataclass
class Model:
    function: object
    signature: Signature
    metadata: Metadata = field(default_factory=Metadata)
    name = "model"
    seen = 0
    blamed = nullcontext

    def first_normalisation(self):
        return None

    def __call__(self, batch):
        self.seen += len(batch)
        return self.function(batch)


def matcher(scaling="0..1", patterns=range(4), bgr=False, ending=None, **stated):
    """It looks for its patterns value by value, and so sees nothing under another scaling."""
    wanted = scaled(PATTERNS[list(patterns)][..., :: -1 if bgr else 1], scaling)
    reach = 40 / centre_and_spread(scaling)[1]

    def scores(batch):
        near = np.exp(-(((batch.reshape(-1, 1, 8, 8, 3) - wanted) / reach) ** 2) / 2)
        logits = 16 * near.mean(axis=(2, 3, 4))
        return ending(logits) if ending else logits - 10

    signature = Signature(None, (8, 8, 3), "float32", None)
    return Model(scores, signature, Metadata.of("config.json", **stated))


def settled(model, sample=None, **options):
    running = RunningModel(model, model)
    return settle(running, ModelOptions(**options), sample or make_sample(), Progress())


def asked(model, sample=None, **options):
    with pytest.raises(Undecided) as raised:
        settled(model, sample, **options)
    for candidate in raised.value.candidates:
        settled(model, sample, **options, **candidate.options.model_dump(exclude_none=True))
    return raised.value


def probabilities(model, result, sample):
    classifier = ImportedClassifier(RunningModel(model, model), result.interface)
    return classifier.probabilities(classifier.preprocessing.apply(sample.photos))


def accuracy(model, result, sample):
    return (probabilities(model, result, sample).argmax(axis=1) == sample.labels).mean()


def gain_blind(threshold):
    """Any usual scaling is right on clean photos. Faint ones need enough gain."""
    kernel = PATTERNS[:4].reshape(4, -1)
    kernel = kernel - kernel.mean(axis=1, keepdims=True)

    def scores(batch):
        rows = batch.reshape(len(batch), -1)
        spread = rows.std(axis=1, keepdims=True)
        return (spread > threshold) * 7 * (rows @ kernel.T) / spread / kernel.std() / 192

    return Model(scores, Signature(None, (8, 8, 3), "float32", 4))
