"""Fine-tuning a whole backbone, from the head that was first trained on its frozen features."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from math import ceil

import keras
import numpy as np

from robustlab.images import Labels
from robustlab.models.device import Device
from robustlab.models.pretrained.classifier import PretrainedClassifier
from robustlab.models.retrying import until_it_fits
from robustlab.models.training.batches import ImportanceSampler, feed
from robustlab.models.training.history import Schedule, TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.loop import Learner, chosen_outputs, fit
from robustlab.progress import Progress

_IMAGES_SHOWN = {"quick": 1000, "standard": 3000, "thorough": 8000}
_BATCH_SIZE = 16
_LEARNING_RATE = 1e-4
_LABEL_SMOOTHING = 0.05


def fine_tune(
    frozen: PretrainedClassifier, job: TrainingJob, device: Device, progress: Progress
) -> tuple[PretrainedClassifier, TrainingRecord]:
    training = job.training
    planned = Schedule(
        training.epochs or ceil(_IMAGES_SHOWN[training.effort] / len(job.train)),
        min(len(job.train), training.batch_size or _BATCH_SIZE),
        training.learning_rate or _LEARNING_RATE,
    )
    attempt = partial(_tune, frozen, job, progress)
    return until_it_fits(attempt, job.recipe.name, device, lambda _: planned, progress)[0]


def _tune(
    frozen: PretrainedClassifier,
    job: TrainingJob,
    progress: Progress,
    device: Device,
    schedule: Schedule,
) -> tuple[PretrainedClassifier, TrainingRecord]:
    start = replace(frozen, backbone=frozen.backbone.copy(progress))
    network = start.as_keras()
    learner = Learner(network.input, network.output)
    learner.prepare(keras.optimizers.Adam(), _LABEL_SMOOTHING)

    def validate() -> Labels:
        return chosen_outputs(learner, job.monitored[0], start.inner_shape, progress)

    random = np.random.default_rng(job.seed)
    sampler = ImportanceSampler(len(job.train), random, skips_settled=False)
    with closing(feed(job, job.draw, sampler, schedule.batch_size, device.loader_threads)) as drawn:
        history = fit(learner, drawn, validate, job, schedule, progress)
    kernel, bias = learner.layers[-1].get_weights()
    record = TrainingRecord(
        device=device.name,
        schedule=schedule,
        parameters=learner.count_params(),
        history=history,
        notes=("A head was trained first, and then the whole backbone.", *job.weighting_notes),
    )
    return replace(start, kernel=kernel, bias=bias), record
