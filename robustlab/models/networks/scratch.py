"""Training a network from scratch, on whatever the device has room for."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

import keras
import numpy as np

from robustlab.corruptions import Augmentation, Condition
from robustlab.images import Labels, Pixels
from robustlab.models.device import FULL, Device
from robustlab.models.networks.layout import choose_layout
from robustlab.models.networks.muon import Hidden, Muon
from robustlab.models.networks.network import NetworkClassifier, SharedNetwork, shared_network
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.retrying import until_it_fits
from robustlab.models.training.batches import ImportanceSampler, Indices, TrainingBatch, feed
from robustlab.models.training.history import Schedule, TrainingPoint, TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.loop import chosen_outputs, fit
from robustlab.models.training.schedule import choose_schedule
from robustlab.progress import Progress

_History = tuple[TrainingPoint, ...]

_LABEL_SMOOTHING = 0.05
# In the narrow network's few hundred steps, a long memory of gradients would lag behind.
_ON_DRAWINGS, _ON_PHOTOS, _NARROW = Hidden(0.03), Hidden(0.2), Hidden(0.1, momentum=0.7)
# The rest of a thorough training is on the recipe's images alone, so that it ends fitted to them.
_JITTERED_FRACTION = 0.7
_JITTER_NOTE = "At thorough effort, half of all training images are shifted or scaled a little."


def train_network(
    recipe: NetworkRecipe, job: TrainingJob, device: Device, progress: Progress
) -> tuple[NetworkClassifier, TrainingRecord]:
    progress.update(job.stage)
    is_narrow = recipe.is_narrow(job.training, job.task, len(job.train))
    layout = choose_layout(recipe.network_in(job.training), job, is_narrow=is_narrow)

    def attempt(device: Device, schedule: Schedule) -> tuple[SharedNetwork, _History]:
        # The plain method is a fixed protocol, which keeps full precision.
        precision = device.training_precision if job.training.method == "fast" else FULL
        network = shared_network(layout, device, precision)
        return network, _train(network, recipe, job, schedule, progress)

    (network, history), device, schedule = until_it_fits(
        attempt, recipe.name, device, partial(choose_schedule, job, is_narrow=is_narrow), progress
    )
    record = TrainingRecord(
        device=device.name,
        schedule=schedule,
        parameters=network.model.count_params(),
        history=history,
        notes=(*job.weighting_notes, *[_JITTER_NOTE] * _is_jittered(job)),
    )
    return NetworkClassifier(layout, network.model.get_weights(), device), record


def _train(
    network: SharedNetwork,
    recipe: NetworkRecipe,
    job: TrainingJob,
    schedule: Schedule,
    progress: Progress,
) -> _History:
    is_fast = job.training.method == "fast"
    random = np.random.default_rng(job.seed)
    # A network soon overfits photos, and repeating the hard ones only hastens that.
    is_photo = job.task.spec.background is None
    is_narrow = recipe.is_narrow(job.training, job.task, len(job.train))
    hidden = _ON_PHOTOS if is_photo else _NARROW if is_narrow else _ON_DRAWINGS
    _reset(network, random, hidden if is_fast else None)

    def validate() -> Labels:
        return chosen_outputs(network.model, job.monitored[0], job.task.spec.shape, progress)

    sampler = ImportanceSampler(len(job.train), random, skips_settled=is_fast and not is_photo)
    with closing(_batches(recipe, job, schedule, sampler, network.device)) as batches:
        return fit(
            network.model, batches, validate, job, schedule, progress, fixed_rate=not is_fast
        )


def _batches(
    recipe: NetworkRecipe,
    job: TrainingJob,
    schedule: Schedule,
    sampler: ImportanceSampler,
    device: Device,
) -> Generator[TrainingBatch]:
    redraws = job.training.method == "fast" and recipe.redraw

    def feed_from(source: TrainingJob) -> Generator[TrainingBatch]:
        def draw(rows: Indices, number: int) -> tuple[Pixels, Labels]:
            return source.draw(rows, number if redraws else 0)

        return feed(source, draw, sampler, schedule.batch_size, device.loader_threads)

    if _is_jittered(job):
        steps = schedule.steps(len(job.train))
        with closing(feed_from(_jittered(recipe, job))) as batches:
            yield from islice(batches, int(_JITTERED_FRACTION * steps))
    yield from feed_from(job)


def _is_jittered(job: TrainingJob) -> bool:
    """A training this long would otherwise overfit."""
    return (job.training.method, job.training.effort) == ("fast", "thorough")


def _jittered(recipe: NetworkRecipe, job: TrainingJob) -> TrainingJob:
    shift = round(min(job.task.spec.corrupted_shape[:2]) / 28)
    moves = map(Condition.parse, (f"translate={shift}", "scale=0.88..1.12"))
    augment = (Augmentation(one_of=tuple(moves), probability=0.7), *recipe.augment)
    return replace(job, recipe=recipe.model_copy(update={"augment": augment}))


def _reset(network: SharedNetwork, random: np.random.Generator, hidden: Hidden | None) -> None:
    """Make the shared model as good as new. Without `hidden` it gets the plain method's Adam."""
    model = network.model
    network.holder = None
    model.set_weights(network.fresh_weights(random))
    if model.compiled and getattr(model.optimizer, "hidden", None) == hidden:
        # Compiling anew would cost a trace.
        for variable in model.optimizer.variables:
            variable.assign(keras.ops.zeros_like(variable))
    elif hidden:
        model.prepare(Muon(hidden), _LABEL_SMOOTHING)
    else:
        model.prepare(keras.optimizers.Adam())
