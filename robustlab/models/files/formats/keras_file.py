"""Reading and running a .keras archive or a legacy .h5 file."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import h5py

from robustlab.models.device import predict, start_keras
from robustlab.models.files import refusals
from robustlab.models.files.formats import keras_config
from robustlab.models.files.formats.conventions import (
    DESCRIPTION,
    robustlab_export,
    teachable_machine,
)
from robustlab.models.files.formats.keras_input import first_normalisation, takes_raw_pixels
from robustlab.models.files.formats.loader import Runtime
from robustlab.models.files.metadata import ZERO_TO_255, Metadata, parse_class_names
from robustlab.models.files.signature import Unusable
from robustlab.models.files.statistics import InputStatistics
from robustlab.progress import Progress

_CONFIG, _WEIGHTS, _VERSION = "config.json", "model.weights.h5", "metadata.json"
_CLASSES = "classes.json"
_MOST_WEIGHT_BYTES, _MOST_TEXT_BYTES = 4_000_000_000, 50_000_000
_TOO_LARGE = "unpacks to more than RobustLab takes: 4 GB of weights, 50 MB of layers"


class _KerasFile(ABC):
    def __init__(self, content: bytes, config: str | bytes, version: str) -> None:
        self.content = content
        self._is_keras2 = not version.startswith("3")
        self._config = keras_config.vetted(json.loads(config))
        self.signature = keras_config.read_signature(self._config)

    def metadata(self) -> Iterator[Metadata]:
        names = re.findall(r'"name": "([^"]*)"', json.dumps(self._config))
        yield teachable_machine(names, self.signature)
        if takes_raw_pixels(self._config):
            yield Metadata.of("its own rescaling layer", scaling=ZERO_TO_255)

    def start(self, progress: Progress) -> Runtime:
        start_keras(progress)
        network = self.network
        if len(network.outputs) != 1:
            raise Unusable(
                f"has {len(network.outputs)} outputs. Save it with only the class scores"
            )
        network.jit_compile = False
        return lambda batch: predict(network, batch)

    def first_normalisation(self) -> InputStatistics | None:
        start_keras(Progress())
        return first_normalisation(self.network)

    @cached_property
    def network(self) -> Any:
        return self._load()

    @abstractmethod
    def _load(self) -> Any: ...

    def _rebuilt(self) -> Any:
        from robustlab.models.files.formats.keras_legacy import RebuiltNetwork

        return RebuiltNetwork(self._config, self.signature, is_keras2=self._is_keras2)


class KerasArchive(_KerasFile):
    def __init__(self, content: bytes, path: Path) -> None:
        version = json.loads(_member(content, _VERSION) or "{}").get("keras_version", "3")
        super().__init__(content, _member(content, _CONFIG), version)
        with h5py.File(BytesIO(_member(content, _WEIGHTS))) as weights:
            _vet_hdf5(weights)

    def metadata(self) -> Iterator[Metadata]:
        if text := _member(self.content, DESCRIPTION):
            yield robustlab_export(text.decode())
        elif text := _member(self.content, _CLASSES):
            classes = parse_class_names(text.decode("utf-8-sig"))
            yield Metadata.of("RobustLab's export", classes=classes, scaling=ZERO_TO_255)
        yield from super().metadata()

    def _load(self) -> Any:
        import keras

        from robustlab.models.files.formats.keras_legacy import APPLICATION_LAYERS
        from robustlab.models.files.formats.keras_weights import load_archived_weights

        weights = _member(self.content, _WEIGHTS)
        if self._is_keras2:
            rebuilt = self._rebuilt()
            with h5py.File(BytesIO(weights)) as file:
                load_archived_weights(rebuilt, file)
            return rebuilt.network
        with TemporaryDirectory() as scratch:
            Path(scratch, _CONFIG).write_text(json.dumps(self._config))
            Path(scratch, _WEIGHTS).write_bytes(weights)
            return keras.saving.load_model(
                scratch, custom_objects=APPLICATION_LAYERS, compile=False, safe_mode=True
            )


class KerasHdf5(_KerasFile):
    def __init__(self, content: bytes, path: Path) -> None:
        with h5py.File(BytesIO(content)) as file:
            _vet_hdf5(file)
            if "model_config" not in file.attrs:
                has_weights = "layer_names" in file.attrs or "vars" in file
                raise Unusable(refusals.KERAS_WEIGHTS if has_weights else refusals.NOT_A_MODEL)
            if _text(file.attrs.get("backend", "")) == "theano":
                raise Unusable("was saved with Theano, whose convolutions RobustLab does not run")
            version = _text(file.attrs.get("keras_version", "2"))
            super().__init__(content, _text(file.attrs["model_config"]), version)

    def _load(self) -> Any:
        from robustlab.models.files.formats.keras_weights import load_hdf5_weights

        rebuilt = self._rebuilt()
        with h5py.File(BytesIO(self.content)) as file:
            load_hdf5_weights(rebuilt, file["model_weights"])
        return rebuilt.network


def _member(content: bytes, name: str) -> bytes:
    """Empty if there is none. Reading it checks its checksum."""
    with ZipFile(BytesIO(content)) as archive:
        if name not in archive.namelist():
            return b""
        most = _MOST_WEIGHT_BYTES if name == _WEIGHTS else _MOST_TEXT_BYTES
        if archive.getinfo(name).file_size > most:
            raise Unusable(_TOO_LARGE)
        return archive.read(name)


def _vet_hdf5(file: Any) -> None:
    """HDF5 can name other files as the place where an array's values lie."""
    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    elsewhere = Unusable("takes weights from other files. Save it again with model.save()")
    if not all(isinstance(link, h5py.HardLink) for link in links.values()):
        raise elsewhere
    arrays = [item for name in links if isinstance(item := file[name], h5py.Dataset)]
    if any(array.is_virtual or array.external for array in arrays):
        raise elsewhere
    if sum(array.nbytes for array in arrays) > _MOST_WEIGHT_BYTES:
        raise Unusable(_TOO_LARGE)


def _text(attribute: str | bytes) -> str:
    return attribute.decode() if isinstance(attribute, bytes) else attribute
