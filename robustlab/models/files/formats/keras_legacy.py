"""Rebuilding, from Keras 3's layers, a vetted architecture from Keras 2 or from an .h5 file.

Keras 3's own loader fails on most of these: on nested models, on arithmetic between layers, and
on arguments that it has dropped.
"""

import re
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras.src import ops
from keras.src.applications.convnext import LayerScale, StochasticDepth
from keras.src.applications.inception_resnet_v2 import CustomScaleLayer

from robustlab.models.files.formats.keras_config import (
    MODELS,
    TENSORFLOW_LAYERS,
    TENSORFLOW_OPS,
    Node,
    references,
    tensorflow_op,
)
from robustlab.models.files.signature import Signature

APPLICATION_LAYERS = {
    each.__name__: each for each in (LayerScale, StochasticDepth, CustomScaleLayer)
}

_IGNORED = {"name", "dtype", "batch_input_shape", "rng_type", "implementation", "fused"}
_IGNORED |= {"noise_shape", "query_shape", "key_shape", "value_shape"}
_DEFAULTS = {"groups": 1, "time_major": False, "dynamic": False, "renorm": False}
_DEFAULTS |= {"softmax_robust_masking": False}
_IDLE_IN_PREDICTION = r"Random(Flip|Height|Rotation|Translation|Width|Zoom)|\w*Dropout(.D)?"
_ARGUMENT_NAMES = {"perm": "axes", "shape": "newshape"}


class _NotYet(Exception):
    """A call needs the result of one that is listed later."""


class RebuiltNetwork:
    """One flat network, with its weights still to be loaded."""

    def __init__(self, config: Node, signature: Signature, *, is_keras2: bool) -> None:
        self.config, self.is_keras2 = config, is_keras2
        self._layers: dict[object, Any] = {}
        image = keras.Input(batch_shape=(signature.batch, *signature.axes), dtype=signature.dtype)
        self.network = keras.Model(image, self._apply(config, [image], {}))

    def layer(self, node: Node) -> Any:
        """The layer that was made for `node`. None for inputs, arithmetic and nested models."""
        return self._layers.get(_identity(node))

    def _apply(self, node: Node, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        name = node["class_name"]
        training = keywords.pop("training", None)
        if name == "InputLayer":
            return arguments[0]
        if name == "Sequential":
            for layer in node["config"]["layers"]:
                arguments = [self._apply(layer, arguments, {"training": training})]
            return arguments[0]
        if name in MODELS:
            return self._apply_graph(node["config"], keras.tree.flatten(arguments), training)
        if name in TENSORFLOW_LAYERS:
            return _apply_tensorflow_op(node, arguments, keywords)
        if node["module"].startswith("keras.src.ops"):
            return _apply_keras_op(node, arguments, keywords)
        if self.layer(node) is None:
            config = _upgraded(node, self.is_keras2)
            self._layers[_identity(node)] = keras.layers.deserialize(config, APPLICATION_LAYERS)
        if training and name == "BatchNormalization":
            keywords["training"] = True
        return self.layer(node)(*arguments, **keywords)

    def _apply_graph(self, config: Node, inputs: list[Any], training: bool | None) -> Any:
        layers = {layer["name"]: layer for layer in config["layers"]}
        results: dict[str, list[Any]] = {name: [] for name in layers}
        for (name, *_), tensor in zip(references(config["input_layers"]), inputs, strict=True):
            results[name].append(tensor)

        def result(name: str, call: int, place: int, is_output: bool = False) -> Any:
            layer = layers[name]
            if len(layer["inbound_nodes"]) == 1:
                call = 0
            elif self._counts_its_making(layer, is_output):
                call -= 1
            if call >= len(results[name]):
                raise _NotYet
            return keras.tree.flatten(results[name][call])[place]

        waiting = [
            (name, call) for name, layer in layers.items() for call in layer["inbound_nodes"]
        ]
        while waiting:
            later: list[tuple[str, Any]] = []
            for name, call in waiting:
                try:
                    if any(name == other for other, _ in later):
                        raise _NotYet
                    arguments, keywords = _arguments(call, result)
                except _NotYet:
                    later.append((name, call))
                    continue
                keywords.setdefault("training", training)
                results[name].append(self._apply(layers[name], arguments, keywords))
            if len(later) == len(waiting):
                raise ValueError("its layers are not connected")
            waiting = later
        ends = references(config["output_layers"])
        outputs = [result(name, call, place, is_output=True) for name, call, place in ends]
        return outputs[0] if len(outputs) == 1 else outputs

    def _counts_its_making(self, layer: Node, is_output: bool) -> bool:
        """Whether a nested model's calls are numbered from 1."""
        if layer["class_name"] not in MODELS:
            return False
        if self.is_keras2:
            return bool(layer["config"]["layers"][0]["class_name"] == "InputLayer")
        return is_output and layer["class_name"] != "Sequential"


def _identity(node: Node) -> object:
    """A layer that two nested models share is written twice, with one id."""
    shared = node.get("shared_object_id", node["config"].get("shared_object_id"))
    return id(node) if shared is None else ("shared", shared)


def _arguments(call: Any, result: Callable[..., Any]) -> tuple[list[Any], dict[str, Any]]:
    """Keras 3 writes a call as args and kwargs, Keras 2 as [layer, call, tensor, kwargs] lists."""

    def decoded(value: Any) -> Any:
        match value:
            case {"class_name": "__keras_tensor__"}:
                return result(*value["config"]["keras_history"])
            case {"class_name": "__ellipsis__"}:
                return ...
            case {"class_name": "__tensor__" | "__numpy__", "config": config}:
                return np.array(config["value"], config["dtype"])
            case {"class_name": "__tuple__" | "__slice__", "config": config}:
                return decoded(config.get("value", config) if isinstance(config, dict) else config)
            case {"start": start, "stop": stop, "step": step}:
                return slice(start, stop, step)
            case ["_CONSTANT_VALUE", _, constant, *_]:
                return constant
            case [str(name), int(index), int(place), *_]:
                return result(name, index, place)
            case list():
                return [decoded(item) for item in value]
            case dict():
                return {key: decoded(item) for key, item in value.items()}
        return value

    if isinstance(call, dict):
        return decoded(call["args"]), decoded(call["kwargs"])
    ends = references(call)
    tensors = decoded(ends)
    keywords = decoded(ends[0][3]) if len(ends[0]) > 3 else {}
    return [tensors[0] if len(tensors) == 1 else tensors], keywords


def _apply_tensorflow_op(node: Node, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    name = TENSORFLOW_OPS[tensorflow_op(node)]
    keywords = {key: value for key, value in keywords.items() if value is not None}
    keywords.pop("name", None)
    if keywords.pop("data_format", "NHWC") != "NHWC":
        raise ValueError("it adds a bias with the channels first")
    if node["class_name"] == "TensorFlowOpLayer":
        arguments = keras.tree.flatten(arguments)
        for place, constant in sorted(node["config"].get("constants", {}).items()):
            arguments.insert(int(place), constant)
    if name == "get_item":
        return arguments[0][_key(keywords["slice_spec"])]
    for key in ("y", "bias", "clip_value_min", "clip_value_max"):
        if key in keywords:
            arguments.append(keywords.pop(key))
    if name != "concatenate":
        arguments = [
            np.array(each, "float32") if isinstance(each, list) else each for each in arguments
        ]
    renamed = {_ARGUMENT_NAMES.get(key, key): value for key, value in keywords.items()}
    return getattr(keras.ops, name)(*arguments, **renamed)


def _apply_keras_op(node: Node, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    name = node["class_name"]
    if name == "GetItem":
        return arguments[0][_key(arguments[1])]
    modules = (ops.core,) if name == "Cast" else (ops.numpy, ops.nn, ops.math, ops.image)
    kind: Any = next((getattr(module, name) for module in modules if hasattr(module, name)), object)
    if not issubclass(kind, keras.Operation):
        raise ValueError(f"Keras has no operation '{name}'")
    return kind.from_config(node["config"] | {"name": None})(*arguments, **keywords)


def _key(index: Any) -> Any:
    return tuple(index) if isinstance(index, list) else index


def _upgraded(node: Node, is_keras2: bool) -> Node:
    """The Keras 3 layer that predicts as this one does."""
    name = node["class_name"]
    config = {
        key: _upgraded(value, is_keras2) if _is_layer(value) else value
        for key, value in node["config"].items()
        if key not in _IGNORED | {"shared_object_id"} and (key, value) not in _DEFAULTS.items()
    }
    if name == "GroupNormalization":
        config["groups"] = node["config"]["groups"]
    if name == "BatchNormalization" and isinstance(config.get("axis"), list):
        (config["axis"],) = config["axis"]
    if is_keras2:
        name, config = _from_keras2(name, config)
    return {"module": node["module"], "class_name": name, "config": config, "registered_name": name}


def _from_keras2(name: str, config: Node) -> tuple[str, Node]:
    if re.fullmatch(_IDLE_IN_PREDICTION, name):
        return "Identity", {}
    if name == "RandomCrop":
        size = {"height": config["height"], "width": config["width"]}
        return "Resizing", size | {"crop_to_aspect_ratio": True}
    if name == "LeakyReLU":
        config["negative_slope"] = config.pop("alpha")
    for key in ("activation", "recurrent_activation"):
        if config.get(key) == "hard_sigmoid":
            config[key] = _keras2_hard_sigmoid
        elif config.get(key) == "softmax_v2":
            config[key] = "softmax"
    return name, config


def _keras2_hard_sigmoid(x: Any) -> Any:
    """Keras 3 kept the name and changed the slope."""
    return keras.ops.clip(0.2 * x + 0.5, 0, 1)


def _is_layer(value: Any) -> bool:
    return isinstance(value, dict) and str(value.get("module")).startswith("keras.layers")
