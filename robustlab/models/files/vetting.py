"""A model file from elsewhere: recognised by its content, and vetted before anything loads it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, Literal
from zipfile import ZipFile

from numpy.typing import NDArray

from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.files.keras_format import inspect_keras, start_keras_model
from robustlab.models.files.signature import Signature, Unusable, check_outputs
from robustlab.progress import Progress

Format = Literal["keras", "onnx"]
Runtime = Callable[[NDArray[Any]], NDArray[Any]]
"""A batch in the model's own layout in, its raw scores out."""

_PICKLES = (".pt", ".pth", ".ckpt", ".pkl", ".pickle", ".joblib")
MODEL_SUFFIXES = (".keras", ".onnx", ".h5", ".tflite", ".pb", ".safetensors", *_PICKLES)
"""Files that people take for models. All but the first two are refused, with advice."""

_MOST_BYTES = 2_000_000_000
_ZIP, _HDF5 = b"PK\x03\x04", b"\x89HDF"
_PICKLE_HEADERS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_ON_PICKLES = (
    "is a pickle, which can run any code when opened. Convert it to ONNX: from PyTorch with "
    "torch.onnx.export(model, example, 'model.onnx', external_data=False), from scikit-learn "
    "with skl2onnx"
)
_ON_HDF5 = (
    "is in the legacy HDF5 format, which can run code when opened. If you trust it, convert it "
    "with keras.saving.load_model('model.h5', compile=False).save('model.keras')"
)
_ON_OTHERS = "is not a .keras or .onnx file. Save or convert the model to one of those"


@dataclass(frozen=True, eq=False)
class VettedFile:
    """Holds the bytes that were vetted, so that those are the ones run and saved."""

    name: str
    format: Format
    signature: Signature
    content: bytes

    def start(self, progress: Progress) -> Runtime:
        with self.blamed():
            if self.format == "keras":
                return start_keras_model(self.content, progress)
            from robustlab.models.files.onnx_format import start_onnx_model

            return start_onnx_model(self.content, progress)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report a failure to load or run the model as the file's, in the runtime's words."""
        try:
            yield
        except (RobustLabError, Cancelled, MemoryError):
            raise
        except Unusable as error:
            raise RobustLabError(f"{self.name} {error}.") from error
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            raise RobustLabError(f"{self.name} is damaged or cannot run here: {cause}") from error


def check_model_file(path: Path | str, classes: int | None = None) -> VettedFile:
    """Refuse what is unsafe, damaged or, if the file says, made for another number of classes.

    It runs nothing and imports no Keras.
    """
    path = Path(path).expanduser()
    try:
        content = _read(path)
        form = _format(content, path.suffix.lower())
        signature = _inspect(content, form)
        if classes is not None and signature.outputs is not None:
            check_outputs(signature.outputs, classes)
    except Unusable as error:
        raise RobustLabError(f"{path.name} {error}.") from error
    except OSError as error:
        raise RobustLabError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:
        # Damage surfaces as whatever zipfile, JSON, protobuf or a missing key happens to raise.
        raise RobustLabError(
            f"{path.name} is damaged or incomplete. Save or copy the model again."
        ) from error
    return VettedFile(path.name, form, signature, content)


def _read(path: Path) -> bytes:
    size = path.stat().st_size
    if not path.is_file():
        raise Unusable(_ON_OTHERS)
    if size > _MOST_BYTES:
        raise Unusable(f"is over the limit of {_MOST_BYTES // 10**9} GB for a model file")
    return path.read_bytes()


def _format(content: bytes, suffix: str) -> Format:
    if content.startswith(_HDF5):
        raise Unusable(_ON_HDF5)
    if content.startswith(_ZIP):
        with ZipFile(BytesIO(content)) as archive:
            names = archive.namelist()
        if any(name.endswith(".pkl") for name in names):
            raise Unusable(_ON_PICKLES)
        if "config.json" in names:
            return "keras"
    if content.startswith(_PICKLE_HEADERS) or suffix in _PICKLES:
        raise Unusable(_ON_PICKLES)
    if suffix not in (".keras", ".onnx"):
        raise Unusable(_ON_OTHERS)
    return "onnx"


def _inspect(content: bytes, form: Format) -> Signature:
    if form == "keras":
        return inspect_keras(content)
    from robustlab.models.files.onnx_format import inspect_onnx

    return inspect_onnx(content)
