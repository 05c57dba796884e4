"""Training a head on a frozen backbone's features, which are computed only once."""

from contextlib import closing
from functools import partial
from math import ceil
from pathlib import Path

import keras
import numpy as np
from numpy.typing import NDArray

from robustlab.images import Labels
from robustlab.models.classifier import chunks
from robustlab.models.device import Device
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pretrained.backbone import Backbone, Features, open_backbone
from robustlab.models.pretrained.classifier import PretrainedClassifier
from robustlab.models.pretrained.weights import find_backbone
from robustlab.models.retrying import until_it_fits
from robustlab.models.training.batches import ImportanceSampler, Indices, feed
from robustlab.models.training.history import Schedule, TrainingPoint, TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.loop import Learner, fit
from robustlab.progress import Progress
from robustlab.threads import ahead

Copy = tuple[Features, Labels]
"""The whole training set under one draw of the recipe's corruption."""

# The backbone's pass is nearly all of the cost: the most copies, and the most images in all.
_COPIES = {"quick": (2, 1000), "standard": (5, 3000), "thorough": (15, 15_000)}
_MOST_IMAGES = {"quick": 10_000, "standard": 50_000, "thorough": 100_000}
_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 500, 5, 150
_LEARNING_RATE = 3e-3
# The L2 penalty against the summed loss of the distinct images, so it fades as they grow.
_PENALTY = 25


def train_pretrained(
    recipe: NetworkRecipe, job: TrainingJob, device: Device, progress: Progress
) -> tuple[PretrainedClassifier, TrainingRecord]:
    weights = find_backbone(recipe.backbone_in(job.training), progress)
    backbone = open_backbone(weights, job.task.spec.shape, progress)
    whole, job = len(job.train), job.sampled(_MOST_IMAGES[job.training.effort])
    count = _count_copies(recipe, job)
    copies = [_draw_copy(backbone, job, number, count, progress) for number in range(count)]
    (kernel, bias, history), device, schedule = until_it_fits(
        lambda _, smaller: _fit(backbone, copies, job, smaller, progress),
        job.recipe.name,
        device,
        lambda _: _choose_schedule(job, count),
        progress,
    )
    source = "the" if len(job.train) == whole else f"{len(job.train):,} of the"
    source = f"{count} corrupted copies of " * (count > 1) + f"{source} training images"
    record = TrainingRecord(
        device=device.name,
        schedule=schedule,
        parameters=backbone.network.count_params() + kernel.size + bias.size,
        history=history,
        notes=(
            f"The backbone, {Path(recipe.backbone_in(job.training)).name}, is frozen; only "
            f"a linear head was trained, on {source}.",
            *job.weighting_notes,
        ),
    )
    return PretrainedClassifier(backbone, kernel, bias, job.task.resize), record


def _count_copies(recipe: NetworkRecipe, job: TrainingJob) -> int:
    training = job.training
    is_first_step = recipe.network_in(training) == "fine-tuned"
    if not (recipe.trained_on and recipe.redraw) or training.method == "plain" or is_first_step:
        return 1
    copies, images = _COPIES[training.effort]
    return max(1, min(copies, images // len(job.train), training.epochs or copies))


def _choose_schedule(job: TrainingJob, copies: int) -> Schedule:
    training, count = job.training, len(job.train)
    # Even batches, so that an epoch leaves out next to nothing.
    even = count // ceil(count / (64 if count < 5000 else 256))
    batch_size = min(count, training.batch_size or even)
    epochs = max(_FEWEST_EPOCHS, copies, min(_MOST_EPOCHS, _STEPS // (count // batch_size)))
    return Schedule(training.epochs or epochs, batch_size, training.learning_rate or _LEARNING_RATE)


def _draw_copy(
    backbone: Backbone, job: TrainingJob, number: int, copies: int, progress: Progress
) -> Copy:
    count, features, targets = len(job.train), [], []
    detail = f"copy {number + 1} of {copies}" if copies > 1 else ""
    stage, pieces = (
        f"Computing features for {job.recipe.name}",
        [*chunks(count, backbone.input_shape)],
    )
    drawn = ahead((partial(job.draw, rows, epoch=number) for rows in pieces), threads=1)
    for rows, (images, wanted) in zip(pieces, drawn, strict=True):
        progress.update(stage, number * count + rows.start, copies * count, detail)
        features.append(backbone.features(images))
        targets.append(wanted)
    return np.concatenate(features), np.concatenate(targets)


def _fit(
    backbone: Backbone, copies: list[Copy], job: TrainingJob, schedule: Schedule, progress: Progress
) -> tuple[NDArray[np.float32], NDArray[np.float32], tuple[TrainingPoint, ...]]:
    """The head's kernel and bias, for features as the backbone gives them, and its history."""
    centre, spread = _centre_and_spread(copies, job.image_weights)
    head, monitored = _new_head(job, len(centre)), _monitored(backbone, job, progress)

    def draw(rows: Indices, number: int) -> Copy:
        features, targets = copies[number % len(copies)]
        return (features[rows] - centre) / spread, targets[rows]

    def kernel_and_bias() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        kernel, bias = head.get_weights()
        return kernel / spread, bias - centre @ kernel / spread

    def validate() -> Labels:
        kernel, bias = kernel_and_bias()
        predicted: Labels = (monitored @ kernel + bias).argmax(axis=1)
        return predicted

    sampler = ImportanceSampler(
        len(job.train), np.random.default_rng(job.seed), skips_settled=False
    )
    with closing(feed(job, draw, sampler, schedule.batch_size, threads=1)) as batches:
        history = fit(head, batches, validate, job, schedule, progress)
    return *kernel_and_bias(), history


def _centre_and_spread(copies: list[Copy], weights: NDArray[np.floating]) -> tuple[Features, float]:
    """The centre is weighted, or the head's bias would have far to go for unbalanced classes.

    One spread serves all features, so that those which rarely fire are not blown up.
    """
    fractions = (weights / weights.sum()).astype(np.float32)
    centre = np.mean([fractions @ features for features, _ in copies], axis=0)
    variance = np.mean([np.square(features - centre).mean() for features, _ in copies])
    return centre, float(np.sqrt(variance)) or 1.0


def _monitored(backbone: Backbone, job: TrainingJob, progress: Progress) -> Features:
    images, _ = job.monitored
    features = np.empty((len(images), backbone.network.output_shape[1]), np.float32)
    for rows in chunks(len(images), backbone.input_shape):
        progress.update(job.stage)
        features[rows] = backbone.features(images[rows])
    return features


def _new_head(job: TrainingJob, width: int) -> Learner:
    """The problem is convex, so the weights can start from zero."""
    penalty = keras.regularizers.L2(_PENALTY / len(job.train))
    dense = keras.layers.Dense(job.outputs, kernel_initializer="zeros", kernel_regularizer=penalty)
    features = keras.Input((width,))
    head = Learner(features, dense(features))
    head.prepare(keras.optimizers.Adam())
    return head
