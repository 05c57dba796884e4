"""Holding an ONNX model to operators that only compute, and to weights in its own folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx

from robustlab.models.files.formats.loader import MOST_BYTES, TOO_LARGE
from robustlab.models.files.neighbours import neighbour
from robustlab.models.files.signature import Unusable

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# What onnxruntime's quantiser and optimiser write. Its other extensions can load native code.
_RUNTIME_OPERATORS = """
    QuantizeLinear DequantizeLinear QGemm QLinearAdd QLinearMul QLinearConv QLinearConcat
    QLinearAveragePool QLinearGlobalAveragePool QLinearReduceMean QLinearLeakyRelu QLinearSigmoid
    QLinearSoftmax QLinearWhere QAttention DynamicQuantizeMatMul DynamicQuantizeLSTM
    MatMulIntegerToFloat MatMulNBits FusedConv FusedGemm FusedMatMul Gelu BiasGelu FastGelu
    QuickGelu Attention MultiHeadAttention SkipLayerNormalization
"""


def vetted_model(content: bytes, path: Path) -> tuple[onnx.ModelProto, bytes]:
    """The model with all its weights inside, and its bytes."""
    model = onnx.load_model_from_string(content)
    if not model.graph.node or not model.opset_import:
        raise ValueError("it holds no graph")
    parts = list(_parts(model))
    _check_operators(model, [part for part in parts if isinstance(part, onnx.NodeProto)])
    tensors = [part for part in parts if isinstance(part, onnx.TensorProto)]
    external = [tensor for tensor in tensors if tensor.external_data or tensor.data_location]
    if not external:
        return model, content
    places = [_place(tensor, path) for tensor in external]
    if len(content) + sum(length for _, _, length in places) > MOST_BYTES:
        raise Unusable(TOO_LARGE)
    for tensor, (file, offset, length) in zip(external, places, strict=True):
        with file.open("rb") as weights:
            weights.seek(offset)
            tensor.raw_data = weights.read(length)
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model, model.SerializeToString(deterministic=True)


def _check_operators(model: onnx.ModelProto, nodes: list[onnx.NodeProto]) -> None:
    allowed = {("com.microsoft", name) for name in _RUNTIME_OPERATORS.split()} | {
        (function.domain, function.name)
        for function in model.functions
        # The runtime prefers an extension of its own to a function of the same name.
        if not function.domain.startswith("com.m")
    }
    for node in nodes:
        domain = "" if node.domain == "ai.onnx" else node.domain
        is_standard = node.domain in _STANDARD_DOMAINS and onnx.defs.has(node.op_type, domain)
        if not is_standard and (node.domain, node.op_type) not in allowed:
            raise Unusable(
                f"uses the custom operator '{node.op_type:.80}', which RobustLab does not run. "
                "Export the model again with standard operators"
            )


def _place(tensor: onnx.TensorProto, model: Path) -> tuple[Path, int, int]:
    """The file, offset and length of a tensor's values."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    name = entries["location"]
    if (file := neighbour(model, name)) is None:
        raise Unusable(
            f"takes its weights from '{name:.200}', which leads out of the model's folder. "
            "RobustLab reads only weights that lie beside the model"
        )
    if not file.is_file():
        raise Unusable(
            f"keeps its weights in '{name:.200}', which is missing. Put that file beside the model"
        )
    size, offset = file.stat().st_size, int(entries.get("offset", 0))
    length = int(entries.get("length", size - offset))
    if not 0 <= offset <= offset + length <= size:
        raise Unusable(f"keeps its weights in '{name:.200}', which is incomplete. Copy it again")
    return file, offset, length


def _parts(message: Any) -> Iterator[object]:
    """Every protobuf message within, subgraphs, attributes and functions included."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type is None:
            continue
        value = getattr(message, field.name)
        if field.is_repeated:
            for item in value:
                yield from _parts(item)
        elif message.HasField(field.name):
            yield from _parts(value)
