"""CIFAR's binary and Python batches, and the pickles of arrays that many courses hand out."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from robustlab.data import limits
from robustlab.data.classes import class_name
from robustlab.data.dataset import Split
from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.array_names import LABEL_HINT, Array, in_memory, named_parts
from robustlab.data.readers.files.parts import Part, Reader, label_names
from robustlab.data.readers.files.siblings import file_split
from robustlab.data.readers.files.unpickling import PlainArray, unpickle, values_of
from robustlab.data.readers.tables import lines_of
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_PIXELS = 3 * 32 * 32
_CIFAR_10 = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)


def _batch(path: Path, rows: Numbers, labels: Numbers, classes: list[str]) -> Part:
    if rows.shape[1:] == (_PIXELS,):
        rows = rows.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        if not classes and "_batch" in path.name and labels.max(initial=0) < len(_CIFAR_10):
            classes = list(_CIFAR_10)
    names = label_names(labels, path.name, classes)
    return Part(
        path.name, rows.shape, in_memory(rows).chunks, names, file_split(path), class_order=classes
    )


def _arrays(content: dict[str, Any]) -> dict[str, Array]:
    return {k: in_memory(values_of(v)) for k, v in content.items() if isinstance(v, PlainArray)}


def _read_pickle(path: Path, progress: Progress) -> list[Part]:
    content = unpickle(path)
    try:
        if not isinstance(content, dict):
            splits = (Split.TRAIN, Split.TEST) if len(content) == 2 else tuple(Split)
            return [
                replace(
                    _batch(path, values_of(images), values_of(labels), []),
                    name=f"{path.name}:{split}",
                    splits=split,
                )
                for split, (images, labels) in zip(splits, content, strict=True)
            ]
        if "data" not in content:
            return named_parts(path, _arrays(content))
        kind = "fine_label" if "fine_labels" in content else "label"
        meta = path.with_name("meta" if kind == "fine_label" else "batches.meta")
        classes = list(map(class_name, unpickle(meta)[f"{kind}_names"])) if meta.is_file() else []
        return [_batch(path, values_of(content["data"]), values_of(content[f"{kind}s"]), classes)]
    except (KeyError, TypeError, ValueError) as error:
        raise RobustLabError(
            f"{path.name} is a pickle, but neither a CIFAR batch nor pairs of images and labels. "
            "Save the arrays with numpy.savez as x and y."
        ) from error


def _read_binary(path: Path, progress: Progress) -> list[Part]:
    """A record is one label (CIFAR-10), or a coarse and a fine one (CIFAR-100), then pixels."""
    labels = 1 if "batch" in path.name else 2
    size = path.stat().st_size
    if size % (labels + _PIXELS):
        raise EOFError("it does not hold a whole number of CIFAR records")
    limits.check_memory((size // _PIXELS, _PIXELS), path.name, resizable=False)
    records = np.fromfile(path, np.uint8).reshape(-1, labels + _PIXELS)
    meta = path.with_name("batches.meta.txt" if labels == 1 else "fine_label_names.txt")
    classes = [line.strip() for _, line in lines_of(meta)] if meta.is_file() else []
    return [_batch(path, records[:, labels:], records[:, labels - 1], classes)]


def _is_pickle(path: Path, head: bytes) -> bool:
    return head[:1] == b"\x80" and b"\2" <= head[1:2] <= b"\5" and not path.name.endswith("meta")


def _is_binary(path: Path, head: bytes) -> bool:
    """The records have no signature, so here alone the name decides."""
    return re.fullmatch(r"(.*_batch(_\d+)?|train|test)\.bin", path.name.lower()) is not None


PICKLE = Reader("CIFAR Python batch", _is_pickle, _read_pickle, LABEL_HINT)
CIFAR_BINARY = Reader("CIFAR binary batch", _is_binary, _read_binary)
