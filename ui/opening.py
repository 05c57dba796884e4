"""Opens whatever is dropped or chosen: data, a study, a run, a model or one image."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from robustlab.data import IMAGE_SUFFIXES, DataRequest, absolute, needs_download, read_image
from robustlab.data.named import as_typed
from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import MODEL_SUFFIXES
from robustlab.study import Study, find_recipe, is_run, load_study, presets

from . import dialogs
from .preferences import Preferences
from .state import AppState
from .state.run_data import downloads_of
from .widgets.text import literal

# An HDF5 file is far more often data, and the reader says so when it is a model.
_MODEL_SUFFIXES = set(MODEL_SUFFIXES) - {".h5"}


def open_paths(parent: QWidget, state: AppState, paths: Sequence[Path]) -> None:
    state.messages.clear()
    try:
        if all(map(is_model_file, paths)):
            state.extend(models=[find_recipe(str(path.absolute())) for path in paths])
        else:
            _open(parent, state, paths[0] if len(paths) == 1 else _whole_folder(paths))
    except RobustLabError as error:
        state.messages.error(error)
    except OSError as error:
        state.messages.error(f"Cannot open {error.filename}: {error.strerror}.")


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() in _MODEL_SUFFIXES


def choose_file(parent: QWidget, state: AppState) -> None:
    if path := dialogs.open_file(parent, "Open data, a study or a model"):
        open_paths(parent, state, [path])


def choose_folder(parent: QWidget, state: AppState) -> None:
    if path := dialogs.open_folder(parent, "Open a folder of images, or a run"):
        open_paths(parent, state, [path])


def fill_recent(parent: QWidget, state: AppState, menu: QMenu) -> None:
    recent = Preferences().recent
    for path in recent:
        text = literal(f"{path.name}  ({path.parent})")
        menu.addAction(text, partial(open_paths, parent, state, [path]))
    if recent:
        menu.addSeparator()
        menu.addAction("Clear the list", partial(setattr, Preferences(), "recent", []))
    else:
        menu.addAction("Nothing yet").setEnabled(False)


def show_folder(folder: Path) -> None:
    """In the system's file manager."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def open_study(
    parent: QWidget, state: AppState, study: Study, then: Callable[[], object] | None = None
) -> None:
    """Make `study` the draft and open its data, asking first if that takes a download."""
    if not needs_download(study.data) or dialogs.confirm(
        parent, "Download", f"This study needs {downloads_of(study.data)}. Download?", "Download"
    ):
        state.draft.open_study(study, then)


def _open(parent: QWidget, state: AppState, path: Path) -> None:
    remember = partial(Preferences().add_recent, path.absolute()) if path.exists() else None
    folder = path if path.is_dir() else path.parent
    if is_run(folder) and (path == folder or path.name == "manifest.json"):
        state.runs.open(folder.absolute(), remember)
        state.go_to("compare")
    elif path.suffix.lower() == ".toml" or (str(path) in presets() and not path.exists()):
        open_study(parent, state, load_study(path), remember)
        state.go_to("train")
    elif path.suffix.lower() in IMAGE_SUFFIXES and path.is_file() and (run := state.runs.current):
        white, try_image = run.dataset.spec.white, state.comparison.try_image
        state.previews.submit(lambda _: read_image(path, white=white), try_image)
    else:
        request = absolute(DataRequest(paths=(as_typed(str(path)),)))
        state.draft.open_data(request, remember)
        state.go_to("data")


def _whole_folder(paths: Sequence[Path]) -> Path:
    """Several things are one dataset only if they are everything in their folder."""
    folder = paths[0].parent
    if {entry for entry in folder.iterdir() if not entry.name.startswith(".")} <= set(paths):
        return folder
    raise RobustLabError(
        "Drop one file, or the one folder that holds all the classes. To combine datasets, "
        "open the first and then use 'Combine with' on the Data page."
    )
