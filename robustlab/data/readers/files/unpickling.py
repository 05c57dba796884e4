"""Reading a pickle as plain data, so that it can run no code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from robustlab.data.classes import class_name
from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.parts import unpacked
from robustlab.errors import RobustLabError


class _PlainType:
    """Stands in for `numpy.dtype` while unpickling."""

    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "biuf":
            raise pickle.UnpicklingError("an array of objects")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class PlainArray:
    """Stands in for `numpy.ndarray`, so that a pickle never reaches NumPy's own rebuilding."""

    def __init__(self, *_: object) -> None:
        self.values: Numbers = np.empty(0)

    @classmethod
    def from_buffer(cls, *parts: Any) -> PlainArray:
        array = cls()
        array.values = _from_buffer(*parts)
        return array

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, by_column, data = state
        self.values = _from_buffer(data, kind, shape, "F" if by_column else "C")


def _from_buffer(data: Any, kind: _PlainType, shape: Any = (), order: Any = "C") -> Numbers:
    raw = data.encode("latin-1") if isinstance(data, str) else data
    return np.frombuffer(raw, kind.dtype).reshape(shape, order=order)


class _DataUnpickler(pickle.Unpickler):
    """Builds containers, numbers, text and numeric arrays. It imports and calls nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        stand_ins = {
            ("numpy", "dtype"): _PlainType,
            ("numpy", "ndarray"): PlainArray,
            ("numpy", "_reconstruct"): PlainArray,
            ("numpy", "_frombuffer"): PlainArray.from_buffer,
            ("numpy", "scalar"): lambda kind, data: _from_buffer(data, kind).item(),
            ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),
        }
        if stand_in := stand_ins.get((module.partition(".")[0], name)):
            return stand_in
        raise pickle.UnpicklingError(
            f"it asks to run {module}.{name}, and pickles may not run code"
        )


def unpickle(path: Path) -> Any:
    with unpacked(path) as stream:
        try:
            content = _DataUnpickler(stream, encoding="latin-1").load()
        except Exception as error:  # bad opcodes raise almost anything
            raise RobustLabError(f"Cannot read {path.name} as plain data: {error}.") from error
    if isinstance(content, dict):
        return {class_name(key): value for key, value in content.items()}
    return content


def values_of(item: Any) -> Numbers:
    return item.values if isinstance(item, PlainArray) else np.asarray(item)
