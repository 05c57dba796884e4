"""The image to try: drawn, pasted, dropped, opened or filmed, and then put under a condition."""

import random
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QGridLayout, QMenu

from robustlab.corruptions import Condition
from robustlab.data import IMAGE_SUFFIXES, read_image
from robustlab.data.video import VIDEO_SUFFIXES
from robustlab.images import Image
from robustlab.study import Run

from ... import dialogs
from ...state import AppState, DataStatus
from ...theme import CARD_GAP, GAP
from ...widgets.controls import button, menu_button, slider
from ...widgets.frames import Card
from ...widgets.layout import STRETCH, add, column, row
from ...widgets.pictures import Picture
from ...widgets.text import RIGHT, Label
from .canvas import Canvas
from .condition_field import ConditionField
from .live import LiveBar

_SUFFIXES = {*IMAGE_SUFFIXES, *VIDEO_SUFFIXES}
_CAMERAS = 3


class TryInput(Card):
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        self.canvas = Canvas()
        super().__init__("", self.canvas, grow=self.canvas)
        self._state, self._white, self._wants_example = state, 0.0, False
        self.row: int | None = None
        """The image's place among the run's test images, if it is one."""
        self.live, self.condition = LiveBar(state), ConditionField()
        self.clear = button("Clear", self.canvas.clear)
        self.paste = button("Paste", self.paste_image, tip="Use the image on the clipboard.")
        self.open = button("Open…", self._choose_file, tip="Use a photo, a scan or a video.")
        self.camera = menu_button("Camera", self._offer_cameras, tip="Use a live picture.")
        self.example = button("Random", self._pick_example, tip="Use one of the test images.")
        self.rotation = slider("Rotation, in degrees anticlockwise", -180, 180, page=15)
        self.noise = slider("Gaussian noise, as sigma on 0 to 255", 0, 150, page=15)
        self._severity, self._angle, self._sigma = (
            Label(role="muted", align=RIGHT) for _ in range(3)
        )
        self._angle.setMinimumWidth(self.fontMetrics().horizontalAdvance("sigma 000"))
        sliders = QGridLayout()
        sliders.setSpacing(GAP)
        rows = (
            ("Condition", self.condition.text, self.condition.choose),
            ("Severity", self.condition.severity, self._severity),
            ("Rotate", self.rotation, self._angle),
            ("Noise", self.noise, self._sigma),
        )
        for at, (name, *parts) in enumerate(rows):
            for place, part in enumerate((Label(name), *parts)):
                sliders.addWidget(part, at, place)
        for signal in (self.condition.changed, self.rotation.valueChanged, self.noise.valueChanged):
            signal.connect(self._on_slid)
        self.seen = Picture(12 * GAP, "What the models see")
        self._how = Label(role="caption", wrap=True)
        words = column(
            STRETCH, Label(self.seen.accessibleName(), "heading"), self._how, STRETCH, gap=GAP // 2
        )
        self.body.setSpacing(GAP * 3 // 2)
        sources = row(self.clear, self.paste, self.open, self.example, self.camera, gap=GAP // 2)
        seen = row(self.seen, words, gap=CARD_GAP, grow=words)
        add(self.body, sources, sliders, self.condition.problem, seen)
        self.live.frame_ready.connect(self.canvas.show_frame)
        self.canvas.replaced.connect(self._on_replaced)
        self.canvas.changed.connect(self.changed)
        state.run_data.changed.connect(self._show_example)
        self._on_slid()

    def set_run(self, run: Run) -> None:
        spec, side = run.dataset.spec, run.manifest.revisions.photo_side
        self._white, self.condition.tests = spec.white, run.study.tests
        self.live.set_classes(run.dataset.classes)
        self.canvas.set_paper(spec.background)
        height, width, _ = spec.shape
        how = "Centred and scaled like the training images" if spec.ink else "Fitted"
        self._how.setText(
            f"Corrupted in its own shape, at up to {side} pixels on the shorter side. Each model "
            "then resizes it."
            if side
            else f"{how}, at {width}×{height} pixels, and then corrupted."
        )

    def offer(self, image: Image, condition: Condition, row: int | None) -> None:
        """A test image comes with its condition, and so starts just as it was tested."""
        self._show(image, row)
        if row is not None:
            self.rotation.setValue(0)
            self.noise.setValue(0)
            self.condition.set_condition(condition)

    def paste_image(self) -> None:
        if not self.take(QGuiApplication.clipboard().mimeData()):
            self._state.messages.warning("There is no image on the clipboard. Copy one first.")

    def take(self, offered: QMimeData | None) -> bool:
        """Use the image that was pasted or dropped, if there is one."""
        if offered is None or not holds_image(offered):
            return False
        self._read(_image_file(offered) or _encoded(QImage(offered.imageData())))
        return True

    def _choose_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in sorted(_SUFFIXES))
        kinds = f"Images and videos ({patterns});;All files (*)"
        if path := dialogs.open_file(self, "Open an image or a video", kinds):
            self._read(path)

    def _offer_cameras(self, menu: QMenu) -> None:
        # Finding out which of them exist would mean opening them.
        for number in range(_CAMERAS):
            menu.addAction(f"Camera {number + 1}", partial(self._play, number))

    def _play(self, source: Path | int) -> None:
        self._state.previews.cancel(self)
        self.canvas.clear()
        self.live.open_source(source)

    def _show(self, image: Image, row: int | None) -> None:
        self.canvas.show_image(image)
        self.row = row
        self.changed.emit()

    def _on_replaced(self) -> None:
        self.row = None
        self.live.close_source()

    def _read(self, source: Path | bytes) -> None:
        if isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES:
            self._play(source)
            return
        white = self._white
        self._state.messages.clear()
        self._state.previews.submit(
            lambda _: read_image(source, white=white), self.canvas.show_image, key=self
        )

    def _pick_example(self) -> None:
        self._wants_example = True
        self._state.run_data.request()
        self._show_example()

    def _show_example(self) -> None:
        data = self._state.run_data
        if not self._wants_example or data.status is DataStatus.LOADING:
            return
        self._wants_example = False
        if (images := data.test_images) is not None:
            chosen = random.randrange(len(images))
            self._show(images[chosen], chosen)
        elif data.sentence:
            self._state.messages.info(
                data.sentence, "Go to Inspect", lambda: self._state.go_to("inspect")
            )

    def _on_slid(self) -> None:
        severity = self.condition.severity
        self._severity.setText(f"{severity.value()} of 5" if severity.isEnabled() else "")
        self._angle.setText(f"{self.rotation.value()}°".replace("-", "−"))
        self._sigma.setText(f"sigma {self.noise.value()}")
        self.changed.emit()


def holds_image(offered: QMimeData) -> bool:
    return offered.hasImage() or _image_file(offered) is not None


def _image_file(offered: QMimeData) -> Path | None:
    paths = [Path(url.toLocalFile()) for url in offered.urls() if url.isLocalFile()]
    return paths[0] if len(paths) == 1 and paths[0].suffix.lower() in _SUFFIXES else None


def _encoded(picture: QImage) -> bytes:
    """As a file, so that it goes through the same decoding as every other image."""
    file = QBuffer()
    picture.save(file, "PNG", 95)  # type: ignore[call-overload]
    return bytes(file.data().data())
