"""What differs by device, with a GPU that is only claimed: its work really runs on the CPU."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from robustlab import evaluate, use_cpu
from robustlab.errors import RobustLabError
from robustlab.models import device as devices
from robustlab.models.device import FULL, HALF, Device, predict, start_keras
from robustlab.models.memory import out_of_memory_explained
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.training.options import Training
from robustlab.models.training.schedule import choose_schedule
from robustlab.progress import Notice, Progress
from tests.models.outside_models import import_keras, save_tiny_resnet
from tests.models.test_classifiers import job_for

CPU, GPU = Device("CPU"), Device("GPU Test", training_precision=HALF)


@pytest.fixture
def train_on(monkeypatch):
    """Trains where `fits(model, images)` says which steps have room. Also gives the notices."""
    start_keras(Progress())
    import keras
    import tensorflow as tf

    def train(device, fits, **how):
        train_on_batch, events = keras.Model.train_on_batch, []

        def cramped(model, images, *rest, **named):
            if not fits(model, images):
                raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")
            return train_on_batch(model, images, *rest, **named)

        monkeypatch.setattr(keras.Model, "train_on_batch", cramped)
        monkeypatch.setattr(devices, "_start", lambda: device)
        job = job_for(NetworkRecipe(name="m"), **how)
        model, record = train_model(job, Progress(events.append))
        return model, record, texts(events)

    return train


@pytest.fixture
def card(monkeypatch):
    """TensorFlow lists it, and quietly does its work on the CPU."""
    start_keras(Progress())
    import tensorflow as tf

    card = SimpleNamespace(details={"device_name": "Test"}, visible=["card"])
    monkeypatch.setenv(devices.DEVICE_VARIABLE, "auto")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: ["card"])
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda cards, _: card.visible.clear())
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *_: None)
    monkeypatch.setattr(tf.config.experimental, "enable_op_determinism", lambda: None)
    monkeypatch.setattr(tf.config.experimental, "enable_tensor_float_32_execution", lambda _: None)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: card.details)
    return card


def texts(events):
    return [event.text for event in events if isinstance(event, Notice)]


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
def test_precision_follows_the_card(card, capability, precision):
    card.details["compute_capability"] = capability
    assert devices._set_up_tensorflow() == Device("GPU Test", training_precision=precision)


def test_a_gpu_takes_larger_batches_only_from_a_long_training():
    short = job_for(NetworkRecipe(name="m"), training=Training())
    long = replace(short, training=Training(epochs=10_000))
    many = replace(long.train, keys=np.resize(long.train.keys, 5000))
    long = replace(long, train=many)
    assert choose_schedule(short, GPU) == choose_schedule(short, CPU)
    assert choose_schedule(long, GPU).batch_size == 4 * choose_schedule(long, CPU).batch_size


def test_a_card_that_cannot_compute_is_hidden_with_one_notice(card, monkeypatch):
    import tensorflow as tf

    def fail(*_):
        raise tf.errors.FailedPreconditionError(None, None, "DNN library\ninitialization failed")

    monkeypatch.setattr(tf.nn, "conv2d", fail)
    monkeypatch.setattr(devices, "_start", devices._set_up_tensorflow)
    monkeypatch.setattr(devices, "_announced", set())
    events = []
    assert not any(start_keras(Progress(events.append)).is_gpu for _ in range(2))
    assert card.visible == []
    assert texts(events) == [
        "TensorFlow lists a GPU but cannot use it (DNN library initialization failed). "
        "Networks run on the CPU instead."
    ]


def test_the_cpu_can_be_chosen_from_python(card):
    assert devices._set_up_tensorflow().is_gpu
    use_cpu()
    assert devices._set_up_tensorflow() == Device("CPU", "The CPU was chosen.")
    assert card.visible == []


@pytest.mark.parametrize("arguments", [("--cpu", "doctor"), ("doctor", "--cpu")])
def test_the_cpu_can_be_chosen_on_the_command_line(card, robustlab, monkeypatch, arguments):
    monkeypatch.setattr(devices, "_start", devices._set_up_tensorflow)
    assert "GPU Test" in robustlab("doctor").out
    assert "The CPU was chosen." in robustlab(*arguments).out


def test_an_unknown_device_is_refused(monkeypatch):
    monkeypatch.setenv(devices.DEVICE_VARIABLE, "tpu")
    with pytest.raises(RobustLabError, match="'auto' or 'cpu', not 'tpu'"):
        devices.is_cpu_chosen()


def test_a_card_that_is_too_late_to_hide_is_avoided_by_each_thread(card, monkeypatch):
    import tensorflow as tf
    from tensorflow.python.eager.context import context

    def refuse(*_):
        raise RuntimeError("Visible devices cannot be modified after being initialized")

    def placement():
        start_keras(Progress())
        return context().device_name

    monkeypatch.setattr(tf.config, "set_visible_devices", refuse)
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", refuse)
    assert devices._set_up_tensorflow().is_gpu
    use_cpu()
    monkeypatch.setattr(devices, "_start", devices._set_up_tensorflow)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(placement).result().endswith("CPU:0")


@pytest.mark.parametrize(("most", "last"), [(5, "in batches of 5."), (0, "on the CPU instead.")])
def test_keras_scores_in_smaller_batches_and_then_on_the_cpu(monkeypatch, most, last):
    keras = import_keras()
    import tensorflow as tf
    from tensorflow.python.eager.context import context

    network = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
    batch = np.random.default_rng(0).random((20, 3), np.float32)
    wanted, events = batch @ network.get_weights()[0], []

    def cramped(images):
        if len(images) > most and "CPU" not in context().device_name:
            raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")
        return network(images).numpy()

    network.predict_on_batch = cramped
    monkeypatch.setattr(devices, "_start", lambda: GPU)
    with out_of_memory_explained(Progress(events.append)):
        for _ in range(2):
            assert predict(network, batch) == pytest.approx(wanted, abs=1e-5)
    assert texts(events)[-1] == f"The GPU ran out of memory; scoring {last}"
    assert len(set(texts(events))) == len(events)


def test_a_function_that_runs_out_of_memory_gets_smaller_batches():
    def model(images):
        if len(images) > 8:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return (images.mean(axis=(1, 2, 3)) > 127).astype(int)

    labels = np.arange(40) % 2
    images = np.random.default_rng(0).integers(0, 50, (40, 16, 16, 3), np.uint8)
    images[labels == 1] += 200
    assert evaluate(model, images, labels, tests="clean").accuracy() == 1


def test_a_pretrained_network_is_fine_tuned_in_smaller_batches(train_on, tmp_path):
    backbone = str(save_tiny_resnet(tmp_path))
    training = Training(network="fine-tuned", backbone=backbone, epochs=1, batch_size=8)
    _, record, notices = train_on(CPU, lambda _, inputs: len(inputs) <= 4, training=training)
    assert record.schedule.batch_size == 4
    assert notices == ["The CPU ran out of memory; trying batches of 4."] * 2
