"""The training loop of every network."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from math import ceil, isfinite, prod

import keras
import numpy as np
from numpy.typing import NDArray

from robustlab.errors import RobustLabError
from robustlab.models.classifier import chunks
from robustlab.models.device import Device, is_out_of_memory
from robustlab.models.history import Diverged, Schedule, TrainingPoint, TrainingRecord
from robustlab.models.layout import choose_layout
from robustlab.models.lesson import Lesson
from robustlab.models.network import NetworkClassifier, SharedNetwork, shared_network
from robustlab.models.schedule import choose_schedule, rate_factor
from robustlab.progress import Notice, Progress

Batch = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]
"""Images, target probabilities and a weight per image."""

_HISTORY_POINTS = 40
_POINTS_PER_VALIDATION = 4
_LABEL_SMOOTHING = 0.05
_WEIGHT_DECAY = 0.1
_SMALLEST_BATCH = 4
# Corruption is cheapest in bulk, so the images of many batches are drawn together.
_DRAWN_VALUES = 1_600_000


def train_network(
    lesson: Lesson, device: Device, progress: Progress
) -> tuple[NetworkClassifier, TrainingRecord]:
    progress.update(lesson.stage)
    layout, schedule = choose_layout(lesson), choose_schedule(lesson)
    network = shared_network(layout)
    while True:
        try:
            history = fit(network, lesson, schedule, progress)
            break
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            schedule = _with_smaller_batches(schedule, device, progress)
    record = TrainingRecord(
        device=device.name,
        schedule=schedule,
        parameters=network.model.count_params(),
        history=history,
        notes=lesson.weighting_notes,
    )
    return NetworkClassifier(layout, network.model.get_weights()), record


def _with_smaller_batches(schedule: Schedule, device: Device, progress: Progress) -> Schedule:
    size = schedule.batch_size // 2
    if size < _SMALLEST_BATCH:
        advice = " To train on the CPU, set CUDA_VISIBLE_DEVICES=-1." if device.is_gpu else ""
        raise RobustLabError(
            f"The {device.name} ran out of memory. Choose a smaller working size.{advice}"
        )
    progress.emit(Notice(f"The {device.name} ran out of memory; trying batches of {size}."))
    return replace(schedule, batch_size=size)


def fit(
    network: SharedNetwork, lesson: Lesson, schedule: Schedule, progress: Progress
) -> tuple[TrainingPoint, ...]:
    is_fast = lesson.training.method == "fast"
    random = np.random.default_rng(lesson.seed)
    _reset(network, random, is_fast)
    model = network.model
    steps_per_epoch = len(lesson.train) // schedule.batch_size
    steps = steps_per_epoch * schedule.epochs
    history: list[TrainingPoint] = []
    recent: list[list[float]] = []
    model.optimizer.learning_rate = schedule.learning_rate
    with closing(_batches(lesson, schedule, random)) as batches:
        for step, batch in enumerate(batches, start=1):
            epoch = f"epoch {ceil(step / steps_per_epoch)} of {schedule.epochs}"
            progress.update(lesson.stage, step - 1, steps, epoch)
            if is_fast:
                factor = rate_factor((step - 0.5) / steps)
                model.optimizer.learning_rate = schedule.learning_rate * factor
            model.reset_metrics()
            recent.append(model.train_on_batch(*batch))
            if not isfinite(recent[-1][0]):
                raise Diverged(
                    f"Its loss stopped being a number in {epoch}. "
                    f"Try a learning rate below {schedule.learning_rate:g}."
                )
            if step * _HISTORY_POINTS >= steps * (len(history) + 1):
                loss, accuracy = np.mean(recent, axis=0).tolist()
                due = step == steps or (len(history) + 1) % _POINTS_PER_VALIDATION == 0
                validated = _validate(network, lesson, progress) if due else None
                history.append(TrainingPoint(step / steps_per_epoch, loss, accuracy, validated))
                progress.emit(history[-1])
                recent.clear()
    return tuple(history)


def _reset(network: SharedNetwork, random: np.random.Generator, is_fast: bool) -> None:
    """Make the shared model as good as new, compiling it only if its optimiser must change."""
    model = network.model
    network.holder = None
    model.set_weights(network.fresh_weights(random))
    decay = _WEIGHT_DECAY if is_fast else None
    if model.compiled and model.optimizer.weight_decay == decay:
        for variable in model.optimizer.variables:
            variable.assign(keras.ops.zeros_like(variable))
    else:
        model.compile(
            keras.optimizers.Adam(weight_decay=decay),
            keras.losses.CategoricalCrossentropy(from_logits=True),
            metrics=[keras.metrics.CategoricalAccuracy()],
            jit_compile=False,
        )


def _batches(lesson: Lesson, schedule: Schedule, random: np.random.Generator) -> Generator[Batch]:
    """Full batches in a new order each epoch, drawn on a second thread just ahead of need."""
    size, count = schedule.batch_size, len(lesson.train)
    drawn = size * max(1, _DRAWN_VALUES // (size * prod(lesson.task.framing.shape)))
    is_fast = lesson.training.method == "fast"
    smoothing = _LABEL_SMOOTHING if is_fast else 0
    class_weights = lesson.class_weights

    def draw(rows: NDArray[np.intp], epoch: int) -> list[Batch]:
        images, targets = lesson.draw(rows, epoch if is_fast and lesson.recipe.redraw else 0)
        wanted = np.full((len(rows), lesson.outputs), smoothing / lesson.outputs, np.float32)
        wanted[np.arange(len(rows)), targets] += 1 - smoothing
        weights = np.ones(len(rows), np.float32)
        if class_weights is not None:
            weights = class_weights[lesson.train.labels[rows]]
        parts = (images.astype(np.float32, copy=False), wanted, weights)
        return list(zip(*(np.split(part, len(rows) // size) for part in parts), strict=True))

    with ThreadPoolExecutor(1, thread_name_prefix="robustlab-augment") as drawer:
        ready: list[Batch] = []
        for epoch in range(schedule.epochs):
            order = random.permutation(count)[: count - count % size]
            for start in range(0, len(order), drawn):
                coming = drawer.submit(draw, order[start : start + drawn], epoch)
                yield from ready
                ready = coming.result()
        yield from ready


def _validate(network: SharedNetwork, lesson: Lesson, progress: Progress) -> float | None:
    images, labels = lesson.watched
    outputs_per_class = lesson.outputs // len(lesson.task.classes)
    correct = 0
    for rows in chunks(len(images), lesson.task.framing.shape):
        progress.check()
        answers = network.logits(images[rows]).argmax(axis=1) // outputs_per_class
        correct += int(np.count_nonzero(answers == labels[rows]))
    return correct / len(images) if len(images) else None
