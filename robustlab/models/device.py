"""Starting Keras, and what it computes on."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from textwrap import shorten
from typing import Any
from weakref import WeakKeyDictionary

from robustlab.errors import RobustLabError
from robustlab.models.memory import Room
from robustlab.models.native_libraries import preload_tensorflow
from robustlab.models.quick_import import unneeded_extras_hidden
from robustlab.progress import Event, Notice, Progress

FULL, HALF = "float32", "mixed_bfloat16"
# NVIDIA's cards compute in bfloat16 from this compute capability on.
_AMPERE = (8, 0)
DEVICE_VARIABLE = "ROBUSTLAB_DEVICE"
_CPU, _CHOSEN = "cpu:0", "The CPU was chosen."


@dataclass(frozen=True, slots=True)
class Device(Event):
    name: str
    """"CPU", or "GPU" with its model."""
    reason: str = ""
    """Why no GPU is in use."""
    training_precision: str = FULL
    """A Keras dtype policy. Scoring is in full precision everywhere."""
    has_failed_gpu: bool = False
    shuns_gpu: bool = False
    """Keras can see a GPU, and must be kept from taking it."""

    @property
    def is_gpu(self) -> bool:
        return self.name != "CPU"

    @property
    def loader_threads(self) -> int:
        """A GPU learns faster than one thread corrupts; a CPU has no cores to spare."""
        return 4 if self.is_gpu else 1

    def in_use(self) -> AbstractContextManager[object]:
        """Keras takes a GPU by itself, so only the CPU has to be asked for."""
        import keras

        _keep_thread_on(self)
        return nullcontext() if self.is_gpu else keras.device(_CPU)


_announced: set[Device] = set()
_rooms: WeakKeyDictionary[Any, Room] = WeakKeyDictionary()
_thread = threading.local()


def use_cpu(chosen: bool = True) -> None:
    """Leave the GPU alone. TensorFlow heeds this only if RobustLab has not started it yet."""
    os.environ[DEVICE_VARIABLE] = "cpu" if chosen else "auto"


def is_cpu_chosen() -> bool:
    choice = os.environ.get(DEVICE_VARIABLE) or "auto"
    if choice.lower() not in ("auto", "cpu"):
        raise RobustLabError(f"{DEVICE_VARIABLE} is 'auto' or 'cpu', not '{choice}'.")
    return choice.lower() == "cpu"


def start_keras(progress: Progress) -> Device:
    """Import Keras, quietly, and report its device. Call it before importing a Keras module."""
    if "keras" not in sys.modules:
        progress.update("Starting TensorFlow")
    device = _start()
    _keep_thread_on(device)
    if device.has_failed_gpu and device not in _announced:
        _announced.add(device)
        progress.emit(Notice(f"{device.reason} Networks run on the CPU instead."))
    progress.emit(device)
    progress.check()
    return device


def predict(model: Any, batch: Any) -> Any:
    """A Keras model's only output for a batch. Every prediction by Keras goes through here."""
    import keras

    device = _start()
    _keep_thread_on(device)
    room = _rooms.setdefault(model, Room(on_gpu=device.is_gpu))

    def compute(images: Any) -> Any:
        # For one image, oneDNN on AVX2 falls back to a convolution hundreds of times slower.
        padded = images.repeat(2, axis=0) if len(images) == 1 else images
        with keras.device(_CPU) if device.is_gpu and not room.on_gpu else nullcontext():
            return keras.tree.flatten(model.predict_on_batch(padded))[0][: len(images)]

    return room.run(compute, batch)


def first_words(error: Exception) -> str:
    return shorten(getattr(error, "message", None) or str(error), 160, placeholder=" …")


@cache
def _start() -> Device:
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow turns these faster kernels on by itself only for Intel's newer processors.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("MPLBACKEND", "Agg")
    with native_stderr_silenced(), unneeded_extras_hidden():
        if os.environ["KERAS_BACKEND"] == "tensorflow":
            preload_tensorflow()
        import keras

        if keras.backend.backend() == "tensorflow":
            return _set_up_tensorflow()
        if not any(name.startswith("gpu") for name in keras.distribution.list_devices()):
            return Device("CPU", "The Keras backend sees no GPU.")
        return Device("CPU", _CHOSEN, shuns_gpu=True) if is_cpu_chosen() else Device("GPU")


def _set_up_tensorflow() -> Device:
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    gpus = tf.config.list_physical_devices("GPU")
    if is_cpu_chosen():
        return _beside_gpu(_CHOSEN) if gpus else Device("CPU", _CHOSEN)
    if not gpus:
        return Device("CPU", _why_no_gpu())
    # Too late, in a program that has used TensorFlow by itself.
    with suppress(RuntimeError):
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
    # Without this, a GPU sums in varying order and the same seed gives other numbers.
    tf.config.experimental.enable_op_determinism()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        details = tf.config.experimental.get_device_details(gpus[0])
        _try_gpu()
    except Exception as error:
        reason = f"TensorFlow lists a GPU but cannot use it ({first_words(error)})."
        return replace(_beside_gpu(reason), has_failed_gpu=True)
    precision = HALF if details.get("compute_capability", (0, 0)) >= _AMPERE else FULL
    return Device(f"GPU {details.get('device_name', '')}".strip(), training_precision=precision)


def _try_gpu() -> None:
    """Each step needs another library: cuDNN, cuBLAS, and the compiler of small kernels."""
    import tensorflow as tf

    with tf.device("GPU:0"):
        maps = tf.nn.conv2d(tf.ones((2, 8, 8, 4)), tf.ones((3, 3, 4, 4)), 1, "SAME")
        tf.pow(tf.sqrt(maps @ tf.ones((4, 4))), 0.9).numpy()


def _beside_gpu(reason: str) -> Device:
    """TensorFlow lets a GPU be hidden only until it has computed something."""
    import tensorflow as tf

    try:
        tf.config.set_visible_devices([], "GPU")
    except RuntimeError:
        return Device("CPU", reason, shuns_gpu=True)
    return Device("CPU", reason)


def _keep_thread_on(device: Device) -> None:
    """Keras's choice of device holds for one thread. This one is never taken back."""
    if device.shuns_gpu and not hasattr(_thread, "scope"):
        import keras

        _thread.scope = keras.device(_CPU)
        _thread.scope.__enter__()


def _why_no_gpu() -> str:
    if sys.platform != "linux":
        return "TensorFlow uses a GPU only on Linux and WSL2."
    if getattr(sys, "frozen", False):
        return "This app trains on the CPU. For a GPU, install the Python package's 'gpu' extra."
    if find_spec("nvidia") is None:
        return "The CUDA libraries are missing. With an NVIDIA card, install the 'gpu' extra."
    return "TensorFlow found no NVIDIA card with a working driver; check nvidia-smi."


@contextmanager
def native_stderr_silenced() -> Iterator[None]:
    """TensorFlow's C++ side logs while it loads, before any log level applies."""
    if sys.stderr is None:
        yield
        return
    saved = os.dup(2)
    null = os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(null, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)
