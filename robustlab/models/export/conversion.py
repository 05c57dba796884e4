"""What the ONNX and TFLite converters have in common."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.device import native_stderr_silenced

INPUT, OUTPUT = "pixels", "probabilities"


@dataclass(frozen=True, slots=True)
class Scheme:
    """One way to quantise."""

    words: str
    float_start: float | None
    """The fraction of the network that stays in float, from the input on. None calibrates
    nothing: the weights are stored in 8 bits, and activations are scaled as they arise."""

    def kept_in_float(self, operators: Sequence[str]) -> list[int]:
        """Places in a graph's order. From the last softmax on, confidences need the precision."""
        start = round((self.float_start or 0) * len(operators))
        softmaxes = [at for at, name in enumerate(operators) if name.lower() == "softmax"]
        end = max(start, softmaxes[-1] if softmaxes else len(operators))
        return [*range(start), *range(end, len(operators))]


# Early layers hold few of the weights, and in MobileNets 8 bits cannot span their channels'
# ranges. Transformers have a few huge activations throughout.
SCHEMES = (
    Scheme("weights and activations in int8", 0),
    Scheme("weights and activations in int8, after a first quarter in float", 0.25),
    Scheme("weights and activations in int8, after a first half in float", 0.5),
    Scheme("weights and activations in int8, after three quarters in float", 0.75),
    Scheme("weights in int8, with activations scaled at run time", None),
)


def traced(network: Any) -> Any:
    """A TensorFlow graph of the network, for batches of any size."""
    import keras
    import tensorflow as tf

    if keras.backend.backend() != "tensorflow":
        raise RobustLabError("ONNX and TFLite exports need Keras's TensorFlow backend.")
    function = tf.function(lambda x: {OUTPUT: network(x, training=False)}, autograph=False)
    return function.get_concrete_function(tf.TensorSpec(network.input_shape, name=INPUT))


@contextmanager
def converting(name: str, format_name: str) -> Iterator[None]:
    """Converters log freely, and fail in errors of their own."""
    earlier = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), native_stderr_silenced():
            yield
    except RobustLabError, Cancelled, MemoryError, OSError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise RobustLabError(f"'{name}' cannot be converted to {format_name}: {cause}") from error
    finally:
        logging.disable(earlier)
