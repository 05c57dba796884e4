"""The formats that RobustLab runs. A format's libraries are imported only for a file of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from zipfile import ZipFile, is_zipfile

from robustlab.models.files.formats.loader import Loader


@dataclass(frozen=True, slots=True)
class Format:
    suffixes: tuple[str, ...]
    recognises: Callable[[bytes], bool]
    loader: str
    """A `Loader` in this package, as module:class."""
    uses_keras: bool = False

    @property
    def name(self) -> str:
        return self.suffixes[0].removeprefix(".")

    def vet(self, content: bytes, path: Path) -> Loader:
        loader: Loader = resolve_name(f"{__name__}.{self.loader}")(content, path)
        return loader


def _is_keras_archive(content: bytes) -> bool:
    if not content.startswith(b"PK\x03\x04") or not is_zipfile(BytesIO(content)):
        return False
    with ZipFile(BytesIO(content)) as archive:
        return {"config.json", "model.weights.h5"} <= set(archive.namelist())


def _is_hdf5(content: bytes) -> bool:
    return content.startswith(b"\x89HDF")


def _is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def _is_onnx(content: bytes) -> bool:
    """It opens with its IR version, from 3 on. A SavedModel opens with a 1 in the same place."""
    return b"\x08\x03" <= content[:2] < b"\x08\x40"


FORMATS = (
    Format((".keras",), _is_keras_archive, "keras_file:KerasArchive", uses_keras=True),
    Format((".h5", ".hdf5"), _is_hdf5, "keras_file:KerasHdf5", uses_keras=True),
    Format((".tflite",), _is_tflite, "tflite_file:TfliteFile"),
    Format((".onnx",), _is_onnx, "onnx_file:OnnxFile"),
)
