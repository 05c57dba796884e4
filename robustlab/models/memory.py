"""Running out of memory while scoring: smaller batches first, then the CPU, then a message."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from robustlab.errors import RobustLabError
from robustlab.progress import Notice, Progress

_SIGNS = (
    "RESOURCE_EXHAUSTED",  # JAX
    "Dst tensor is not init",  # TensorFlow, when a GPU has no room even for the inputs
    "Failed to allocate memory",  # onnxruntime
    "bad_alloc",
    "ALLOC_FAILED",  # cuBLAS and cuDNN
    "out of memory",  # CUDA and PyTorch
)

# Memory runs out far below the last function that is handed a `Progress`.
_watching: ContextVar[Progress | None] = ContextVar("watching", default=None)


def is_out_of_memory(error: BaseException) -> bool:
    """There is no one error for this: some libraries name it in the type, others in the message."""
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        return True
    return any(sign in str(error) for sign in _SIGNS)


@contextmanager
def out_of_memory_explained(progress: Progress | None = None) -> Iterator[None]:
    """`progress` hears of each recovery. Work with no smaller form left ends in a message."""
    token = _watching.set(progress or _watching.get())
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise RobustLabError(
            "There is not enough memory. Close other programs, or choose a smaller working size."
        ) from error
    finally:
        _watching.reset(token)


class Room:
    """Remembers, for one model, how large a batch fits and on which device."""

    def __init__(self, *, on_gpu: bool = False, can_split: bool = True) -> None:
        self.on_gpu = on_gpu
        """`compute` reads this, to learn where to work."""
        self._can_split = can_split
        self._most: int | None = None

    def run(self, compute: Callable[[Any], Any], batch: Any) -> Any:
        """`compute(batch)`, in pieces if need be. Raises `MemoryError` if nothing fits."""
        import numpy as np

        while True:
            size = min(self._most or len(batch), len(batch))
            try:
                if size == len(batch):
                    return compute(batch)
                starts = range(0, len(batch), size)
                return np.concatenate([compute(batch[start : start + size]) for start in starts])
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
                self._shrink(size, error)

    def leave_gpu(self, why: str) -> None:
        self.on_gpu, self._most = False, None
        _tell(f"{why}; scoring on the CPU instead.")

    def _shrink(self, size: int, error: Exception) -> None:
        trouble = "The GPU ran out of memory" if self.on_gpu else "Memory ran out"
        if self._can_split and size > 1:
            self._most = size // 2
            _tell(f"{trouble}; scoring in batches of {size // 2}.")
        elif self.on_gpu:
            self.leave_gpu(trouble)
        else:
            raise MemoryError from error


def _tell(text: str) -> None:
    if progress := _watching.get():
        progress.emit(Notice(text))
