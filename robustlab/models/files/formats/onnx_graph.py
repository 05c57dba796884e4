"""What the nodes of an ONNX graph tell about its input and its classes."""

from collections.abc import Iterator
from typing import Any

import onnx
from numpy.typing import NDArray

_ELEMENTWISE = ("Identity", "Cast", "Add", "Sub", "Mul", "Div", "Pad")
_QUANTISING = ("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear")
_REARRANGING = ("Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
_MIXING = ("Conv", "Gemm", "MatMul")
_KERNEL_INPUT = {"Conv": 1, "FusedConv": 1, "ConvInteger": 1, "QLinearConv": 3}
_LABEL_ATTRIBUTES = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")


def channel_axis(graph: onnx.GraphProto, image: str) -> tuple[int, int] | None:
    """The axis of a four-axis input that the first convolution takes as channels, and how many."""
    axes = [0, 1, 2, 3]
    for node in _path_from(graph, image):
        if node.op_type in _KERNEL_INPUT:
            kernel = _constant(graph, node.input[_KERNEL_INPUT[node.op_type]], _QUANTISING)
            if kernel is None:
                return None
            return axes[1], kernel.shape[1] * _attributes(node).get("group", 1)
        if node.op_type == "Transpose":
            axes = [axes[axis] for axis in _attributes(node).get("perm", (3, 2, 1, 0))]
        elif node.op_type not in (*_ELEMENTWISE, *_QUANTISING, "Resize", "BatchNormalization"):
            break
    return None


def first_normalisation(
    graph: onnx.GraphProto, image: str
) -> tuple[str, NDArray[Any], NDArray[Any]] | None:
    """The input, mean and variance of a batch normalisation that only linear steps precede."""
    mixed = 0
    for node in _path_from(graph, image):
        if node.op_type == "BatchNormalization":
            mean, variance = (_constant(graph, name) for name in node.input[3:5])
            return None if mean is None or variance is None else (node.input[0], mean, variance)
        mixed += node.op_type in _MIXING
        if mixed > 1 or node.op_type not in (*_ELEMENTWISE, *_REARRANGING, *_MIXING):
            break
    return None


def class_labels(graph: onnx.GraphProto) -> list[str] | list[int] | None:
    """The labels of a scikit-learn classifier, in the order of its scores."""
    winners = {node.output[0] for node in graph.node if node.op_type == "ArgMax"}
    for node in reversed(graph.node):
        if node.domain != "ai.onnx.ml":
            continue
        attributes = _attributes(node)
        if labels := next(filter(None, map(attributes.get, _LABEL_ATTRIBUTES)), None):
            return [each.decode() if isinstance(each, bytes) else each for each in labels]
        if node.op_type == "ArrayFeatureExtractor" and node.input[1] in winners:
            classes = _constant(graph, node.input[0])
            return None if classes is None else list(classes.ravel().tolist())
    return None


def _path_from(graph: onnx.GraphProto, value: str) -> Iterator[onnx.NodeProto]:
    """The nodes that `value` passes through, until the path branches."""
    for _ in graph.node:
        users = [node for node in graph.node if value in node.input and node.op_type != "Shape"]
        if len(users) != 1 or list(users[0].input).count(value) > 1:
            return
        yield users[0]
        value = users[0].output[0]


def _constant(
    graph: onnx.GraphProto, name: str, through: tuple[str, ...] = ()
) -> NDArray[Any] | None:
    for node in reversed(graph.node):
        if name not in node.output:
            continue
        if node.op_type == "Constant" and "value" in _attributes(node):
            return onnx.numpy_helper.to_array(_attributes(node)["value"])
        if node.op_type not in ("Identity", "Cast", *through):
            return None
        name = node.input[0]
    tensor = next((tensor for tensor in graph.initializer if tensor.name == name), None)
    return None if tensor is None else onnx.numpy_helper.to_array(tensor)


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
