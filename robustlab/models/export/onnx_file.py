"""A network as an .onnx file, by tf2onnx, and in int8 by onnxruntime's quantiser."""

from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tf2onnx import optimizer, tf_loader, tfonnx  # type: ignore[import-untyped]

from robustlab import __version__
from robustlab.images import Floats
from robustlab.models.export.conversion import INPUT, OUTPUT, Scheme, traced
from robustlab.models.export.description import Description
from robustlab.models.files.formats.conventions import DESCRIPTION
from robustlab.models.files.formats.onnx_session import import_onnxruntime

_OPSET = 18
_IMAGES_AT_ONCE = 8
# Each of tf2onnx's passes keeps a copy of the weights, so only those that matter are run.
_PASSES = {
    "transposes": optimizer.TransposeOptimizer,
    "constants": optimizer.ConstFoldOptimizer,
    "identities": optimizer.IdentityOptimizer,
    "neighbours": optimizer.BackToBackOptimizer,
    "einsums": optimizer.EinsumOptimizer,
}


class OnnxWriter:
    def __init__(self, network: Any, description: Description) -> None:
        self._model = _converted(network)
        graph = self._model.graph
        for end in (graph.input[0], graph.output[0]):
            end.type.tensor_type.shape.dim[0].dim_param = "N"
        self._model.producer_name, self._model.producer_version = "RobustLab", __version__
        onnx.helper.set_model_props(self._model, {DESCRIPTION: description.model_dump_json()})

    def write(self, path: Path) -> None:
        onnx.save(self._model, path)

    def write_int8(self, path: Path, scheme: Scheme, examples: Floats) -> None:
        """The ranges are measured once, and kept beside `path` for the next scheme."""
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
            calibration_cache_path=path.with_name("ranges.json"),
            nodes_to_exclude=[nodes[at].name for at in kept],
            **settings,
        )


def _converted(network: Any) -> Any:
    # tf2onnx's own freezing would make inputs of the constants that layers hold.
    frozen = convert_variables_to_constants_v2(traced(network))
    first, last = frozen.inputs[0].name, frozen.outputs[0].name
    with tf.device("/cpu:0"), tf.Graph().as_default() as graph:
        folded = tf_loader.tf_optimize([first], [last], frozen.graph.as_graph_def())
        tf.import_graph_def(folded, name="")
        converted = tfonnx.process_tf_graph(
            graph,
            input_names=[first],
            output_names=[last],
            tensors_to_rename={first: INPUT, last: OUTPUT},
            opset=_OPSET,
            custom_op_handlers={"Erfc": (_complementary_error_function, [])},
            continue_on_error=False,
        )
    tidied = optimizer.optimize_graph(converted, catch_errors=False, optimizers=_PASSES)
    return tidied.make_model("An image classifier", graph_name="classifier")


def _complementary_error_function(graph: Any, node: Any, name: str, _: object) -> None:
    """TensorFlow's GELU uses it, and ONNX has only the error function itself."""
    one = graph.make_const(f"{name}/one", np.ones(1, np.float32))
    erf = graph.make_node("Erf", list(node.input))
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
