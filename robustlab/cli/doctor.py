"""`robustlab doctor`."""

import os
import platform
from pathlib import Path

import typer

from robustlab import folders
from robustlab.progress import Progress


def doctor() -> None:
    """Report versions, the device that trains, and where things are kept."""
    from robustlab.models.device import start_keras
    from robustlab.models.files.formats.onnx_session import offered_device
    from robustlab.study.runs.versions import library_versions

    def show(label: str, value: object) -> None:
        typer.echo(f"{label:24}{value}")

    show("system", platform.platform())
    for library, version in library_versions().items():
        show(library, version)
    show("settings and log", _described(folders.user_folder()))
    show("runs", _described(folders.runs_folder()))
    show("cache and downloads", _described(folders.cache_folder()))
    device = start_keras(Progress())
    show("device", device.name)
    if device.reason:
        show("why no GPU", device.reason)
    show("device for ONNX models", offered_device())


def _described(folder: Path) -> str:
    """A folder that is not there yet will be made in the nearest one that is."""
    places = (folder, *folder.absolute().parents)
    nearest = next((place for place in places if os.access(place, os.F_OK)), folder)
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return str(folder)
    return f"{folder} (cannot be written to; set {folders.HOME_VARIABLE} to another folder)"
