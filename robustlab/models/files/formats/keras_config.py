"""Vetting a Keras architecture, from any version and either file format, without Keras.

Safe mode alone has been bypassed before. So the architecture is held against a list of layers
that only compute, and Keras is handed that vetted copy, never the file itself.
"""

import re
from collections.abc import Iterator
from typing import Any

from robustlab.models.files.refusals import KERAS_TO_TFLITE
from robustlab.models.files.signature import Signature, Unusable, count_scores, one_input

Node = dict[str, Any]
"""A layer or a model: its `module`, `class_name` and `config`."""

MODELS = ("Sequential", "Functional", "Model")
TENSORFLOW_LAYERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
# The TensorFlow functions that Keras 2 wraps as layers, and their equals in keras.ops.
TENSORFLOW_OPS = {
    name: operation
    for operation, names in {
        "add": "__operators__.add math.add nn.bias_add Add AddV2 BiasAdd",
        "subtract": "math.subtract Sub",
        "multiply": "math.multiply Mul",
        "divide": "math.truediv math.divide RealDiv",
        "get_item": "__operators__.getitem",
        "cast": "cast",
        "clip": "clip_by_value",
        "concatenate": "concat",
        "expand_dims": "expand_dims",
        "reshape": "reshape",
        "transpose": "compat.v1.transpose transpose",
        "mean": "math.reduce_mean",
        "max": "math.reduce_max",
        "relu": "nn.relu Relu",
        "relu6": "nn.relu6 Relu6",
        "silu": "nn.silu nn.swish",
        "sigmoid": "math.sigmoid Sigmoid",
        "tanh": "math.tanh Tanh",
    }.items()
    for name in names.split()
}

_CLASS = r"[A-Z]\w*"
_LAYERS = r"""
    InputLayer | (Einsum)?Dense | (Depthwise|Separable)?Conv[123]D(Transpose)?
    | (Global|Adaptive)?(Average|Max)Pooling[123]D | (Batch|Layer|Group|Unit|RMS)?Normalization
    | Activation | (Leaky|P)?ReLU | ELU | Softmax | Identity | ActivityRegularization | Masking
    | (Alpha|Gaussian)?Dropout | SpatialDropout[123]D | GaussianNoise
    | Flatten | Reshape | Permute | RepeatVector | (Cropping|UpSampling|ZeroPadding)[123]D
    | Add | Subtract | Multiply | Average | Maximum | Minimum | Concatenate | Dot
    | Rescaling | Resizing | CenterCrop | AutoContrast | Equalization | Solarization
    | Random[A-Z]\w+ | RandAugment | AugMix | CutMix | MixUp | Pipeline
    | (Additive|MultiHead|Group(ed)?Query)?Attention | Embedding
    | (SimpleRNN|GRU|LSTM)(Cell)? | RNN | Bidirectional | TimeDistributed
"""
_APPLICATION_LAYERS = {
    "LayerScale": "keras.src.applications.convnext",
    "StochasticDepth": "keras.src.applications.convnext",
    "CustomScaleLayer": "keras.src.applications.inception_resnet_v2",
}
# Each pair is a module and the names allowed from it. The ops stand for arithmetic on tensors.
_BUILT_IN: tuple[tuple[str, str], ...] = (
    (r"keras\.layers", _LAYERS),
    (r"keras(\.src)?\.layers(\.core\.tf_op_layer)?", "|".join(TENSORFLOW_LAYERS)),
    (r"keras(\.models|(\.src)?\.(models|engine)\.functional)?", "|".join(MODELS)),
    (r"keras(\.src)?\.applications\.(convnext|inception_resnet_v2)", "|".join(_APPLICATION_LAYERS)),
    (r"keras(\.dtype_policies|\.mixed_precision)?", r"\w*DTypePolicy | Policy"),
    (r"keras\.src\.ops\.(numpy|nn|math|image)", _CLASS),
    (r"keras\.src\.ops\.core", "Cast | Slice | StopGradient | Unstack"),
    ("", "__(keras_tensor|tensor|numpy|tuple|slice|ellipsis)__"),
)
_ACTIVATIONS = r"""
    (leaky_)?relu6? | [cgs]?elu | (hard_)?(sigmoid|silu|swish|tanh) | (log_)?softmax
    | softplus | softsign | mish | exponential | linear
"""
_ACTIVATION_MODULES = r"builtins | keras\.activations | keras\.ops(\.nn)? | tensorflow\.[\w.]+"
# These may be custom, but are not needed to predict.
_FOR_TRAINING = re.compile(r"compile_config|\w+_(initializer|regularizer|constraint)")


def vetted(node: Any) -> Any:
    """A copy in which every class has its module, and without what only training needs."""
    if isinstance(node, list):
        return [vetted(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("class_name") in ("__tuple__", "TensorShape") and "items" in node:
        return vetted(node["items"])
    if node.get("class_name") == "function":
        return _activation(node)
    if "class_name" in node:
        node = _built_in(node)
    return {key: vetted(value) for key, value in node.items() if not _FOR_TRAINING.fullmatch(key)}


def leaves(node: Node) -> Iterator[Node]:
    """The layers within, from input to output, with nested models opened."""
    if node["class_name"] not in MODELS:
        yield node
        return
    for layer in node["config"]["layers"]:
        yield from leaves(layer)


def read_signature(model: Node) -> Signature:
    config, layers = model["config"], list(leaves(model))
    if model["class_name"] != "Sequential":
        one_input([layer for layer in config["layers"] if layer["class_name"] == "InputLayer"])
        if (outputs := len(references(config["output_layers"]))) != 1:
            raise Unusable(f"has {outputs} outputs. Save it with only the class scores")
    first = layers[0]["config"]
    shape = first.get("batch_shape") or first.get("batch_input_shape")
    if not (shape := shape or config.get("build_input_shape")):
        raise Unusable("does not give its input's shape. Begin it with keras.Input, and save again")
    dtype = first.get("dtype") if layers[0]["class_name"] == "InputLayer" else None
    last = [layer for layer in layers if layer["class_name"] not in ("Activation", "Softmax")][-1]
    scores = [last["config"]["units"]] if last["class_name"] == "Dense" else []
    return Signature(shape[0], tuple(shape[1:]), dtype or "float32", count_scores(scores))


def references(ends: Any) -> list[list[Any]]:
    """A model's inputs or outputs, each as [layer, call, tensor]."""
    if isinstance(ends, list) and isinstance(ends[0], str):
        return [ends]
    nested = ends.values() if isinstance(ends, dict) else ends
    return [reference for each in nested for reference in references(each)]


def tensorflow_op(layer: Node) -> str:
    config = layer["config"]
    return str(config["function"] if "function" in config else config["node_def"]["op"])


def _built_in(node: Node) -> Node:
    # Keras 2 registered its applications' layers as a user would.
    name = re.sub("^Custom>(?=CustomScaleLayer$)", "", node["class_name"])
    if name in ("Lambda", "__lambda__"):
        raise Unusable(
            "holds a Lambda layer or function, which is Python code, and RobustLab runs only "
            f"built-in layers. {KERAS_TO_TFLITE}"
        )
    module = node["module"] or "" if "module" in node else _implied_module(name, node)
    module = re.sub("^tf_keras", "keras", module)
    registered = (None, name, f"Custom>{name}" if name in _APPLICATION_LAYERS else name)
    if node.get("registered_name") not in registered or not any(
        re.fullmatch(modules, module) and re.fullmatch(names, name, re.VERBOSE)
        for modules, names in _BUILT_IN
    ):
        raise _not_built_in(name)
    if name in TENSORFLOW_LAYERS and tensorflow_op(node) not in TENSORFLOW_OPS:
        raise _not_built_in(f"tf.{tensorflow_op(node)}")
    if not module:
        return node
    node = node | {"class_name": name, "module": _APPLICATION_LAYERS.get(name, module)}
    if name == "Sequential" and isinstance(node["config"], list):
        node["config"] = {"layers": node["config"]}
    return node | {"registered_name": node.get("registered_name") and name}


def _implied_module(name: str, node: Node) -> str:
    """An .h5 file names only the class."""
    if name.startswith("__"):
        return ""
    if name in MODELS or name.endswith("Policy"):
        return "keras"
    calls = node.get("inbound_nodes")
    if calls and isinstance(calls[0], dict) and "trainable" not in node["config"]:
        return "keras.src.ops.numpy"
    return _APPLICATION_LAYERS.get(name, "keras.layers")


def _activation(node: Node) -> str | Node:
    """Keras finds its own by name, and TensorFlow's of the same names are the same."""
    name = str(node["config"]).removesuffix("_v2")
    is_known = re.fullmatch(_ACTIVATIONS, name, re.VERBOSE)
    module = node.get("module") or ""
    is_built_in = re.fullmatch(_ACTIVATION_MODULES, module, re.VERBOSE)
    registered = (None, "function", node["config"])
    if not (is_known and is_built_in and node.get("registered_name") in registered):
        raise _not_built_in(name)
    # The gelu of keras.ops is an approximation, unlike the activation of that name.
    return node if module.startswith("keras.ops") else name


def _not_built_in(name: str) -> Unusable:
    return Unusable(
        f"uses '{name:.80}', which is not among the built-in Keras layers that RobustLab runs. "
        f"{KERAS_TO_TFLITE}"
    )
