"""What differs by device, with a GPU that is only claimed: its work really runs on the CPU."""

from dataclasses import replace

import numpy as np
import pytest

from robustlab.errors import RobustLabError
from robustlab.models import device as devices
from robustlab.models.device import FULL, HALF, Device, start_keras
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.training.options import Training
from robustlab.models.training.schedule import choose_schedule
from robustlab.progress import Notice, Progress
from tests.models.test_classifiers import job_for

CPU, GPU = Device("CPU"), Device("GPU Test", training_precision=HALF)


@pytest.fixture
def train_on(monkeypatch):
    """Trains where `fits(model, images)` says which steps have room. Also gives the notices."""
    start_keras(Progress())
    import keras
    import tensorflow as tf

    def train(device, fits):
        train_on_batch, events = keras.Model.train_on_batch, []

        def cramped(model, images, *rest, **named):
            if not fits(model, images):
                raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")
            return train_on_batch(model, images, *rest, **named)

        monkeypatch.setattr(keras.Model, "train_on_batch", cramped)
        monkeypatch.setattr(devices, "_start", lambda: device)
        model, record = train_model(job_for(NetworkRecipe(name="m")), Progress(events.append))
        return model, record, [event.text for event in events if isinstance(event, Notice)]

    return train


def precision_of(model):
    return model.layers[2].dtype_policy.name


def test_running_out_of_memory_halves_the_batch(train_on):
    _, record, notices = train_on(CPU, lambda _, images: len(images) <= 6)
    assert record.schedule.batch_size == 6
    assert notices == ["The CPU ran out of memory; trying batches of 6."]


def test_a_cpu_with_no_room_at_all_says_what_to_change(train_on):
    with pytest.raises(RobustLabError, match="smaller working size"):
        train_on(CPU, lambda *_: False)


def test_running_out_of_memory_while_scoring_is_a_message(train_on, monkeypatch):
    import keras
    import tensorflow as tf

    def full(*_):
        raise tf.errors.InternalError(None, None, "Dst tensor is not initialized.")

    model, _, _ = train_on(CPU, lambda *_: True)
    monkeypatch.setattr(keras.Model, "predict_on_batch", full)
    with pytest.raises(RobustLabError, match="not enough memory"):
        model.probabilities(np.zeros((1, *model.task.spec.shape), np.uint8), Progress())


def test_a_gpu_with_no_room_at_all_hands_over_to_the_cpu(train_on):
    model, record, notices = train_on(GPU, lambda model, _: precision_of(model) == FULL)
    assert (record.device, record.schedule.batch_size) == ("CPU", 12)
    assert notices[-1] == "The GPU Test ran out of memory; training 'm' on the CPU instead."
    assert not model.classifier.device.is_gpu
    assert record.history[-1].validation_accuracy > 0.9


def test_a_gpu_trains_in_half_precision_and_scores_in_full(train_on):
    used = set()
    model, record, _ = train_on(GPU, lambda model, _: not used.add(precision_of(model)))
    validation = job_for(NetworkRecipe(name="m")).validation
    answers = model.probabilities(validation.images(), Progress()).argmax(axis=1)

    assert (record.device, used) == ("GPU Test", {HALF})
    assert precision_of(model.classifier.loaded().model) == FULL
    assert np.mean(answers == validation.labels) > 0.9


@pytest.mark.parametrize(
    ("capability", "precision"), [((7, 5), FULL), ((8, 0), HALF), ((9, 0), HALF)]
)
def test_precision_follows_the_card(monkeypatch, capability, precision):
    start_keras(Progress())
    import tensorflow as tf

    details = {"device_name": "Test", "compute_capability": capability}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: ["card"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *_: None)
    monkeypatch.setattr(tf.config.experimental, "enable_op_determinism", lambda: None)
    monkeypatch.setattr(tf.config.experimental, "enable_tensor_float_32_execution", lambda _: None)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: details)
    assert devices._set_up_tensorflow() == Device("GPU Test", training_precision=precision)


def test_a_gpu_takes_larger_batches_only_from_a_long_training():
    short = job_for(NetworkRecipe(name="m"), training=Training())
    long = replace(short, training=Training(epochs=10_000))
    many = replace(long.train, keys=np.resize(long.train.keys, 5000))
    long = replace(long, train=many)
    assert choose_schedule(short, GPU) == choose_schedule(short, CPU)
    assert choose_schedule(long, GPU).batch_size == 4 * choose_schedule(long, CPU).batch_size
