"""A network as an .onnx file, by tf2onnx, and in int8 by onnxruntime's quantiser."""

import os
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
import tf2onnx  # type: ignore[import-untyped]
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from robustlab import __version__
from robustlab.images import Floats
from robustlab.models.export.conversion import INPUT, OUTPUT, Scheme, traced
from robustlab.models.export.description import Description
from robustlab.models.files.formats.conventions import DESCRIPTION
from robustlab.models.files.formats.onnx_file import import_onnxruntime

_OPSET = 18
_IMAGES_AT_ONCE = 8


class OnnxWriter:
    def __init__(self, network: Any, description: Description) -> None:
        # Otherwise it copies the whole model before each pass, which takes minutes and gigabytes.
        os.environ["TF2ONNX_CATCH_ERRORS"] = "FALSE"
        # tf2onnx's own freezing would make inputs of the constants that layers hold.
        frozen = convert_variables_to_constants_v2(traced(network))
        first, last = frozen.inputs[0].name, frozen.outputs[0].name
        self._model, _ = tf2onnx.convert.from_graph_def(
            frozen.graph.as_graph_def(),
            name="classifier",
            input_names=[first],
            output_names=[last],
            tensors_to_rename={first: INPUT, last: OUTPUT},
            opset=_OPSET,
            custom_op_handlers={"Erfc": (_complementary_error_function, [])},
        )
        graph = self._model.graph
        for end in (graph.input[0], graph.output[0]):
            end.type.tensor_type.shape.dim[0].dim_param = "N"
        self._model.producer_name, self._model.producer_version = "RobustLab", __version__
        onnx.helper.set_model_props(self._model, {DESCRIPTION: description.model_dump_json()})

    def write(self, path: Path) -> None:
        onnx.save(self._model, path)

    def write_int8(self, path: Path, scheme: Scheme, examples: Floats) -> None:
        import_onnxruntime()
        from onnxruntime import quantization

        # With signed weights, processors that lack VNNI overflow.
        unsigned = quantization.QuantType.QUInt8
        settings = {"per_channel": True, "weight_type": unsigned}
        model, nodes = deepcopy(self._model), self._model.graph.node
        if scheme.float_start is None:
            quantization.quantize_dynamic(model, path, **settings)
            return
        pieces = np.array_split(examples, -(-len(examples) // _IMAGES_AT_ONCE))
        batches = ({INPUT: piece} for piece in pieces)
        kept = scheme.kept_in_float([node.op_type for node in nodes])
        quantization.quantize_static(
            model,
            path,
            SimpleNamespace(get_next=lambda: next(batches, None)),
            activation_type=unsigned,
            nodes_to_exclude=[nodes[at].name for at in kept],
            **settings,
        )


def _complementary_error_function(graph: Any, node: Any, name: str, _: object) -> None:
    """TensorFlow's GELU uses it, and ONNX has only the error function itself."""
    one = graph.make_const(f"{name}/one", np.ones(1, np.float32))
    erf = graph.make_node("Erf", list(node.input))
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
