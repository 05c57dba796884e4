"""Files in a model's folder. Nothing that a model names may lie outside it."""

from pathlib import Path, PureWindowsPath


def neighbour(model: Path, name: str) -> Path | None:
    """The real path of `name` beside `model`, or None if it leads elsewhere."""
    # Read as a Windows path, it splits at either kind of slash.
    written = PureWindowsPath(name)
    if written.anchor or ".." in written.parts:
        return None
    real = (model.parent / name).resolve()
    # In Hugging Face's cache, a model and its neighbours are all links into one other folder.
    if real.is_relative_to(model.parent.resolve()) or real.parent == model.resolve().parent:
        return real
    return None
