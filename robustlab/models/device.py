"""Starting Keras, and what it computes on."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from robustlab.errors import RobustLabError
from robustlab.progress import Event, Progress

FULL, HALF = "float32", "mixed_bfloat16"
# NVIDIA's cards compute in bfloat16 from this compute capability on.
_AMPERE = (8, 0)


@dataclass(frozen=True, slots=True)
class Device(Event):
    name: str
    """"CPU", or "GPU" with its model."""
    reason: str = ""
    """Why no GPU is in use."""
    training_precision: str = FULL
    """A Keras dtype policy. Scoring is in full precision everywhere."""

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

        return nullcontext() if self.is_gpu else keras.device("cpu:0")


def start_keras(progress: Progress) -> Device:
    """Import Keras, quietly, and report its device. Call it before importing a Keras module."""
    if "keras" not in sys.modules:
        progress.update("Starting TensorFlow")
    device = _start()
    progress.emit(device)
    progress.check()
    return device


def predict(model: Any, batch: Any) -> Any:
    """A Keras model's only output for a batch. Every prediction by Keras goes through here."""
    import keras

    # For one image, oneDNN on AVX2 falls back to a convolution that is hundreds of times slower.
    padded = batch.repeat(2, axis=0) if len(batch) == 1 else batch
    return keras.tree.flatten(model.predict_on_batch(padded))[0][: len(batch)]


def is_out_of_memory(error: Exception) -> bool:
    """Keras has no one error for this: TensorFlow names it in the type, JAX in the message."""
    if type(error).__name__ in ("ResourceExhaustedError", "MemoryError"):
        return True
    # The second is what TensorFlow says when a GPU has no room even for the inputs.
    return any(sign in str(error) for sign in ("RESOURCE_EXHAUSTED", "Dst tensor is not init"))


@contextmanager
def out_of_memory_explained() -> Iterator[None]:
    """For work that has no smaller form left to try."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise RobustLabError(
            "There is not enough memory. Close other programs, or choose a smaller working size."
        ) from error


@cache
def _start() -> Device:
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow turns these faster kernels on by itself only for Intel's newer processors.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("MPLBACKEND", "Agg")
    with native_stderr_silenced():
        import keras

        if keras.backend.backend() == "tensorflow":
            return _set_up_tensorflow()
        on_gpu = any(name.startswith("gpu") for name in keras.distribution.list_devices())
        return Device("GPU") if on_gpu else Device("CPU", "The Keras backend sees no GPU.")


def _set_up_tensorflow() -> Device:
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        return Device("CPU", _why_no_gpu())
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    # Without this, a GPU sums in varying order and the same seed gives other numbers.
    tf.config.experimental.enable_op_determinism()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    details = tf.config.experimental.get_device_details(gpus[0])
    precision = HALF if details.get("compute_capability", (0, 0)) >= _AMPERE else FULL
    return Device(f"GPU {details.get('device_name', '')}".strip(), training_precision=precision)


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
