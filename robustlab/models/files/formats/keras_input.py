"""What a Keras network's first layers tell about the input that it was trained on."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.models.files.formats.keras_config import (
    TENSORFLOW_LAYERS,
    TENSORFLOW_OPS,
    Node,
    leaves,
    tensorflow_op,
)
from robustlab.models.files.statistics import InputStatistics

_MOVING_PIXELS = r"""
    InputLayer | Identity | Resizing | CenterCrop | Flatten | Reshape | Permute
    | (ZeroPadding|Cropping)2D | Random(Flip|Rotation|Zoom|Translation|Crop)
"""
_KEEPING_SCALE = rf"{_MOVING_PIXELS} | Random[A-Z]\w+ | RandAugment | Cast"
_LINEAR = rf"""
    {_MOVING_PIXELS} | Rescaling | Normalization | Cast | GetItem
    | Add | Subtract | Multiply | (True)?Divide
"""
_MIXING = r"Dense | (Depthwise|Separable)?Conv2D"
_RAW_DIVISORS = (255, 256, 127.5, 128)
_LEAST_RAW_STATISTIC = 20


def takes_raw_pixels(model: Node) -> bool:
    """Whether the first layer that changes values is plainly made for pixels on 0..255."""
    changing = (layer for layer in leaves(model) if not _is(layer["class_name"], _KEEPING_SCALE))
    layer = next(changing, {})
    match layer:
        case {"class_name": "Rescaling", "config": {"scale": float(scale)}} if scale:
            return _is_raw_divisor(1 / scale)
        case {"class_name": "Normalization", "config": {"mean": [*means], "variance": [*spreads]}}:
            values = (*np.ravel(means), *np.sqrt(np.ravel(spreads)))
            return all(_LEAST_RAW_STATISTIC < value < 255 for value in values)
        case {"class_name": "TrueDivide" | "Divide", "inbound_nodes": [{"args": [_, divisor]}]}:
            return _is_raw_divisor(divisor)
        case {"inbound_nodes": [[str(), _, _, {"y": divisor}]]}:
            is_op = layer["class_name"] in TENSORFLOW_LAYERS
            divides = is_op and TENSORFLOW_OPS[tensorflow_op(layer)] == "divide"
            return divides and _is_raw_divisor(divisor)
    return False


def first_normalisation(network: Any) -> InputStatistics | None:
    import keras

    steps: list[Callable[[Any], Any]] = []
    mixed = 0
    for operation, step in _path_through(network):
        name = type(operation).__name__
        if name == "BatchNormalization":
            break
        if _is(name, _MIXING) and operation.activation is keras.activations.linear:
            mixed += 1
        elif not _is(name, _LINEAR):
            return None
        steps.append(step)
    else:
        return None
    if mixed > 1:
        return None

    def activations(batch: NDArray[Any]) -> NDArray[Any]:
        values = keras.ops.convert_to_tensor(batch, "float32")
        for step in steps:
            values = step(values)
        received: NDArray[Any] = keras.ops.convert_to_numpy(keras.ops.cast(values, "float32"))
        return np.moveaxis(received, operation.axis, -1)

    stored = (operation.moving_mean, operation.moving_variance)
    mean, variance = map(keras.ops.convert_to_numpy, stored)
    return InputStatistics(mean, variance, activations)


def _path_through(network: Any) -> Iterator[tuple[Any, Callable[[Any], Any]]]:
    """The operations that the input passes, nested models opened. A branch yields None."""
    import keras

    if isinstance(network, keras.Sequential):
        calls = [(layer, _predicting(layer)) for layer in network.layers]
    else:
        calls = list(_calls_until_branch(network))
    for operation, step in calls:
        if isinstance(operation, keras.Model):
            yield from _path_through(operation)
        else:
            yield operation, step


def _calls_until_branch(network: Any) -> Iterator[tuple[Any, Callable[[Any], Any]]]:
    # Keras has no public view of which layer feeds which.
    nodes = [node for level in network._nodes_by_depth.values() for node in level]
    tensor = network.inputs[0]
    while tensor is not network.outputs[0]:
        users = [node for node in nodes if any(each is tensor for each in node.input_tensors)]
        if len(users) != 1 or len(users[0].input_tensors) != 1:
            yield None, lambda values: values
            return
        yield users[0].operation, _replaying(users[0])
        tensor = users[0].outputs[0]


def _predicting(layer: Any) -> Callable[[Any], Any]:
    """Augmentation is on unless it is told otherwise."""
    if type(layer).__name__.startswith("Random"):
        return lambda values: layer(values, training=False)
    return lambda values: layer(values)


def _replaying(node: Any) -> Callable[[Any], Any]:
    if type(node.operation).__name__.startswith("Random"):
        return _predicting(node.operation)

    def step(values: Any) -> Any:
        arguments, keywords = node.arguments.fill_in({id(node.input_tensors[0]): values})
        return node.operation(*arguments, **keywords)

    return step


def _is(name: str, names: str) -> bool:
    return re.fullmatch(names, name, re.VERBOSE) is not None


def _is_raw_divisor(value: Any) -> bool:
    return isinstance(value, int | float) and bool(np.isclose(value, _RAW_DIVISORS, 1e-3).any())
