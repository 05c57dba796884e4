"""A convolutional backbone in onnxruntime, for a CPU.

One image to a core keeps the activations in its cache, which TensorFlow's batches do not. The
layers are translated here because tf2onnx takes seconds over it, which is most of a small job.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import onnx
from keras import layers
from numpy.typing import NDArray
from onnx import helper

from robustlab.images import Floats
from robustlab.models.files.formats.onnx_session import open_session

_OPSET, _IR_VERSION = 18, 9
_INPUT = "pixels"
_PLAIN_LAYERS = {
    layers.Add: "Add",
    layers.Flatten: "Flatten",
    layers.GlobalAveragePooling2D: "GlobalAveragePool",
    layers.Multiply: "Mul",
    layers.ReLU: "Relu",
}
_PLAIN_ACTIVATIONS = {
    "hard_silu": "HardSwish",
    "linear": "Identity",
    "relu": "Relu",
    "sigmoid": "Sigmoid",
}


def onnx_twin(network: keras.Model) -> Callable[[Floats], Floats]:
    """For what `BackboneLayers` builds. Each call takes one image, and stays on its own thread."""
    graph = _Graph()
    values = {id(network.input): graph.add("Transpose", _INPUT, perm=(0, 3, 1, 2))}
    for layer in network.layers[1:]:
        inputs = (values[id(each)] for each in keras.tree.flatten(layer.input))
        values[id(layer.output)] = graph.add_layer(layer, *inputs)
    output = graph.add("Flatten", values[id(network.output)])
    session = open_session(graph.serialised(network.input_shape[1:], output), threads=1)
    return lambda image: session.run(None, {_INPUT: image})[0]


class _Graph:
    """Its values have their channels first."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def add_layer(self, layer: Any, x: str, *others: str) -> str:
        match layer:
            case layers.Conv2D() | layers.DepthwiseConv2D():
                return self._activate(layer, self._convolve(layer, x))
            case layers.Activation():
                return self._activate(layer, x)
            case layers.BatchNormalization():
                return self.add(
                    "BatchNormalization", x, *layer.get_weights(), epsilon=layer.epsilon
                )
            case layers.ZeroPadding2D():
                (top, bottom), (left, right) = layer.padding
                return self.add("Pad", x, np.array([0, 0, top, left, 0, 0, bottom, right]))
            case layers.MaxPooling2D():
                return self.add("MaxPool", x, kernel_shape=layer.pool_size, strides=layer.strides)
            case layers.Resizing():
                size = np.array([layer.height, layer.width])
                return self.add("Resize", x, "", "", size, mode="linear", axes=(2, 3))
            case layers.Concatenate():
                return self.add("Concat", x, *others, axis=1)
            case layers.Normalization():
                both = np.array([layer.input_mean, layer.input_variance], np.float32)
                mean, variance = both[..., None, None]
                return self.add("Div", self.add("Sub", x, mean), np.sqrt(variance))
        return self.add(_PLAIN_LAYERS[type(layer)], x, *others)

    def serialised(self, shape: tuple[int, ...], output: str) -> bytes:
        first = helper.make_tensor_value_info(_INPUT, onnx.TensorProto.FLOAT, (1, *shape))
        last = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "backbone", [first], [last], self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
        content: bytes = model.SerializeToString()
        return content

    def _convolve(self, layer: Any, x: str) -> str:
        kernel, *bias = layer.get_weights()
        is_depthwise = isinstance(layer, layers.DepthwiseConv2D)
        kernel = kernel.transpose((2, 3, 0, 1) if is_depthwise else (3, 2, 0, 1))
        pads = [kernel.shape[2] // 2 if layer.padding == "same" else 0] * 4
        group = len(kernel) if is_depthwise else 1
        return self.add("Conv", x, kernel, *bias, strides=layer.strides, pads=pads, group=group)

    def _activate(self, layer: Any, x: str) -> str:
        match layer.activation.__name__:
            case "silu":
                return self.add("Mul", x, self.add("Sigmoid", x))
            case "hard_sigmoid":
                return self.add("HardSigmoid", x, alpha=1 / 6)
            case name:
                return self.add(_PLAIN_ACTIVATIONS[name], x)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(array, name))
        return name
