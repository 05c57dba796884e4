"""Running an ONNX model: on a GPU if onnxruntime has one, and it gives the CPU's scores."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.models.device import first_words, is_cpu_chosen
from robustlab.models.memory import Room, is_out_of_memory, out_of_memory_explained
from robustlab.progress import Progress

_CPU, _CUDA, _DIRECTML = "CPUExecutionProvider", "CUDAExecutionProvider", "DmlExecutionProvider"
# Only these, whatever else is on offer: some providers compute on other people's computers.
_GPUS: dict[str, tuple[str, dict[str, str]]] = {
    # TF32 keeps three digits, and the default search times every kernel for each new batch size.
    _CUDA: ("GPU (CUDA)", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}),
    _DIRECTML: ("GPU (DirectML)", {}),
}
_FATAL_ONLY = 4
_IMAGES_COMPARED = 4
_TOLERANCE = 1e-3
"""Of the largest score."""

Compute = Callable[[Any, NDArray[Any]], Any]
"""The scores that one of onnxruntime's sessions gives for a batch."""


class Session:
    """Several threads may use it at once."""

    def __init__(self, content: bytes, progress: Progress, *, can_split: bool = True) -> None:
        # Batches of a fixed size are small, and their caller spreads them over the cores.
        self._cpu = open_session(content, threads=0 if can_split else 1)
        self._provider = _gpu_provider()
        self._room = Room(on_gpu=self._provider is not None, can_split=can_split)
        self._compared = slice(_IMAGES_COMPARED if can_split else None)
        self._gpu: Any = None
        self._is_checked = False
        # DirectML takes one call at a time, and two would need twice the memory.
        self._turn = Lock()
        if self._provider:
            with out_of_memory_explained(progress):
                try:
                    self._gpu = open_session(content, self._provider)
                except Exception as error:
                    self._room.leave_gpu(f"onnxruntime cannot use the GPU ({first_words(error)})")

    @property
    def device(self) -> str:
        return _GPUS[self._provider][0] if self._provider and self._room.on_gpu else "CPU"

    def run(self, compute: Compute, batch: NDArray[Any]) -> Any:
        return self._room.run(partial(self._computed, compute), batch)

    def _computed(self, compute: Compute, batch: NDArray[Any]) -> Any:
        with self._turn:
            if self._room.on_gpu and (scores := self._on_gpu(compute, batch)) is not None:
                return scores
            self._gpu = None
        return compute(self._cpu, batch)

    def _on_gpu(self, compute: Compute, batch: NDArray[Any]) -> Any:
        """None once it has failed."""
        try:
            scores = compute(self._gpu, batch)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            # Raises if the fault lies with the batch, which is no reason to give up the GPU.
            compute(self._cpu, batch[self._compared])
            self._room.leave_gpu(f"The GPU cannot run this model ({first_words(error)})")
            return None
        if not self._is_checked:
            wanted, self._is_checked = compute(self._cpu, batch[self._compared]), True
            room = _TOLERANCE * np.abs(wanted).max()
            if not np.allclose(scores[self._compared], wanted, rtol=0, atol=room):
                self._room.leave_gpu("The GPU's scores for this model differ from the CPU's")
                return None
        return scores


def import_onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def offered_device() -> str:
    return _GPUS[provider][0] if (provider := _gpu_provider()) else "CPU"


def _gpu_provider() -> str | None:
    offered = () if is_cpu_chosen() else import_onnxruntime().get_available_providers()
    return next((name for name in _GPUS if name in offered), None)


def open_session(content: bytes, provider: str = _CPU, *, threads: int = 0) -> Any:
    """With no number of `threads`, one call uses every core."""
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    # Otherwise the runtime guesses the format, and might read the bytes differently.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if provider == _CPU:
        return onnxruntime.InferenceSession(content, options, providers=[_CPU])
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options.use_deterministic_compute = True
    options.enable_mem_pattern = provider != _DIRECTML
    if provider == _CUDA:
        # It finds the CUDA libraries that pip installed, and prints what it misses.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    providers = [(provider, _GPUS[provider][1]), _CPU]
    session = onnxruntime.InferenceSession(content, options, providers, enable_fallback=False)
    if provider not in session.get_providers():
        raise OSError("its driver or libraries did not load")
    return session
