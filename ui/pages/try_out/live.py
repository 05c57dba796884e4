"""The camera or video that is playing, and the saving of its frames."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent

from robustlab.analysis.wording import counted
from robustlab.data.video import Video, save_frame
from robustlab.errors import RobustLabError
from robustlab.images import Image

from ... import dialogs
from ...opening import show_folder
from ...overrides import guarded
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import Choice, button
from ...widgets.frames import Card
from ...widgets.layout import row
from ...widgets.text import ElidedLabel, Label
from ...worker import Job

_MILLISECONDS_BETWEEN_SAVES = 400


@guarded
class LiveBar(Card):
    """Shown while there is a source. Hiding it, as leaving the page does, releases the camera."""

    frame_ready = Signal(object)
    paused = Signal()

    def __init__(self, state: AppState) -> None:
        self.name = ElidedLabel(role="heading")
        self.toggle = button("Pause", self._toggle)
        self.label = Choice[int | None]("Label of the saved frames", letters=10)
        tip = "Add this frame, with no corruption, to a folder. Hold it down to save several."
        self.save = button("Save frame", self._save, tip=tip)
        self.folder_button = button("Folder…", self._choose_folder, role="flat")
        controls = (self.toggle, self.name, Label("Label", "muted"), self.label, self.save)
        super().__init__("", row(*controls, self.folder_button, grow=self.name))
        self.body.setContentsMargins(CARD_GAP, GAP, GAP, GAP)
        self.save.setAutoRepeatDelay(_MILLISECONDS_BETWEEN_SAVES)
        self.save.setAutoRepeatInterval(_MILLISECONDS_BETWEEN_SAVES)
        self._state = state
        self._video: Video | None = None
        self._job: Job | None = None
        self._frame: Image | None = None
        self._classes: tuple[str, ...] = ()
        self._folder: Path | None = None
        self._saved: set[Path] = set()
        self.hide()

    @property
    def is_playing(self) -> bool:
        return self._job is not None

    def set_classes(self, classes: tuple[str, ...]) -> None:
        if classes != self._classes:
            self._classes = classes
            self.label.set_options([("None", None), *((n, at) for at, n in enumerate(classes))])
            self.label.set_value(None)

    def open_source(self, source: Path | int) -> None:
        self.close_source()
        self._state.messages.clear()
        self._video = Video(source)
        self.name.setText(self._video.name)
        self.show()
        self._play(self._video)

    def close_source(self) -> None:
        self._video = self._frame = None
        self._pause()
        self.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause()

    def _toggle(self) -> None:
        if self.is_playing:
            self._pause()
        elif self._video:
            self._play(self._video)

    def _play(self, video: Video) -> None:
        def show_latest(_: object = None) -> None:
            if job is self._job and video.latest is not self._frame:
                self._frame = video.latest
                self.save.setEnabled(True)
                self.frame_ready.emit(self._frame)

        def end() -> None:
            if job is self._job:
                self._pause()

        def fail(error: RobustLabError) -> None:
            self._state.messages.error(error)
            if self._frame is None:
                self.close_source()

        job = self._state.video.submit(video.play, on_event=show_latest, on_error=fail, on_end=end)
        self._job = job
        self.toggle.setText("Pause")
        self.save.setEnabled(self._frame is not None)

    def _pause(self) -> None:
        job, self._job = self._job, None
        self.toggle.setText("Play")
        if job:
            job.cancel()
            self.paused.emit()

    def _choose_folder(self) -> None:
        if folder := dialogs.open_folder(self, "Choose a folder for the field set"):
            self._folder, self._saved = folder, set()
            self.save.setAutoRepeat(True)

    def _save(self) -> None:
        frame, classes, label = self._frame, self._classes, self.label.value
        if self._folder is None:
            self._choose_folder()
        if (folder := self._folder) is None or frame is None:
            return

        def announce(path: Path) -> None:
            self._saved.add(path)
            text = f"Saved {counted(len(self._saved), 'frame')} in {folder}."
            self._state.messages.info(text, "Show", lambda: show_folder(folder))

        self._state.files.submit(lambda _: save_frame(frame, folder, classes, label), announce)
