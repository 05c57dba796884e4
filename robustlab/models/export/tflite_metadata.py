"""TFLite's standard metadata, from which MediaPipe and Android Studio learn a classifier's use.

The numbers are those of the fields and enums in metadata_schema.fbs, which LiteRT does not ship.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from robustlab.models.export.conversion import INPUT, OUTPUT

LABELS = "labels.txt"

_FEATURES, _IMAGE = 1, 2
_RGB, _GREY = 1, 2
_NORMALISATION, _AXIS_LABELS = 1, 2

Table = dict[int, Any]
"""By field number: an enum, a string, an array, a table or a list of tables."""


def with_metadata(content: bytes, channels: int) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(content)
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = np.frombuffer(_metadata(channels), np.uint8)
    entry.name, entry.buffer = "TFLITE_METADATA", len(model.buffers)
    model.buffers, model.metadata = [*model.buffers, buffer], [*(model.metadata or ()), entry]
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _metadata(channels: int) -> bytes:
    content = {0: _IMAGE, 1: {0: _RGB if channels == 3 else _GREY}}
    unchanged = {0: _NORMALISATION, 1: {0: np.zeros(1, np.float32), 1: np.ones(1, np.float32)}}
    image = {0: INPUT, 3: content, 4: [unchanged]}
    scores = {0: OUTPUT, 3: {0: _FEATURES, 1: {}}, 6: [{0: LABELS, 2: _AXIS_LABELS}]}
    root = {0: "classifier", 3: [{2: [image], 3: [scores]}], 6: "1.0.0"}
    builder = flatbuffers.Builder()
    builder.Finish(_packed(builder, root), file_identifier=b"M001")
    return bytes(builder.Output())


def _packed(builder: Any, value: Table | list[Table] | str | np.ndarray) -> Any:
    """Its offset. Whatever a table or a list refers to must be written before it."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [_packed(builder, each) for each in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    parts = {at: _packed(builder, each) for at, each in value.items() if not isinstance(each, int)}
    builder.StartObject(max(value, default=-1) + 1)
    for at, each in value.items():
        if at in parts:
            builder.PrependUOffsetTRelativeSlot(at, parts[at], 0)
        else:
            builder.PrependUint8Slot(at, each, 0)
    return builder.EndObject()
