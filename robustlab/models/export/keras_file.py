"""A network as a .keras file that needs nothing but Keras."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from robustlab.models.export.description import Description
from robustlab.models.files.formats.conventions import DESCRIPTION


class KerasWriter:
    def __init__(self, network: Any, description: Description) -> None:
        self._network, self._description = network, description

    def write(self, path: Path) -> None:
        self._network.save(path)
        with ZipFile(path, "a") as archive:
            archive.writestr("classes.json", json.dumps(self._description.classes))
            archive.writestr(DESCRIPTION, self._description.model_dump_json())
