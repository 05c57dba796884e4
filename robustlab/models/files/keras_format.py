"""Vetting and running a .keras file.

Safe mode alone has been bypassed before. So the architecture is held against a list of layers
that only compute, and Keras is handed that vetted copy, never the archive itself.
"""

import json
import re
import shutil
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from numpy.typing import NDArray

from robustlab.models.device import predict, start_keras
from robustlab.models.files.signature import Signature, Unusable
from robustlab.progress import Progress

_CONFIG, _WEIGHTS = "config.json", "model.weights.h5"
_MOST_BYTES = {_CONFIG: 50_000_000, _WEIGHTS: 4_000_000_000}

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
    | (Additive|MultiHead|GroupQuery)?Attention | Embedding
    | (SimpleRNN|GRU|LSTM)(Cell)? | RNN | Bidirectional | TimeDistributed
"""
# Each pair is a module and the names allowed from it. The ops stand for arithmetic on tensors.
_BUILT_IN: tuple[tuple[str, str], ...] = (
    (r"keras\.layers", _LAYERS),
    (r"keras(\.models|\.src\.(models|engine)\.functional)?", "Sequential | Functional | Model"),
    (r"keras(\.dtype_policies|\.mixed_precision)?", r"\w*DTypePolicy"),
    (r"keras\.(initializers|regularizers|constraints)", _CLASS),
    (r"keras\.src\.ops\.(numpy|nn|math|image)", _CLASS),
    (r"keras\.src\.ops\.core", "Cast | Slice | StopGradient | Unstack"),
    ("", "__(keras_tensor|tensor|numpy|tuple|slice|ellipsis)__"),
)
_ACTIVATIONS = r"""
    (leaky_)?relu6? | [cgs]?elu | (hard_)?(sigmoid|silu|swish|tanh) | (log_)?softmax
    | softplus | softsign | mish | exponential | linear
"""
_TO_ONNX = "or convert the model with model.export('model.onnx', format='onnx')"


def inspect_keras(content: bytes) -> Signature:
    """Vet the file and read its signature, without Keras."""
    with ZipFile(BytesIO(content)) as archive:
        model = _vetted_config(archive)
        if archive.testzip() is not None:
            raise ValueError("a checksum fails")
    layers = model["config"]["layers"]
    inputs = [layer["config"] for layer in layers if layer["class_name"] == "InputLayer"]
    if len(inputs) != 1:
        raise Unusable(f"has {len(inputs)} inputs, but a classifier takes one: the image")
    batch, *axes = inputs[0].get("batch_shape") or inputs[0]["batch_input_shape"]
    last = [layer for layer in layers if layer["class_name"] not in ("Activation", "Softmax")][-1]
    outputs = last["config"]["units"] if last["class_name"] == "Dense" else None
    return Signature(batch, tuple(axes), inputs[0]["dtype"], outputs)


def start_keras_model(content: bytes, progress: Progress) -> Callable[[NDArray[Any]], NDArray[Any]]:
    start_keras(progress)
    import keras

    with ZipFile(BytesIO(content)) as archive, TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / _CONFIG).write_text(json.dumps(_vetted_config(archive)))
        with archive.open(_WEIGHTS) as source, (folder / _WEIGHTS).open("wb") as target:
            shutil.copyfileobj(source, target)
        _vet_weights(folder / _WEIGHTS)
        model = keras.saving.load_model(folder, compile=False, safe_mode=True)
    if len(model.outputs) != 1:
        raise Unusable(f"has {len(model.outputs)} outputs. Save it with only the class scores")
    model.jit_compile = False
    return lambda batch: predict(model, batch)


def _vetted_config(archive: ZipFile) -> Any:
    if any(archive.getinfo(name).file_size > most for name, most in _MOST_BYTES.items()):
        raise Unusable("unpacks to more than RobustLab takes: 4 GB of weights, 50 MB of layers")
    return _vetted(json.loads(archive.read(_CONFIG)))


def _vetted(node: Any) -> Any:
    """A copy without losses and optimisers, which may be custom but are not needed to predict."""
    if isinstance(node, list):
        return [_vetted(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "class_name" in node:
        _check_built_in(node)
    return {key: _vetted(value) for key, value in node.items() if key != "compile_config"}


def _check_built_in(node: dict[str, Any]) -> None:
    name, module = node["class_name"], node.get("module") or ""
    if name in ("Lambda", "__lambda__"):
        raise Unusable(
            "holds a Lambda layer or function, which is Python code, and RobustLab runs no code "
            f"from a file. Replace it with a built-in layer such as Rescaling, {_TO_ONNX}"
        )
    allowed, registered = _BUILT_IN, (None, name)
    if name == "function":
        name = node["config"]
        allowed = ((r"builtins|keras\.activations|keras\.ops(\.nn)?", _ACTIVATIONS),)
    if node.get("registered_name") not in (*registered, name) or not any(
        re.fullmatch(modules, module) and re.fullmatch(names, name, re.VERBOSE)
        for modules, names in allowed
    ):
        raise Unusable(
            f"uses '{name:.80}', which is not among the built-in Keras layers that RobustLab "
            f"runs. Rebuild that part from standard layers, {_TO_ONNX}"
        )


def _vet_weights(path: Path) -> None:
    """HDF5 can name other files as the place where an array's values lie."""
    import h5py

    def leads_out(name: str, link: object) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        item = file[name]
        return (isinstance(item, h5py.Dataset) and (item.is_virtual or bool(item.external))) or None

    with h5py.File(path, "r") as file:
        if file.visititems_links(leads_out):
            raise Unusable("takes weights from other files. Save it again with model.save()")
