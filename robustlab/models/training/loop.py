"""The one training loop, for whole networks and for heads on a frozen backbone."""

from collections.abc import Callable, Iterable
from math import ceil
from typing import Any

import keras
import numpy as np

from robustlab.images import Labels, Pixels, Shape
from robustlab.models.classifier import chunks, softmax
from robustlab.models.device import predict
from robustlab.models.training.batches import TrainingBatch
from robustlab.models.training.history import Diverged, Schedule, TrainingPoint
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.schedule import rate_factor
from robustlab.progress import Progress

_HISTORY_POINTS = 40
_VALIDATIONS = 10


class Learner(keras.Model):
    """A model whose training step also tells what it predicted for each image."""

    def prepare(self, optimizer: keras.optimizers.Optimizer, smoothing: float = 0) -> None:
        loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=smoothing)
        # "auto" compiles with XLA on JAX. On TensorFlow that gains a CPU little, and would
        # cost a GPU its determinism.
        self.compile(optimizer, loss, jit_compile="auto")
        # A step that had to create the optimizer's variables would be traced twice.
        self.optimizer.build(self.trainable_variables)
        self._traces: dict[int, Any] = {}

    def use_batch_size(self, size: int) -> None:
        """Give each batch size a training function of its own.

        Shown a second size, TensorFlow would trace one for any size, which rounds differently.
        A network's weights would then depend on what was trained before it.
        """
        self.train_function = self._traces.get(size)
        self.make_train_function()
        self._traces[size] = self.train_function

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return {"logits": y_pred}

    def reset_metrics(self) -> None:
        """None is ever read, and resetting them takes a tenth of a small network's step."""


def fit(
    learner: Learner,
    batches: Iterable[TrainingBatch],
    validate: Callable[[], Labels],
    job: TrainingJob,
    schedule: Schedule,
    progress: Progress,
    *,
    fixed_rate: bool = False,
) -> tuple[TrainingPoint, ...]:
    """`validate` gives the output that the learner now chooses for each monitored image."""
    steps = schedule.steps(len(job.train))
    steps_per_epoch = steps // schedule.epochs
    learner.use_batch_size(schedule.batch_size)
    history: list[TrainingPoint] = []
    recent = []
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        epoch = f"epoch {ceil(step / steps_per_epoch)} of {schedule.epochs}"
        progress.update(job.stage, step - 1, steps, epoch)
        factor = 1 if fixed_rate else rate_factor((step - 0.5) / steps)
        learner.optimizer.learning_rate.assign(np.float32(schedule.learning_rate * factor))
        wanted = keras.utils.to_categorical(batch.targets, job.outputs).astype(np.float32)
        told = learner.train_on_batch(batch.inputs, wanted, batch.weights, return_dict=True)
        due = _ends_a_part(step, steps, _VALIDATIONS)
        # Some ReLU kernels turn NaN into zero, so the logits alone can look sound.
        if not np.isfinite(told["logits"]).all() or (due and not _is_sound(learner)):
            raise Diverged(
                f"Its loss stopped being a number in {epoch}. "
                f"Try a learning rate below {schedule.learning_rate:g}."
            )
        recent.append(batch.mark(softmax(told["logits"])))
        if _ends_a_part(step, steps, _HISTORY_POINTS):
            loss, correct, images = np.sum(recent, axis=0).tolist()
            validated = _accuracy(validate(), job) if due else None
            point = TrainingPoint(
                step / steps_per_epoch, loss / images, correct / images, validated
            )
            history.append(point)
            progress.emit(point)
            recent.clear()
    return tuple(history)


def chosen_outputs(learner: Learner, images: Pixels, shape: Shape, progress: Progress) -> Labels:
    """`shape` is the largest that an image takes inside the learner."""
    chosen = np.empty(len(images), np.int64)
    for rows in chunks(len(images), shape):
        progress.check()
        chosen[rows] = predict(learner, images[rows].astype(np.float32, copy=False)).argmax(axis=1)
    return chosen


def _ends_a_part(step: int, steps: int, parts: int) -> bool:
    return step * parts // steps > (step - 1) * parts // steps


def _is_sound(learner: Learner) -> bool:
    return all(np.isfinite(weights).all() for weights in learner.get_weights())


def _accuracy(predicted: np.ndarray, job: TrainingJob) -> float | None:
    _, labels = job.monitored
    hits = predicted // job.recipe.outputs_per_class == labels
    return float(np.mean(hits)) if len(labels) else None
