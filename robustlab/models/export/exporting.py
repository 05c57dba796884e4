"""Converting a model, checking the file against it, and only then keeping that file."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from robustlab.errors import RobustLabError
from robustlab.files import writing
from robustlab.images import Photos
from robustlab.models.export.checking import Check, Checker, Sample
from robustlab.models.export.conversion import SCHEMES, converting
from robustlab.models.export.description import Description
from robustlab.models.export.usage import write_usage
from robustlab.models.model import Model
from robustlab.progress import Progress

# Rotating an oblong image rounds its pixels in the app, and not in an export.
_MOST_GAP = 0.02
_LEAST_SAME = 0.98
_GOOD_INT8 = 0.97
_MOST_INT8_LOSS = 0.1


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    runtime: str
    writer: str
    """As module:class in this package, imported only when it is used."""
    has_int8: bool = True


FORMATS = {
    ".onnx": Format("ONNX", "onnxruntime", "onnx_file:OnnxWriter"),
    ".tflite": Format("TFLite", "LiteRT", "tflite_file:TfliteWriter"),
    ".keras": Format("Keras", "Keras", "keras_file:KerasWriter", has_int8=False),
}


@dataclass(frozen=True, eq=False)
class Calibration:
    """The images for quantising, none of which the export is then judged on."""

    ranges: Photos
    """These set the range of each activation."""
    trial: Photos
    """These choose the scheme."""


@dataclass(frozen=True, slots=True)
class Export:
    path: Path
    size: int
    script: Path
    description: Description
    checks: tuple[Check, ...]
    scheme: str = ""
    """How it was quantised, if it was."""

    @property
    def is_changed(self) -> bool:
        """Whether it is meant to differ from the model, so that its figures are of interest."""
        return bool(self.scheme) or self.description.threshold is not None


def format_of(path: Path, *, int8: bool = False) -> Format:
    if (form := FORMATS.get(path.suffix)) is None:
        raise RobustLabError(
            f"An export must end in .keras, .onnx or .tflite, and {path} does not."
        )
    if int8 and not form.has_int8:
        raise RobustLabError("An int8 export is an .onnx or a .tflite file.")
    return form


def export_model(
    model: Model,
    path: Path,
    samples: list[Sample],
    progress: Progress,
    *,
    threshold: float | None = None,
    int8: Calibration | None = None,
) -> Export:
    """Write or replace `path`, if the new file passes on `samples`. The first should be clean."""
    from robustlab.models.export.layers import exported_network

    form, name = format_of(path, int8=int8 is not None), model.recipe.name
    description = Description.of(model, threshold)
    checker, scheme = Checker(model, description, progress), ""
    # A folder of its own, where no label file of another model lies beside it.
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, f"model{path.suffix}")
        progress.update(f"Converting {name} to {form.name}")
        with converting(name, form.name):
            network = exported_network(model, threshold)
            writer = resolve_name(f"{__package__}.{form.writer}")(network, description)
            if int8 is None:
                writer.write(draft)
        if int8:
            scheme = _write_int8(writer, draft, int8, checker, name, progress)
        progress.update(f"Checking the export in {form.runtime}")
        checks = checker.check(draft, f"The export of '{name}'", samples)
        if fault := _int8_fault(checks[0]) if int8 else _fault(checks):
            raise RobustLabError(f"The export of '{name}' {fault}, so {path} was not written.")
        with writing(path) as partial:
            shutil.copyfile(draft, partial)
    script = write_usage(description, path)
    return Export(path, path.stat().st_size, script, description, tuple(checks), scheme)


def _write_int8(
    writer: Any, draft: Path, images: Calibration, checker: Checker, name: str, progress: Progress
) -> str:
    """The first scheme that keeps the original's labels or, if none does, the nearest."""
    examples, trial = checker.pixels(images.ranges), Sample("trial", images.trial)
    tried = []
    for scheme in SCHEMES:
        progress.update(f"Quantising {name}: {scheme.words}")
        with converting(name, "int8"):
            writer.write_int8(draft, scheme, examples)
        (check,) = checker.check(draft, f"The export of '{name}'", [trial])
        if check.same >= _GOOD_INT8 * check.images:
            return scheme.words
        tried.append((check.same, scheme.words, draft.read_bytes()))
    _, words, content = max(tried, key=lambda each: each[0])
    draft.write_bytes(content)
    return words


def _fault(checks: list[Check]) -> str:
    same, images = sum(each.same for each in checks), sum(each.images for each in checks)
    if same < _LEAST_SAME * images:
        return f"gives another label than the original for {images - same:,} of {images:,} images"
    gap = max(each.gap for each in checks)
    return f"differs from the original by {gap:.2g} in a probability" * (gap > _MOST_GAP)


def _int8_fault(clean: Check) -> str:
    before, after, kept = clean.original, clean.export, 1 - _MOST_INT8_LOSS
    is_worse = before is None or after is None or after.right < kept * before.right
    if is_worse and clean.same < kept * clean.images:
        changed = f"{clean.images - clean.same:,} of {clean.images:,}"
        return f"does not survive int8, which changes the label of {changed} clean images"
    return ""
