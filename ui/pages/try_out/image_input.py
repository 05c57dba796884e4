"""The image to try: drawn, pasted, dropped or opened, then rotated and made noisy."""

import random
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QGridLayout

from robustlab.data import IMAGE_SUFFIXES, ImageSpec, read_image

from ... import dialogs
from ...state import AppState, DataStatus
from ...theme import CARD_GAP, GAP
from ...widgets.controls import button, slider
from ...widgets.frames import Card
from ...widgets.layout import STRETCH, add, column, row
from ...widgets.pictures import Picture
from ...widgets.text import RIGHT, Label
from .canvas import Canvas


class TryInput(Card):
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        self.canvas = Canvas()
        super().__init__("", self.canvas, grow=self.canvas)
        self._state, self._white, self._wants_example = state, 0.0, False
        self.clear = button("Clear", self.canvas.clear)
        self.paste = button("Paste", self.paste_image, tip="Use the image on the clipboard.")
        self.open = button("Open…", self._choose_file, tip="Use a photo or scan.")
        self.example = button("Random", self._pick_example, tip="Use one of the test images.")
        self.rotation = slider("Rotation, in degrees anticlockwise", -180, 180, page=15)
        self.noise = slider("Gaussian noise, as sigma on 0 to 255", 0, 150, page=15)
        self._angle, self._sigma = (Label(role="muted", align=RIGHT) for _ in range(2))
        self._angle.setMinimumWidth(self.fontMetrics().horizontalAdvance("sigma 000"))
        sliders = QGridLayout()
        sliders.setSpacing(GAP)
        for at, (name, control, value) in enumerate(
            (("Rotate", self.rotation, self._angle), ("Noise", self.noise, self._sigma))
        ):
            for place, part in enumerate((Label(name), control, value)):
                sliders.addWidget(part, at, place)
            control.valueChanged.connect(self._on_slid)
        self.seen = Picture(14 * GAP, "What the models see")
        self._how = Label(role="caption", wrap=True)
        words = column(
            STRETCH, Label(self.seen.accessibleName(), "heading"), self._how, STRETCH, gap=GAP // 2
        )
        self.body.setSpacing(GAP * 3 // 2)
        sources = row(self.clear, self.paste, self.open, self.example, gap=GAP // 2)
        add(self.body, sources, sliders, row(self.seen, words, gap=CARD_GAP, grow=words))
        self.canvas.changed.connect(self.changed)
        state.run_data.changed.connect(self._show_example)
        self._on_slid()

    def set_spec(self, spec: ImageSpec) -> None:
        self._white = spec.white
        self.canvas.set_paper(spec.background)
        height, width, _ = spec.shape
        how = "Centred and scaled like the training images" if spec.ink else "Fitted"
        self._how.setText(f"{how}, at {width}×{height} pixels, then rotated and made noisy.")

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
        patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
        if path := dialogs.open_file(self, "Open an image", f"Images ({patterns});;All files (*)"):
            self._read(path)

    def _read(self, source: Path | bytes) -> None:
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
            self.canvas.show_image(images[random.randrange(len(images))])
        elif data.sentence:
            self._state.messages.info(
                data.sentence, "Go to Inspect", lambda: self._state.go_to("inspect")
            )

    def _on_slid(self) -> None:
        self._angle.setText(f"{self.rotation.value()}°".replace("-", "−"))
        self._sigma.setText(f"sigma {self.noise.value()}")
        self.changed.emit()


def holds_image(offered: QMimeData) -> bool:
    return offered.hasImage() or _image_file(offered) is not None


def _image_file(offered: QMimeData) -> Path | None:
    paths = [Path(url.toLocalFile()) for url in offered.urls() if url.isLocalFile()]
    return paths[0] if len(paths) == 1 and paths[0].suffix.lower() in IMAGE_SUFFIXES else None


def _encoded(picture: QImage) -> bytes:
    """As a file, so that it goes through the same decoding as every other image."""
    file = QBuffer()
    picture.save(file, "PNG", 95)  # type: ignore[call-overload]
    return bytes(file.data().data())
