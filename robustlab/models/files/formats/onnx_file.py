"""Reading and running an .onnx file."""

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from robustlab.models.files.formats import onnx_graph
from robustlab.models.files.formats.conventions import DESCRIPTION, robustlab_export, ultralytics
from robustlab.models.files.formats.loader import Runtime
from robustlab.models.files.formats.onnx_session import Session, open_session
from robustlab.models.files.formats.onnx_vetting import vetted_model
from robustlab.models.files.metadata import MINUS_ONE_TO_ONE, ZERO_TO_255, ZERO_TO_ONE, Metadata
from robustlab.models.files.signature import Length, Signature, Unusable, count_scores, one_input
from robustlab.models.files.statistics import InputStatistics
from robustlab.progress import Progress

_SOURCE = "the ONNX metadata"
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE)
_SCORE_NAMES = ("logits", "probabilities")
_LABEL_NAMES = ("label", "output_label")
_PIXEL_FORMATS = {"rgb8": "rgb", "bgr8": "bgr"}
_PIXEL_RANGES = {
    "nominalrange_0_255": ZERO_TO_255,
    "normalized_0_1": ZERO_TO_ONE,
    "normalized_1_1": MINUS_ONE_TO_ONE,
}


class OnnxFile:
    def __init__(self, content: bytes, path: Path) -> None:
        model, self.content = vetted_model(content, path)
        graph = model.graph
        self._session: Session | None = None
        self._properties = {entry.key.lower(): entry.value for entry in model.metadata_props}
        self._stated = self._ultralytics()
        self._labels = onnx_graph.class_labels(graph)
        weights = {tensor.name for tensor in graph.initializer}
        image = one_input([value for value in graph.input if value.name not in weights])
        self._has_maps = _drop_maps(graph)
        scores = _scores(graph)
        self._image, self._scores = image.name, scores.name
        self._label = next((each.name for each in graph.output if each.name in _LABEL_NAMES), None)
        self.signature = Signature(
            batch=_lengths(image)[0],
            axes=_image_axes(graph, image),
            dtype=onnx.helper.tensor_dtype_to_np_dtype(image.type.tensor_type.elem_type).name,
            outputs=count_scores(_lengths(scores)[1:]) or len(self._labels or ()) or None,
        )

    @property
    def device(self) -> str:
        return self._session.device if self._session else "CPU"

    def metadata(self) -> Iterator[Metadata]:
        if ours := self._properties.get(DESCRIPTION):
            yield robustlab_export(ours)
        yield self._stated
        properties = {key: value.lower() for key, value in self._properties.items()}
        yield Metadata.of(
            _SOURCE,
            channels=_PIXEL_FORMATS.get(properties.get("image.bitmappixelformat", "")),
            scaling=_PIXEL_RANGES.get(properties.get("image.nominalpixelrange", "")),
        )
        # Labels that only count the outputs name nothing.
        if self._labels and self._labels != list(range(len(self._labels))):
            yield Metadata.of("the ONNX class labels", classes=tuple(map(str, self._labels)))

    def start(self, progress: Progress) -> Runtime:
        content = self.content
        if self._has_maps:
            model = onnx.load_model_from_string(content)
            _drop_maps(model.graph)
            content = model.SerializeToString()
        progress.check()
        self._session = Session(content, progress, can_split=not self.signature.batch)
        return partial(self._session.run, self._scored)

    def _scored(self, session: Any, batch: NDArray[Any]) -> Any:
        if not (self._label and self._labels and len(self._labels) == self.signature.outputs):
            return session.run([self._scores], {self._image: batch})[0]
        places = {label: place for place, label in enumerate(self._labels)}
        scores, labels = session.run([self._scores, self._label], {self._image: batch})
        return _led_by(scores, [places[label] for label in labels.ravel().tolist()])

    def first_normalisation(self) -> InputStatistics | None:
        model = onnx.load_model_from_string(self.content)
        graph = model.graph
        if (found := onnx_graph.first_normalisation(graph, self._image)) is None:
            return None
        value, mean, variance = found
        last = next((at for at, node in enumerate(graph.node) if value in node.output), -1)
        del graph.node[last + 1 :], graph.output[:]
        graph.output.add().name = value
        session = open_session(model.SerializeToString())
        return InputStatistics(
            mean,
            variance,
            lambda batch: np.moveaxis(session.run([value], {self._image: batch})[0], 1, -1),
        )

    def _ultralytics(self) -> Metadata:
        """It writes Python literals. Other tools may use the same keys for anything."""
        properties: dict[str, Any] = {"task": self._properties.get("task")}
        try:
            for key in self._properties.keys() & {"names", "imgsz"}:
                properties[key] = ast.literal_eval(self._properties[key])
            return ultralytics(properties, _SOURCE)
        except ValueError, SyntaxError, TypeError:
            return Metadata.ignoring(_SOURCE, "its names or imgsz are not in the usual form")


def _drop_maps(graph: onnx.GraphProto) -> bool:
    """Output the scores that a ZipMap would turn into a dictionary for each image."""
    maps = {node.output[0]: node for node in graph.node if node.op_type == "ZipMap"}
    for output in graph.output:
        if node := maps.get(output.name):
            floats = onnx.TensorProto.FLOAT
            output.CopyFrom(onnx.helper.make_tensor_value_info(node.input[0], floats, None))
            graph.node.remove(node)
    return bool(maps)


def _scores(graph: onnx.GraphProto) -> onnx.ValueInfoProto:
    outputs: list[onnx.ValueInfoProto] = list(graph.output)
    floats = [value for value in outputs if value.type.tensor_type.elem_type in _FLOATS]
    named = [value for value in floats if value.name in _SCORE_NAMES]
    if len(floats) != 1 and not named:
        raise Unusable(
            f"has {len(floats)} outputs that could be class scores. Export it with exactly one, "
            "or name that one 'logits'"
        )
    return (named or floats)[0]


def _led_by(scores: NDArray[Any], labels: list[int]) -> NDArray[Any]:
    """An SVM's label comes from a vote that its scores can contradict. The label is what counts."""
    scores, rows = scores.astype(np.float32), np.arange(len(scores))
    best = scores.argmax(axis=1)
    highest = scores[rows, best]
    scores[rows, best] = scores[rows, labels]
    scores[rows, labels] = highest
    is_tied = scores.argmax(axis=1) != labels
    scores[rows, labels] = np.where(is_tied, np.nextafter(highest, np.inf), highest)
    return scores


def _image_axes(graph: onnx.GraphProto, image: onnx.ValueInfoProto) -> tuple[Length, ...]:
    lengths = _lengths(image)
    if len(lengths) == 4 and {lengths[1], lengths[3]}.isdisjoint((1, 3)):
        if found := onnx_graph.channel_axis(graph, image.name):
            lengths[found[0]] = found[1]
        elif "channel" in image.type.tensor_type.shape.dim[1].dim_param.lower():
            lengths[1] = 3
    return tuple(lengths[1:])


def _lengths(value: onnx.ValueInfoProto) -> list[Length]:
    axes = value.type.tensor_type.shape.dim
    return [axis.dim_value if axis.dim_value > 0 else None for axis in axes] or [None]
