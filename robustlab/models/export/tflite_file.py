"""A network as a .tflite file of built-in operators, by TensorFlow's converter."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from robustlab.images import Floats
from robustlab.models.export.conversion import Scheme, traced
from robustlab.models.export.description import Description
from robustlab.models.export.tflite_metadata import LABELS, with_metadata
from robustlab.models.files.formats.conventions import DESCRIPTION

_OPERATORS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


class TfliteWriter:
    def __init__(self, network: Any, description: Description) -> None:
        self._graph, self._description = traced(network), description
        self._calibrated: Any = None

    def write(self, path: Path) -> None:
        self._save(self._converter().convert(), path)

    def write_int8(self, path: Path, scheme: Scheme, examples: Floats) -> None:
        def batches() -> Iterator[list[Floats]]:
            return ([image[None]] for image in examples)

        converter = self._converter()
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if scheme.float_start is None:
            self._save(converter.convert(), path)
            return
        # Only the debugger can leave chosen operators in float.
        if self._calibrated is None:
            converter.representative_dataset = batches
            self._calibrated = tf.lite.experimental.QuantizationDebugger(
                converter=converter, debug_dataset=batches
            )
        operators, outputs = _operators(self._calibrated.calibrated_model)
        kept = [outputs[at] for at in scheme.kept_in_float(operators)]
        options = tf.lite.experimental.QuantizationDebugOptions(denylisted_nodes=kept)
        self._calibrated.options = options
        self._save(self._calibrated.get_nondebug_quantized_model(), path)

    def _converter(self) -> Any:
        return tf.lite.TFLiteConverter.from_concrete_functions([self._graph])

    def _save(self, content: bytes, path: Path) -> None:
        """By TFLite's convention, the files that go with a model are a zip archive at its end."""
        path.write_bytes(with_metadata(content, self._description.preprocessing.shape[2]))
        with ZipFile(path, "a") as archive:
            archive.writestr(LABELS, "".join(f"{n}\n" for n in self._description.classes))
            archive.writestr(DESCRIPTION, self._description.model_dump_json())


def _operators(content: bytes) -> tuple[list[str], list[str]]:
    """The kind of each, and the name of its output."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    codes = (model.operatorCodes[step.opcodeIndex].builtinCode for step in graph.operators)
    outputs = (graph.tensors[step.outputs[0]].name.decode() for step in graph.operators)
    return [_OPERATORS[code] for code in codes], list(outputs)
