"""Parquet and Arrow files, with the class names that Hugging Face stores in them."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robustlab.data.readers.files.parts import reading

if TYPE_CHECKING:
    from arro3.core import RecordBatchReader, Schema

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
_ENDINGS = {_PARQUET: _PARQUET, _ARROW_FILE: _ARROW_FILE, _ARROW_STREAM: _ARROW_STREAM + bytes(4)}
_ROWS_A_BATCH = 128


def is_arrow(path: Path, head: bytes) -> bool:
    """A stream's first bytes are too common to go by."""
    is_stream = head.startswith(_ARROW_STREAM) and path.suffix.lower() == ".arrow"
    return is_stream or head.startswith((_PARQUET, _ARROW_FILE))


@contextmanager
def batches_of(path: Path) -> Iterator[RecordBatchReader]:
    from arro3 import io

    with reading(path.name, Exception):
        magic = _checked_magic(path)
        try:
            if magic == _PARQUET:
                yield io.read_parquet(path, batch_size=_ROWS_A_BATCH)
            else:
                yield io.read_ipc(path) if magic == _ARROW_FILE else io.read_ipc_stream(path)
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
                raise
            raise ValueError("its structure makes no sense") from error


def _checked_magic(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(-len(head), os.SEEK_END)
        tail = file.read()
    for magic, ending in _ENDINGS.items():
        if head.startswith(magic) and tail.endswith(ending):
            return magic
    raise EOFError("its end is missing")


def class_names(schema: Schema) -> dict[str, dict[Any, str]]:
    """For each column of class numbers, their names. -1 is how a test set hides its labels."""
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column: {-1: "", **dict(enumerate(_distinct(feature["names"])))}
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("names")
        }
    return {}


def _distinct(names: list[str]) -> list[str]:
    """ImageNet has two classes called crane."""
    counts = Counter(names)
    return [f"{name} ({at})" if counts[name] > 1 else str(name) for at, name in enumerate(names)]
