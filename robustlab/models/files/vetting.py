"""A model file from elsewhere: recognised by its content, and vetted before anything loads it."""

import hashlib
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from robustlab.errors import RobustLabError
from robustlab.files import writing
from robustlab.models.files import refusals
from robustlab.models.files.blame import blamed
from robustlab.models.files.formats import FORMATS
from robustlab.models.files.formats.loader import MOST_BYTES, TOO_LARGE, Loader
from robustlab.models.files.formats.loader import Runtime as Runtime
from robustlab.models.files.metadata import ZERO_TO_255, Metadata, combined
from robustlab.models.files.sidecars import read_sidecars
from robustlab.models.files.signature import Signature, Unusable
from robustlab.models.files.statistics import InputStatistics
from robustlab.progress import Progress

RUNNABLE_SUFFIXES = tuple(suffix for form in FORMATS for suffix in form.suffixes)
MODEL_SUFFIXES = (*RUNNABLE_SUFFIXES, ".pb", ".safetensors", *refusals.PICKLE_SUFFIXES)
"""Files that people take for models. Those that are not runnable are refused, with advice."""


@dataclass(frozen=True, eq=False)
class VettedFile:
    """Holds the bytes that were vetted, so that those are the ones run and saved."""

    name: str
    format: str
    """The format's usual suffix, without the dot."""
    uses_keras: bool
    metadata: Metadata
    _loader: Loader = field(repr=False)

    @property
    def signature(self) -> Signature:
        return self._loader.signature

    @property
    def network(self) -> Any:
        """The Keras model of a Keras file that has been started; None for other formats."""
        return getattr(self._loader, "network", None)

    @property
    def device(self) -> str:
        """Where a file that does not use Keras runs, once it has been started."""
        return getattr(self._loader, "device", "CPU")

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the model with its weights. Label lists and configs beside it are left out."""
        return hashlib.sha256(self._loader.content).hexdigest()

    def start(self, progress: Progress) -> Runtime:
        with self.blamed():
            run = self._loader.start(progress)
        return lambda batch: np.asarray(run(batch), np.float64).reshape(len(batch), -1)

    def first_normalisation(self) -> InputStatistics | None:
        """May start the runtime."""
        with self.blamed():
            found = self._loader.first_normalisation()
        return found if found and found.is_trained else None

    def save(self, folder: Path) -> Path:
        """Write one file that needs no other."""
        path = folder / f"model.{self.format}"
        with writing(path) as partial:
            partial.write_bytes(self._loader.content)
        return path

    def blamed(self) -> AbstractContextManager[None]:
        """Report a failure to load or run the model as the file's, in the runtime's words."""
        return blamed(self.name, _damaged)


def _damaged(error: BaseException) -> str:
    return f"is damaged or cannot run here: {' '.join(str(error).split())[:300]}"


def is_model(path: Path) -> bool:
    """Whether something that the user dropped is meant as a model rather than as data."""
    with suppress(OSError):
        if path.is_dir():
            entries = list(islice(path.iterdir(), 50))
            has_folders = any(each.is_dir() and each.name[0] != "." for each in entries)
            is_saved_model = (path / "saved_model.pb").exists()
            return is_saved_model or (not has_folders and any(map(is_model, entries)))
        if path.suffix.lower() in (".h5", ".hdf5"):
            import h5py

            with h5py.File(path) as file:
                return not {"model_config", "layer_names"}.isdisjoint(file.attrs)
        # A pickle is more often a dataset, and its reader runs no code.
        return path.suffix.lower() in set(MODEL_SUFFIXES) - {".pkl", ".pickle"}
    return False


def check_model_file(path: Path | str) -> VettedFile:
    """Refuse what is unsafe or damaged. A folder stands for the one model file in it.

    It runs nothing and imports no Keras.
    """
    path = Path(path).expanduser()
    try:
        path = _model_in(path) if path.is_dir() else path
        return _vetted(path, _read(path))
    except Unusable as error:
        raise RobustLabError(f"{path.name or path} {error}.") from error
    except OSError as error:
        raise RobustLabError(f"Cannot read {path}: {error.strerror or error}.") from error


def _model_in(folder: Path) -> Path:
    if (folder / "saved_model.pb").exists():
        raise Unusable(refusals.on_saved_model(folder))
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    known = [path for path in files if path.suffix.lower() in MODEL_SUFFIXES]
    runnable = [path for path in known if path.suffix.lower() in RUNNABLE_SUFFIXES]
    if len(runnable) > 1:
        names = ", ".join(path.name for path in runnable[:5]) + ", …" * (len(runnable) > 5)
        raise Unusable(f"holds {len(runnable)} model files ({names}). Choose one")
    if not known:
        raise Unusable("holds no .keras, .h5, .onnx or .tflite file")
    return (runnable or known)[0]


def _read(path: Path) -> bytes:
    size = path.stat().st_size
    if not path.is_file():
        raise Unusable(refusals.NOT_A_MODEL)
    if size > MOST_BYTES:
        raise Unusable(TOO_LARGE)
    return path.read_bytes()


def _vetted(path: Path, content: bytes) -> VettedFile:
    try:
        form = next((form for form in FORMATS if form.recognises(content)), None)
        if form is None:
            is_named_so = path.suffix.lower() in RUNNABLE_SUFFIXES
            unknown = refusals.DAMAGED if is_named_so else refusals.NOT_A_MODEL
            raise Unusable(refusals.on_other_file(content, path) or unknown)
        loader = form.vet(content, path)
        sources = [*_embedded(loader), *read_sidecars(path, loader.signature)]
    except Unusable, MemoryError, ImportError:
        raise
    except Exception as error:
        # Damage surfaces as whatever zipfile, HDF5, protobuf or a missing key happens to raise.
        raise Unusable(refusals.DAMAGED) from error
    if loader.signature.dtype == "uint8":
        # Whatever else is said about scaling happens inside such a model.
        raw = Metadata.of("its uint8 input", scaling=ZERO_TO_255)
        sources = [raw, *(replace(source, scaling=None) for source in sources)]
    metadata = combined(sources, loader.signature)
    return VettedFile(path.name, form.name, form.uses_keras, metadata, loader)


def _embedded(loader: Loader) -> list[Metadata]:
    """A model runs as well without its description, so damage there is no reason to refuse it."""
    try:
        return list(loader.metadata())
    except Unusable:
        raise
    except Exception:
        return [Metadata.ignoring("the metadata inside it", "it is damaged")]
