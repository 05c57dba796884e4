"""Named arrays in a file. Never pickled, so opening one runs no code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.errors import RobustLabError
from robustlab.files import writing

Arrays = Mapping[str, NDArray[Any]]


def write_arrays(path: Path, arrays: Arrays, *, compress: bool = False) -> None:
    save = np.savez_compressed if compress else np.savez
    with writing(path) as partial:
        save(partial, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> Arrays:
    with blamed_on(path), path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        return dict(archive)


def check_indices(array: NDArray[Any], shape: tuple[int, ...], count: int) -> None:
    is_whole = array.shape == shape and array.dtype.kind in "iu"
    if not (is_whole and 0 <= array.min() <= array.max() < count):
        raise ValueError("the indices do not fit what they index")


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Report any failure to make sense of a stored file as damage to that file."""
    try:
        yield
    except RobustLabError:
        raise
    except OSError as error:
        raise RobustLabError(f"Cannot read {path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise RobustLabError(f"Cannot read {path}: it does not fit in memory.") from error
    except Exception as error:
        # Damage surfaces as whatever zipfile, zlib, NumPy or a shape check happens to raise.
        raise RobustLabError(f"{path} is damaged.") from error
