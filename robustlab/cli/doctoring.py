"""`robustlab doctor`."""

import platform

import typer

from robustlab.progress import Progress


def doctor() -> None:
    """Report versions, the device that trains, and where things are kept."""
    from robustlab import folders
    from robustlab.models.device import start_keras
    from robustlab.study.versions import library_versions

    def show(label: str, value: object) -> None:
        typer.echo(f"{label:24}{value}")

    show("system", platform.platform())
    for library, version in library_versions().items():
        show(library, version)
    show("settings and log", folders.user_folder())
    show("runs", folders.runs_folder())
    show("cache and downloads", folders.cache_folder())
    device = start_keras(Progress())
    show("device", device.name)
    if device.reason:
        show("why no GPU", device.reason)
