"""Line icons, drawn in the theme's colours of the moment."""

from functools import cache

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from robustlab.folders import shipped_folder

from .overrides import guarded
from .theme import theme

_FOLDER = shipped_folder("resources") / "icons"


@cache
def icon(name: str, colour: str = "muted") -> QIcon:
    """The icon in resources/icons/NAME.svg. `colour` names a field of the theme's `Colours`."""
    return QIcon(_Tinted(name, colour))


def app_icon() -> QIcon:
    return QIcon(str(_FOLDER / "robustlab.svg"))


@cache
def _renderer(name: str, colour: str) -> QSvgRenderer:
    drawing = (_FOLDER / f"{name}.svg").read_bytes()
    return QSvgRenderer(drawing.replace(b"currentColor", colour.encode()))


@guarded
class _Tinted(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def clone(self) -> QIconEngine:
        return _Tinted(self._name, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = "accent" if state == QIcon.State.On else self._colour
        if mode == QIcon.Mode.Disabled:
            colour = "disabled"
        _renderer(self._name, getattr(theme().colours, colour)).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        # Qt asks for an empty one while a layout has yet to make room.
        if pixmap.isNull():
            return pixmap
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap
