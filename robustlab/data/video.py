"""A camera or a video file as a source of frames, and keeping chosen frames as a field set."""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from robustlab.data.readers.folders.class_folders import CLASS_NAMES_FILE
from robustlab.data.saving import folder_names
from robustlab.errors import RobustLabError
from robustlab.files import write_text, writing
from robustlab.images import Image
from robustlab.progress import Event, Progress

VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv")

_USUAL_RATE, _HIGHEST_RATE = 25, 1000
_LONGEST_SLEEP = 0.05


class NewFrame(Event):
    """It carries no pixels, so a listener that falls behind finds only the latest frame."""


@dataclass(eq=False)
class Video:
    source: Path | int
    """A file, or a camera's number from 0. Nothing is opened until it plays."""
    latest: Image | None = None
    position: int = 0
    """The frame of a file from which it plays on."""

    @property
    def name(self) -> str:
        return self.source.name if isinstance(self.source, Path) else f"Camera {self.source + 1}"

    def play(self, progress: Progress) -> None:
        """In real time, until a file ends or this is cancelled. A camera is then released."""
        import cv2

        is_file = isinstance(self.source, Path)
        capture = self._opened()
        try:
            rate = capture.get(cv2.CAP_PROP_FPS)
            interval = 1 / (rate if 0 < rate <= _HIGHEST_RATE else _USUAL_RATE)
            if is_file and self.position:
                capture.set(cv2.CAP_PROP_POS_FRAMES, self.position)
            due = time.monotonic()
            while (frame := capture.read()[1]) is not None:
                while is_file and (wait := due - time.monotonic()) > 0 and not progress.cancelled:
                    time.sleep(min(wait, _LONGEST_SLEEP))
                progress.check()
                self.latest = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)
                self.position, due = self.position + 1, due + interval
                progress.emit(NewFrame())
        finally:
            capture.release()
        self.position = 0
        if not is_file:
            raise RobustLabError(f"{self.name} gives no pictures. Is another program using it?")
        if self.latest is None:
            raise self._unreadable()

    def _opened(self) -> Any:
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        if isinstance(self.source, int):
            if (capture := cv2.VideoCapture(self.source)).isOpened():
                return capture
            raise RobustLabError(
                f"{self.name} was not found. Check that it is connected, that no other program "
                "is using it, and that RobustLab is allowed to use it."
            )
        # OpenCV would take any other text for an address or a pipeline.
        if (
            self.source.is_file()
            and (capture := cv2.VideoCapture(self.source.resolve())).isOpened()
        ):
            return capture
        raise self._unreadable()

    def _unreadable(self) -> RobustLabError:
        return RobustLabError(
            f"Cannot play {self.source}: it is missing, damaged or in an unknown format."
        )


def save_frame(frame: Image, folder: Path, classes: tuple[str, ...], label: int | None) -> Path:
    """Add it to a field set, in its class's folder if it has a label. Nothing is replaced."""
    import PIL.Image

    if label is not None:
        names = folder_names(classes)
        if names != list(classes) and not (folder / CLASS_NAMES_FILE).exists():
            write_text(
                folder / CLASS_NAMES_FILE, json.dumps(dict(zip(names, classes, strict=True)))
            )
        folder = folder / names[label]
    # By content, so that a frame which is saved twice is still there once.
    path = folder / f"{datetime.now():%Y-%m-%d}-{xxhash.xxh3_64_hexdigest(frame.tobytes())}.png"
    with writing(path) as partial:
        PIL.Image.fromarray(frame).save(partial, compress_level=1)
    return path
