"""How a model's scores change with each pixel of a photo, for the models that can tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from robustlab.data.images.sizing import padding
from robustlab.images import Floats, Image, Labels
from robustlab.models.classifier import Classifier, Exportable
from robustlab.models.files.classifier import ImportedClassifier
from robustlab.models.memory import out_of_memory_explained
from robustlab.models.model import Model
from robustlab.models.preprocessing import Preprocessing

Rivals = NDArray[np.bool_]
"""(N, classes): the classes that each image's own is measured against."""

TINY = float(np.finfo(np.float32).tiny)
_Tensors = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Gradients:
    """Of the log odds of the rivals against a class. Unlike a probability's, these never vanish."""

    eager: Callable[..., Any]
    traced: Callable[..., Any]
    """Slow to start, and then several times as fast."""

    def __call__(
        self, pixels: NDArray[Any], labels: Labels, rivals: Rivals, *, repeated: bool = False
    ) -> tuple[Floats, Floats]:
        """The logits and the gradients, for pixels on 0-255 at the model's own size."""
        # See `device.predict` on batches of one.
        rows = np.arange(max(len(pixels), 2)) % len(pixels)
        with out_of_memory_explained():
            logits, slopes = (self.traced if repeated else self.eager)(
                pixels[rows].astype(np.float32), labels[rows].astype(np.int32), rivals[rows]
            )
        return np.asarray(logits)[: len(pixels)], np.nan_to_num(slopes)[: len(pixels)]


_known: WeakKeyDictionary[Model, Gradients | None] = WeakKeyDictionary()


def gradients_of(model: Model) -> Gradients | None:
    """Through its denoiser and its averaging too. None for a model that gives only scores."""
    if model not in _known:
        logits = _whole_logits(model)
        _known[model] = logits and _differentiated(logits, model.classifier.preprocessing)
    return _known[model]


def all_but(labels: Sequence[int] | Labels, classes: int) -> Rivals:
    rivals: Rivals = np.arange(classes) != np.asarray(labels)[:, None]
    return rivals


def onto_photo(values: Floats, photo: Image, preprocessing: Preprocessing) -> Floats:
    """Values at the model's own size, laid where they fall on the photo; 0 outside its crop."""
    import cv2

    (height, width, channels), size = photo.shape, values.shape[:2]
    if values.shape[2] > channels:
        values = values.sum(axis=2, keepdims=True)
    if size == (height, width) and preprocessing.crop_fraction == 1:
        return values
    if preprocessing.resize == "working" and (padded := padding(photo, (size[0], size[1]))):
        top, left = np.subtract(size, padded[0]) // 2
        values = values[top:, left:][: padded[0][0], : padded[0][1]]
    top = left = 0
    if preprocessing.resize == "crop":
        scale = preprocessing.crop_fraction * min(height / size[0], width / size[1])
        top, left = int((height - scale * size[0]) / 2), int((width - scale * size[1]) / 2)
    laid = np.zeros((height, width, values.shape[2]), np.float32)
    box = laid[top : height - top, left : width - left]
    box[:] = cv2.resize(values, box.shape[1::-1], interpolation=cv2.INTER_AREA).reshape(box.shape)
    return laid


def _whole_logits(model: Model) -> _Tensors | None:
    classifier, recipe = model.classifier, model.recipe
    if (logits := _own_logits(classifier)) is None:
        return None
    if model.pca is None and not recipe.average_turns and recipe.outputs_per_class == 1:
        return logits
    if not model.takes_resized and classifier.preprocessing.shape != model.task.spec.shape:
        return None
    import keras

    from robustlab.models.export.layers import whole_network

    whole = whole_network(model, keras.layers.Lambda(logits, (len(model.classes),)))
    return lambda pixels: _logarithm(whole(pixels))


def _own_logits(classifier: Classifier) -> _Tensors | None:
    if isinstance(classifier, ImportedClassifier):
        return _imported_logits(classifier)
    network: _Tensors | None = classifier.as_keras() if isinstance(classifier, Exportable) else None
    return network


def _imported_logits(classifier: ImportedClassifier) -> _Tensors | None:
    """What `ImportedClassifier` does with arrays, done with tensors."""
    file, interface = classifier.running.model, classifier.interface
    network, preprocessing = file.network, interface.preprocessing
    signature = file.signature
    is_rigid = signature.batch or signature.dtype == "uint8"
    if network is None or is_rigid or preprocessing.resize == "none":
        return None
    from keras import ops, tree

    from robustlab.models.export.imported import network_inputs

    def logits(pixels: Any) -> Any:
        scores = tree.flatten(network(network_inputs(classifier, pixels), training=False))[0]
        if not interface.outputs.logits:
            scores = _logarithm(scores)
        scores = ops.cast(ops.reshape(scores, (ops.shape(pixels)[0], -1)), "float32")
        # A single score stands for the second of two classes.
        scores = ops.concatenate([ops.zeros_like(scores[:, :1]), scores], axis=1)
        return ops.take(scores[:, -len(interface.outputs.order) :], interface.outputs.order, axis=1)

    return logits


def _logarithm(probabilities: Any) -> Any:
    """Logits. Keras keeps those behind a softmax or sigmoid, and they have not been rounded off."""
    from keras import ops

    if (logits := getattr(probabilities, "_keras_logits", None)) is not None:
        return logits
    rest = 1 - probabilities if probabilities.shape[-1] == 1 else 1.0
    return ops.log(probabilities + TINY) - ops.log(rest + TINY)


def _differentiated(logits_of: _Tensors, preprocessing: Preprocessing) -> Gradients | None:
    """Keras has no call for a gradient, so this one function depends on the backend."""
    import keras

    if keras.backend.backend() != "tensorflow":
        return None
    import tensorflow as tf

    def call(pixels: Any, labels: Any, rivals: Any) -> tuple[Any, Any]:
        pixels = tf.convert_to_tensor(pixels)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(pixels)
            logits = logits_of(pixels)
            others = tf.reduce_logsumexp(tf.where(rivals, logits, -1e30), axis=1)
            odds = others - tf.gather(logits, labels, batch_dims=1)
        return logits, tape.gradient(odds, pixels, unconnected_gradients="zero")

    signature = [
        tf.TensorSpec((None, *preprocessing.shape)),
        tf.TensorSpec((None,), "int32"),
        tf.TensorSpec((None, None), "bool"),
    ]
    return Gradients(call, tf.function(call, input_signature=signature, autograph=False))
