"""Reading and running a .tflite file, with LiteRT and no TensorFlow."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from robustlab.models.device import native_stderr_silenced
from robustlab.models.files.formats.conventions import teachable_machine
from robustlab.models.files.formats.loader import Runtime
from robustlab.models.files.formats.tflite_metadata import embedded_metadata
from robustlab.models.files.metadata import (
    MINUS_ONE_TO_ONE,
    ZERO_TO_255,
    ZERO_TO_ONE,
    MeansAndDeviations,
    Metadata,
)
from robustlab.models.files.signature import Length, Signature, Unusable, count_scores, one_input
from robustlab.progress import Progress
from robustlab.threads import across_cores

_TYPES = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}
_SCALINGS = {(0, 1): ZERO_TO_ONE, (0, 255): ZERO_TO_255, (-1, 1): MINUS_ONE_TO_ONE}
# A zero point is a whole number, so each end of a range can be off by a step of 1/255.
_SAME_RANGE = 0.005


@dataclass(frozen=True, slots=True)
class _Quantisation:
    """The integer q stands for (q - zero) * scale."""

    scale: float
    zero: int
    dtype: str

    @classmethod
    def of(cls, tensor: Any) -> _Quantisation | None:
        given, dtype = tensor.quantization, _TYPES[tensor.type]
        if "int" not in dtype or given is None or given.scale is None or not any(given.scale):
            return None
        (scale,), (zero,) = given.scale, given.zeroPoint
        return cls(float(scale), int(zero), dtype)

    def integers(self, values: NDArray[Any]) -> NDArray[Any]:
        limits = np.iinfo(self.dtype)
        steps = np.rint(values / self.scale) + self.zero
        return np.asarray(np.clip(steps, limits.min, limits.max), self.dtype)

    def values(self, integers: NDArray[Any]) -> NDArray[Any]:
        return (integers.astype(np.float32) - self.zero) * self.scale

    def scaling(self) -> MeansAndDeviations | None:
        """The range was measured on the model's real input, so a usual one gives the scaling."""
        limits = np.iinfo(self.dtype)
        ends = self.values(np.array([limits.min, limits.max]))
        for (low, high), scaling in _SCALINGS.items():
            if np.allclose(ends, (low, high), rtol=0, atol=_SAME_RANGE * (high - low)):
                return scaling
        return None


class TfliteFile:
    def __init__(self, content: bytes, path: Path) -> None:
        self.content = content
        self._model = schema.ModelT.InitFromPackedBuf(content)
        self._vet()
        self._graph = graph = self._model.subgraphs[0]
        image = graph.tensors[one_input(graph.inputs)]
        if len(graph.outputs) != 1:
            raise Unusable(
                f"has {len(graph.outputs)} outputs. Convert it with only the class scores"
            )
        scores = graph.tensors[graph.outputs[0]]
        self._input, self._output = _Quantisation.of(image), _Quantisation.of(scores)
        if not self._output and not _TYPES[scores.type].startswith("float"):
            raise Unusable(
                "gives a label and no scores. Convert it with the class scores as output"
            )
        batch, *axes = _lengths(image)
        dtype = "float32" if self._input else _TYPES[image.type]
        self.signature = Signature(batch, tuple(axes), dtype, count_scores(_lengths(scores)[1:]))

    def metadata(self) -> Iterator[Metadata]:
        model, graph = self._model, self._graph
        listed = {entry.name: model.buffers[entry.buffer].data for entry in model.metadata or ()}
        description = listed.get(b"TFLITE_METADATA")
        yield from embedded_metadata(
            self.content, None if description is None else bytes(description)
        )
        names = ((tensor.name or b"").decode(errors="replace") for tensor in graph.tensors)
        yield teachable_machine(names, self.signature)
        if quantisation := self._input or self._inner_quantisation():
            yield Metadata.of("its input's quantisation range", scaling=quantisation.scaling())

    def start(self, progress: Progress) -> Runtime:
        from ai_edge_litert.interpreter import Interpreter

        progress.check()
        image, scores = int(self._graph.inputs[0]), int(self._graph.outputs[0])
        # An interpreter uses one core and takes one call at a time, so each thread has its own.
        idle: SimpleQueue[tuple[Any, tuple[int, ...]]] = SimpleQueue()

        def new_interpreter() -> tuple[Any, tuple[int, ...]]:
            interpreter = Interpreter(model_content=self.content)
            interpreter.allocate_tensors()
            return interpreter, tuple(interpreter.get_input_details()[0]["shape"])

        # Only the first announces itself.
        with native_stderr_silenced():
            idle.put(new_interpreter())

        def invoke(batch: NDArray[Any]) -> Any:
            try:
                interpreter, shape = idle.get_nowait()
            except Empty:
                interpreter, shape = new_interpreter()
            if batch.shape != shape:
                interpreter.resize_tensor_input(image, batch.shape, strict=True)
                interpreter.allocate_tensors()
            interpreter.set_tensor(image, batch)
            interpreter.invoke()
            outputs = interpreter.get_tensor(scores).reshape(len(batch), -1)
            idle.put((interpreter, batch.shape))
            return outputs

        def run(batch: NDArray[Any]) -> NDArray[Any]:
            inputs = self._input.integers(batch) if self._input else batch
            # A free batch axis is often declared by a graph that only works for one image.
            pieces = [inputs] if self.signature.batch else list(inputs[:, None])
            outputs = np.concatenate(across_cores(invoke, pieces))
            return self._output.values(outputs) if self._output else outputs

        return run

    def first_normalisation(self) -> None:
        """The converter folds every normalisation into its convolution."""

    def _vet(self) -> None:
        model = self._model
        for code in model.operatorCodes:
            if code.customCode:
                raise Unusable(
                    f"uses the custom operator '{code.customCode.decode():.80}', which RobustLab "
                    "does not run. Convert the model again with only TFLite's built-in operators, "
                    "and before compiling it for an accelerator"
                )
        if model.externalBuffers:
            raise Unusable("takes weights from other files. Convert it again into one file")
        if any(buffer.offset + buffer.size > len(self.content) for buffer in model.buffers):
            raise ValueError("its weights are cut off")

    def _inner_quantisation(self) -> _Quantisation | None:
        """By default a quantised model takes floats, and quantises them in its first step."""
        for step in self._graph.operators:
            code = self._model.operatorCodes[step.opcodeIndex]
            kind = max(code.builtinCode, code.deprecatedBuiltinCode)
            if kind == schema.BuiltinOperator.QUANTIZE and step.inputs[0] == self._graph.inputs[0]:
                return _Quantisation.of(self._graph.tensors[step.outputs[0]])
        return None


def _lengths(tensor: Any) -> list[Length]:
    shape = tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature
    return [int(length) if length > 0 else None for length in shape]
