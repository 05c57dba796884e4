"""Training a Keras model from elsewhere further, in its own layers and with its own inputs."""

from contextlib import closing
from dataclasses import replace
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import keras
import numpy as np

from robustlab.images import Labels, Pixels
from robustlab.models.device import Device
from robustlab.models.examples import Task
from robustlab.models.export.imported import through_imported
from robustlab.models.files.classifier import ImportedClassifier, RunningModel
from robustlab.models.files.vetting import check_model_file
from robustlab.models.retrying import until_it_fits
from robustlab.models.training.batches import ImportanceSampler, feed
from robustlab.models.training.history import Schedule, TrainingPoint, TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.loop import Learner, chosen_outputs, fit
from robustlab.progress import Notice, Progress

# Time goes with the pixels shown: this is four epochs of CIFAR-10, or 3,600 photos of 224 px.
_PIXELS_SHOWN = {"quick": 45e6, "standard": 180e6, "thorough": 450e6}
_MOST_EPOCHS, _WANTED_STEPS = 30, 400
_SMALLEST_BATCH, _LARGEST_BATCH = 16, 64
_LEARNING_RATE = 2e-3
# Without live batch normalisation the layers' steps add up, and that rate destroys a MobileNet.
_RATE_OF_ALL_LAYERS = 6e-3
_HARMFUL_LOSS, _CHANCE_MISTAKES, _GENTLER = 0.1, 3, 5
_RETRIED = "A first try did harm on clean validation images, so it was made again at a lower rate."
_MOMENTUM = 0.9
# Going this far back towards the original weights restores its score on clean images.
_KEPT = 0.2


class _Attempt(NamedTuple):
    network: Any
    history: tuple[TrainingPoint, ...]
    did_harm: bool


def tune_imported(
    start: ImportedClassifier, job: TrainingJob, device: Device, progress: Progress
) -> tuple[ImportedClassifier, TrainingRecord]:
    """It may change the weights of `start`."""
    progress.update(job.stage)
    job, original = _for_model(job, start), start.running.model.network
    shape, weights, first = start.preprocessing.shape, original.get_weights(), device

    def attempt(device: Device, schedule: Schedule) -> _Attempt:
        original.set_weights(weights)
        # Weights stay on the device where they were made.
        own = start if device == first else replace(start, running=_as_file(original, progress))
        network = own.running.model.network
        _unfreeze(network, with_statistics=schedule.batch_size > _SMALLEST_BATCH)
        pixels, tiny = keras.Input(shape), np.finfo(np.float32).tiny
        learner = Learner(pixels, keras.ops.log(through_imported(own, pixels) + tiny))

        def predicted(images: Pixels = job.monitored[0]) -> Labels:
            return chosen_outputs(learner, images, shape, progress)

        before = np.count_nonzero(predicted(clean) == labels)
        # Nothing is known of the layers' scales, and LAMB steps by each.
        learner.prepare(keras.optimizers.Lamb())
        random, size = np.random.default_rng(job.seed), schedule.batch_size
        sampler = ImportanceSampler(len(job.train), random, skips_settled=False)
        with closing(feed(job, job.draw, sampler, size, device.loader_threads)) as drawn:
            history = fit(learner, drawn, predicted, job, schedule, progress)
        lost = before - np.count_nonzero(predicted(clean) == labels)
        did_harm = lost > max(_HARMFUL_LOSS * before, _CHANCE_MISTAKES)
        return _Attempt(network, history, bool(did_harm))

    def train(device: Device, schedule: Schedule) -> tuple[_Attempt, Device, Schedule]:
        return until_it_fits(attempt, job.recipe.name, device, lambda _: schedule, progress)

    clean, labels = replace(job, recipe=job.recipe.model_copy(update={"augment": ()})).monitored
    tried, device, schedule = train(device, _choose_schedule(job, original))
    notes = job.weighting_notes
    if tried.did_harm and not job.training.learning_rate:
        progress.emit(Notice(f"{job.recipe.name}: {_RETRIED}"))
        gentler = replace(schedule, learning_rate=schedule.learning_rate / _GENTLER)
        (tried, device, schedule), notes = train(device, gentler), (*notes, _RETRIED)
    network, tuned = tried.network, tried.network.get_weights()
    network.set_weights(
        [new + _KEPT * (old - new) for old, new in zip(weights, tuned, strict=True)]
    )
    record = TrainingRecord(
        device=device.name,
        schedule=schedule,
        parameters=network.count_params(),
        history=tried.history,
        extra_classes=start.extra_classes,
        notes=notes,
    )
    with device.in_use():
        return ImportedClassifier(_as_file(network, progress), start.interface), record


def _for_model(job: TrainingJob, start: ImportedClassifier) -> TrainingJob:
    """Its extra classes stay among the outputs, so that it learns not to choose them."""
    spec = replace(job.task.spec, shape=start.preprocessing.shape)
    task = Task((*job.task.classes, *start.extra_classes), spec)
    train, validation = (replace(each, task=task) for each in (job.train, job.validation))
    return replace(job, train=train, validation=validation)


def _choose_schedule(job: TrainingJob, network: Any) -> Schedule:
    training, count = job.training, len(job.train)
    images = _PIXELS_SHOWN[training.effort] / prod(job.task.spec.shape[:2])
    epochs = training.epochs or int(np.clip(round(images / count), 1, _MOST_EPOCHS))
    size = _LARGEST_BATCH
    while size > _SMALLEST_BATCH and epochs * count < size * _WANTED_STEPS:
        size //= 2
    size = min(count, training.batch_size or size)
    rate, kernels = _LEARNING_RATE, sum(len(each.shape) > 1 for each in network.weights)
    if size <= _SMALLEST_BATCH:
        rate = min(rate, _RATE_OF_ALL_LAYERS / max(kernels, 1))
    return Schedule(epochs, size, training.learning_rate or rate)


def _unfreeze(layer: Any, *, with_statistics: bool) -> None:
    """Small batches give poor statistics, so batch normalisation then keeps those that it has."""
    layer.trainable = True
    if isinstance(layer, keras.layers.BatchNormalization):
        # A momentum such as MobileNet's 0.999 would never catch up in so short a training.
        layer.trainable, layer.momentum = with_statistics, min(layer.momentum, _MOMENTUM)
    for inner in getattr(layer, "layers", ()):
        _unfreeze(inner, with_statistics=with_statistics)


def _as_file(network: Any, progress: Progress) -> RunningModel:
    """Saved and read back, so that what is scored is what the run stores."""
    with TemporaryDirectory() as scratch:
        network.save(path := Path(scratch, "model.keras"))
        file = check_model_file(path)
    return RunningModel(file, file.start(progress))
