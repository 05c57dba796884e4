"""Training a head on a frozen backbone's features, which are computed only once."""

from contextlib import closing
from math import ceil

import keras
import numpy as np
from numpy.typing import NDArray

from robustlab.models.backbone import Backbone, Features, open_backbone
from robustlab.models.backbone_file import find_backbone
from robustlab.models.classifier import chunks
from robustlab.models.device import Device
from robustlab.models.feeding import Rounds, Rows, feed
from robustlab.models.history import Schedule, TrainingPoint, TrainingRecord
from robustlab.models.lesson import Labels, Lesson
from robustlab.models.loop import Course, Learner, fit
from robustlab.models.pretrained import PretrainedClassifier
from robustlab.models.schedule import rate_factor
from robustlab.progress import Progress

Copy = tuple[Features, Labels]
"""The whole training set under one draw of the recipe's corruption."""

# The backbone's pass is nearly all of the cost: the most copies, and the most images in all.
_COPIES = {"quick": (2, 1000), "standard": (5, 3000), "thorough": (15, 15_000)}
_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 500, 5, 150
_LEARNING_RATE = 3e-3
# The L2 penalty against the summed loss of the distinct images, so it fades as they grow.
_PENALTY = 25


def train_pretrained(
    lesson: Lesson, device: Device, progress: Progress
) -> tuple[PretrainedClassifier, TrainingRecord]:
    weights = find_backbone(lesson.training.backbone, progress)
    backbone = open_backbone(weights, lesson.task.framing.shape, progress)
    count = _count_copies(lesson)
    copies = [_draw_copy(backbone, lesson, number, count, progress) for number in range(count)]
    schedule = _choose_schedule(lesson, count)
    kernel, bias, history = _fit(backbone, copies, lesson, schedule, progress)
    source = (
        "the training images" if count == 1 else f"{count} corrupted copies of the training set"
    )
    record = TrainingRecord(
        device=device.name,
        schedule=schedule,
        parameters=backbone.network.count_params() + kernel.size + bias.size,
        history=history,
        notes=(
            f"The backbone is frozen; only a linear head was trained, on {source}.",
            *lesson.weighting_notes,
        ),
    )
    return PretrainedClassifier(backbone, kernel, bias), record


def _count_copies(lesson: Lesson) -> int:
    recipe, training = lesson.recipe, lesson.training
    if (
        not (recipe.augment or recipe.reads_angle)
        or not recipe.redraw
        or training.method == "plain"
    ):
        return 1
    copies, images = _COPIES[training.effort]
    return max(1, min(copies, images // len(lesson.train), training.epochs or copies))


def _choose_schedule(lesson: Lesson, copies: int) -> Schedule:
    training, count = lesson.training, len(lesson.train)
    # Even batches, so that an epoch leaves out next to nothing.
    even = count // ceil(count / (64 if count < 5000 else 256))
    batch_size = min(count, training.batch_size or even)
    epochs = max(_FEWEST_EPOCHS, copies, min(_MOST_EPOCHS, _STEPS // (count // batch_size)))
    return Schedule(training.epochs or epochs, batch_size, training.learning_rate or _LEARNING_RATE)


def _draw_copy(
    backbone: Backbone, lesson: Lesson, number: int, copies: int, progress: Progress
) -> Copy:
    count, features, targets = len(lesson.train), [], []
    detail = f"copy {number + 1} of {copies}" if copies > 1 else ""
    for rows in chunks(count, backbone.input_shape):
        stage = f"Computing features for {lesson.recipe.name}"
        progress.update(stage, number * count + rows.start, copies * count, detail)
        images, wanted = lesson.draw(rows, epoch=number)
        features.append(backbone.features(images))
        targets.append(wanted)
    return np.concatenate(features), np.concatenate(targets)


def _fit(
    backbone: Backbone, copies: list[Copy], lesson: Lesson, schedule: Schedule, progress: Progress
) -> tuple[NDArray[np.float32], NDArray[np.float32], tuple[TrainingPoint, ...]]:
    """The head's kernel and bias, for features as the backbone gives them, and its history."""
    centre, spread = _centre_and_spread(copies, lesson.image_weights)
    head, watched = _new_head(lesson, len(centre)), _watched(backbone, lesson, progress)

    def draw(rows: Rows, number: int) -> Copy:
        features, targets = copies[number % len(copies)]
        return (features[rows] - centre) / spread, targets[rows]

    def kernel_and_bias() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        kernel, bias = head.get_weights()
        return kernel / spread, bias - centre @ kernel / spread

    def watched_answers() -> Labels:
        kernel, bias = kernel_and_bias()
        answers: Labels = (watched @ kernel + bias).argmax(axis=1)
        return answers

    rounds = Rounds(len(lesson.train), np.random.default_rng(lesson.seed), skips_settled=False)
    with closing(feed(lesson, draw, rounds, schedule.batch_size, threads=1)) as batches:
        course = Course(batches, rate_factor, watched_answers)
        history = fit(head, course, lesson, schedule, progress)
    return *kernel_and_bias(), history


def _centre_and_spread(copies: list[Copy], weights: NDArray[np.floating]) -> tuple[Features, float]:
    """The centre is weighted, or the head's bias would have far to go for unbalanced classes.

    One spread serves all features, so that those which rarely fire are not blown up.
    """
    shares = (weights / weights.sum()).astype(np.float32)
    centre = np.mean([shares @ features for features, _ in copies], axis=0)
    variance = np.mean([np.square(features - centre).mean() for features, _ in copies])
    return centre, float(np.sqrt(variance)) or 1.0


def _watched(backbone: Backbone, lesson: Lesson, progress: Progress) -> Features:
    images, _ = lesson.watched
    features = np.empty((len(images), backbone.network.output_shape[1]), np.float32)
    for rows in chunks(len(images), backbone.input_shape):
        progress.update(lesson.stage)
        features[rows] = backbone.features(images[rows])
    return features


def _new_head(lesson: Lesson, width: int) -> Learner:
    """The problem is convex, so the weights can start from zero."""
    penalty = keras.regularizers.L2(_PENALTY / len(lesson.train))
    dense = keras.layers.Dense(
        lesson.outputs, kernel_initializer="zeros", kernel_regularizer=penalty
    )
    features = keras.Input((width,))
    head = Learner(features, dense(features))
    head.prepare(keras.optimizers.Adam())
    return head
