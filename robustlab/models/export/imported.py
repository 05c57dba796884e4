"""A Keras model from elsewhere, between layers that do what its settled interface does."""

from typing import Any

from keras import layers, ops

from robustlab.models.files.classifier import ImportedClassifier, Outputs
from robustlab.models.preprocessing import centre_and_spread


def through_imported(classifier: ImportedClassifier, pixels: Any) -> Any:
    """RGB or grey on 0-255 in, probabilities in the run's order of classes out."""
    scores = classifier.running.model.network(network_inputs(classifier, pixels))
    scores = scores[0] if isinstance(scores, list) else scores
    flat = layers.Flatten(dtype="float32")(scores)
    return _probabilities(flat, classifier.interface.outputs)


def network_inputs(classifier: ImportedClassifier, x: Any) -> Any:
    preprocessing, signature = classifier.preprocessing, classifier.running.model.signature
    height, width, channels = preprocessing.shape
    if preprocessing.channels == "bgr":
        x = ops.flip(x, axis=3)
    if preprocessing.scaling != "0..255":
        both = centre_and_spread(preprocessing.scaling).astype(float)
        centre, spread = both if both.shape[1] == channels else both.mean(axis=1)
        x = layers.Rescaling((1 / spread).tolist(), (-centre / spread).tolist())(x)
    if classifier.interface.channels_first:
        x = layers.Permute((3, 1, 2))(x)
    if signature.is_flat:
        return layers.Flatten()(x)
    return layers.Reshape((height, width))(x) if len(signature.axes) == 2 else x


def _probabilities(scores: Any, outputs: Outputs) -> Any:
    if scores.shape[1] == 1:
        second = layers.Activation("sigmoid")(scores) if outputs.logits else scores
        x = layers.Concatenate()([1 - second, second])
    elif outputs.logits:
        x = layers.Softmax()(scores)
    else:
        x = scores / ops.sum(scores, axis=1, keepdims=True)
    order = list(outputs.order)
    return x if order == sorted(order) else ops.take(x, order, axis=1)
