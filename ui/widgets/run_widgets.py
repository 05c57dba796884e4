"""Choosing the current run, and what to do when its images are not there."""

from pathlib import Path

from PySide6.QtWidgets import QMenu

from .. import dialogs
from ..state import AppState, DataStatus
from .controls import Choice, button
from .frames import EmptyState
from .text import literal


class RunChooser(Choice[Path]):
    def __init__(self, state: AppState) -> None:
        super().__init__("Run", letters=27)
        self._runs = state.runs
        self.chosen.connect(self._on_chosen)
        state.runs.list_changed.connect(self._fill)
        state.runs.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        titles = {
            run.folder: f"{run.manifest.title} · "
            + ("example" if run.is_example else f"{run.manifest.created:%d %b %H:%M}")
            for run in self._runs.listed
            if run.manifest
        }
        current = self._runs.current
        if current:
            titles.setdefault(current.folder, current.title)
        self.set_options((title, folder) for folder, title in titles.items())
        if current:
            self.set_value(current.folder)

    def _on_chosen(self, folder: Path) -> None:
        self._runs.open(folder)


class MissingImages(EmptyState):
    """Stands in for the current run's images: says why, and offers the remedy."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._data = state.run_data
        self._places = QMenu(self)
        self._places.addAction("Choose a folder…", self.locate_folder)
        self._places.addAction("Choose a file…", self.locate_file)
        self.locate = button("", self._offer_places, role="flat")
        self.add_below(self.locate)
        self._data.changed.connect(self._follow)
        self._follow()

    def locate_folder(self) -> None:
        if path := dialogs.open_folder(self, f"Locate {self._data.sought}"):
            self._data.locate(path)

    def locate_file(self) -> None:
        if path := dialogs.open_file(self, f"Locate {self._data.sought}"):
            self._data.locate(path)

    def _follow(self) -> None:
        data = self._data
        self.locate.setText(literal(f"Locate {data.sought}…"))
        self.locate.setVisible(data.status is DataStatus.NEEDS_DOWNLOAD)
        if data.status is DataStatus.NEEDS_DOWNLOAD:
            self.say(data.sentence, "Download", data.download)
        elif data.status in (DataStatus.MOVED, DataStatus.CHANGED):
            self.say(data.sentence, "Locate the data…", self._offer_places)
        elif data.status is DataStatus.CANCELLED:
            self.say(data.sentence, "Load the images", data.retry)
        else:
            self.say(data.sentence)

    def _offer_places(self) -> None:
        pressed = self.locate if self.locate.isVisible() else self.button
        self._places.popup(pressed.mapToGlobal(pressed.rect().bottomLeft()))
