"""What to do when the current run's images are not there."""

from PySide6.QtWidgets import QMenu

from .. import dialogs
from ..state import AppState, DataStatus
from ..widgets.controls import button
from ..widgets.frames import EmptyState
from ..widgets.text import literal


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
