"""What a .tflite file carries beside its graph: a flatbuffer, and a zip archive at its end."""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile, is_zipfile

from flatbuffers import number_types
from flatbuffers.table import Table

from robustlab.models.files.formats.conventions import DESCRIPTION, robustlab_export, ultralytics
from robustlab.models.files.metadata import Metadata, means_and_deviations, parse_class_names

_SOURCE = "the TFLite metadata"
_MOST_TEXT_BYTES = 20_000_000
# Field numbers and enum values of TFLite's metadata_schema.fbs, which LiteRT does not ship.
_SUBGRAPHS = 3
_INPUTS, _OUTPUTS = 2, 3
_PROCESS_UNITS, _FILES = 4, 6
_OPTIONS_TYPE, _OPTIONS = 0, 1
_MEAN, _DEVIATION = 0, 1
_FILE_NAME, _FILE_TYPE = 0, 2
_NORMALISATION, _AXIS_LABELS = 1, 2


def embedded_metadata(content: bytes, description: bytes | None) -> Iterator[Metadata]:
    """`description` is the buffer that the model lists as TFLITE_METADATA."""
    if ours := _packed_text(content, DESCRIPTION):
        yield robustlab_export(ours)
        return
    if exported := _packed_text(content, "metadata.json"):
        yield ultralytics(json.loads(exported), _SOURCE)
    if not description:
        return
    root = Table(description, int.from_bytes(description[:4], "little"))
    for graph in _tables(root, _SUBGRAPHS)[:1]:
        for unit in _of_first_tensor(graph, _INPUTS, _PROCESS_UNITS):
            if _byte(unit, _OPTIONS_TYPE) == _NORMALISATION:
                options = Table(description, unit.Indirect(unit.Pos + _offset(unit, _OPTIONS)))
                mean, deviation = _floats(options, _MEAN), _floats(options, _DEVIATION)
                yield Metadata.of(_SOURCE, scaling=means_and_deviations(mean, deviation, white=255))
        files = _of_first_tensor(graph, _OUTPUTS, _FILES)
        # Later label files are translations of the first.
        for file in [each for each in files if _byte(each, _FILE_TYPE) == _AXIS_LABELS][:1]:
            name = file.String(file.Pos + _offset(file, _FILE_NAME)).decode()
            if text := _packed_text(content, name):
                yield Metadata.of(_SOURCE, classes=parse_class_names(text))


def _packed_text(content: bytes, name: str) -> str | None:
    if not is_zipfile(BytesIO(content)):
        return None
    with ZipFile(BytesIO(content)) as archive:
        if name not in archive.namelist() or archive.getinfo(name).file_size > _MOST_TEXT_BYTES:
            return None
        return archive.read(name).decode("utf-8-sig")


def _of_first_tensor(graph: Table, side: int, field: int) -> list[Table]:
    return [table for tensor in _tables(graph, side)[:1] for table in _tables(tensor, field)]


def _offset(table: Table, field: int) -> int:
    """0 if the field is absent."""
    return int(table.Offset(4 + 2 * field))


def _tables(table: Table, field: int) -> list[Table]:
    if not (offset := _offset(table, field)):
        return []
    places = range(table.Vector(offset), table.Vector(offset) + 4 * table.VectorLen(offset), 4)
    return [Table(table.Bytes, table.Indirect(place)) for place in places]


def _byte(table: Table, field: int) -> int:
    offset = _offset(table, field)
    return int(table.Bytes[table.Pos + offset]) if offset else 0


def _floats(table: Table, field: int) -> Any:
    offset = _offset(table, field)
    return table.GetVectorAsNumpy(number_types.Float32Flags, offset) if offset else []
