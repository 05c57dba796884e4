"""Vetting and running an .onnx file."""

import os
from collections.abc import Callable, Iterator
from math import prod
from typing import Any

import onnx
from numpy.typing import NDArray

from robustlab.models.files.signature import Length, Signature, Unusable
from robustlab.progress import Progress

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE)
_FATAL_ONLY = 4


def inspect_onnx(content: bytes) -> Signature:
    """Vet the file and read its signature, without running it."""
    image, scores = _ends(_vetted(content))
    batch, *axes = _lengths(image)
    per_image = [length or 0 for length in _lengths(scores)[1:]]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(image.type.tensor_type.elem_type)
    return Signature(batch, tuple(axes), dtype.name, (per_image and prod(per_image)) or None)


def start_onnx_model(content: bytes, progress: Progress) -> Callable[[NDArray[Any]], NDArray[Any]]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    model = _vetted(content)
    image, scores = (end.name for end in _ends(model))
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    # Otherwise the runtime guesses the format, and might read the bytes differently.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    progress.check()
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    return lambda batch: session.run([scores], {image: batch})[0]


def _vetted(content: bytes) -> onnx.ModelProto:
    model = onnx.load_model_from_string(content)
    if not model.graph.node or not model.opset_import:
        raise ValueError("it holds no graph")
    own_functions = {
        (function.domain, function.name)
        for function in model.functions
        # The runtime prefers an extension of its own to a function of the same name.
        if not function.domain.startswith("com.m")
    }
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise Unusable(
                "keeps its weights in another file. Join them into one with "
                "onnx.save(onnx.load('model.onnx'), 'whole.onnx')"
            )
        if isinstance(part, onnx.NodeProto) and not (
            _is_standard(part) or (part.domain, part.op_type) in own_functions
        ):
            raise Unusable(
                f"uses the custom operator '{part.op_type:.80}', and RobustLab runs only standard "
                "ONNX. Export the model again without custom or runtime-specific operators"
            )
    return model


def _is_standard(node: onnx.NodeProto) -> bool:
    domain = "" if node.domain == "ai.onnx" else node.domain
    return node.domain in _STANDARD_DOMAINS and onnx.defs.has(node.op_type, domain)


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


def _ends(model: onnx.ModelProto) -> tuple[onnx.ValueInfoProto, onnx.ValueInfoProto]:
    """The image input and the scores output. Some exporters add the label as another output."""
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    if len(inputs) != 1:
        raise Unusable(f"has {len(inputs)} inputs, but a classifier takes one: the image")
    scores = [value for value in model.graph.output if value.type.tensor_type.elem_type in _FLOATS]
    if len(scores) != 1:
        raise Unusable(
            f"has {len(scores)} outputs that could be class scores. Export it with exactly one "
            "(from scikit-learn, with options={'zipmap': False})"
        )
    return inputs[0], scores[0]


def _lengths(value: onnx.ValueInfoProto) -> list[Length]:
    axes = value.type.tensor_type.shape.dim
    return [axis.dim_value if axis.dim_value > 0 else None for axis in axes] or [None]
