"""The light and dark looks. Widgets that paint read `theme().colours` and follow `changed`."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from robustlab.folders import shipped_folder

from .stylesheet import STYLESHEET

Mode = Literal["system", "light", "dark"]

GAP = 8
"""Every margin and spacing is a multiple of this, or half of it."""
CARD_GAP = GAP * 3 // 2
"""Between cards, and inside them."""


@dataclass(frozen=True, slots=True)
class Colours:
    """The defaults are the light look."""

    window: str = "#f4f5f8"
    sidebar: str = "#e9ecf1"
    surface: str = "#ffffff"
    """Cards, fields and charts."""
    hover: str = "#eef0f4"
    border: str = "#dde1e8"
    outline: str = "#c2c9d4"
    """The edge of a control, stronger than `border`."""
    text: str = "#1b2230"
    muted: str = "#5a6475"
    disabled: str = "#9aa3b1"
    accent: str = "#2f5fd0"
    accent_hover: str = "#264fb0"
    accent_soft: str = "#e2eafc"
    on_accent: str = "#ffffff"
    warning: str = "#8f5b00"
    warning_soft: str = "#fdf3dc"
    error: str = "#b8322b"
    error_soft: str = "#fdeae8"


LIGHT = Colours()
DARK = Colours(
    window="#16191f",
    sidebar="#101217",
    surface="#1e222a",
    hover="#2a2f39",
    border="#2f3540",
    outline="#465061",
    text="#e6e9ef",
    muted="#9ca6b6",
    disabled="#626b7a",
    accent="#7aa2ff",
    accent_hover="#98b7ff",
    accent_soft="#243150",
    on_accent="#0e1526",
    warning="#eab650",
    warning_soft="#372e19",
    error="#ff8a80",
    error_soft="#3d2324",
)


class AppTheme(QObject):
    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._application = application
        self.mode: Mode = "system"
        self.colours = LIGHT
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._follow)
        self._follow()

    @property
    def dark(self) -> bool:
        return self.colours is DARK

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        # This changes the title bar too, on the platforms that listen.
        self._application.styleHints().setColorScheme(schemes.get(mode, Qt.ColorScheme.Unknown))
        self._follow()

    def _follow(self) -> None:
        system_is_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        is_dark = system_is_dark if self.mode == "system" else self.mode == "dark"
        if is_dark == self.dark and self._application.styleSheet():
            return
        self.colours = DARK if is_dark else LIGHT
        points = self._application.font().pointSizeF()
        self._application.setPalette(_palette(self.colours))
        self._application.setStyleSheet(
            STYLESHEET.substitute(
                asdict(self.colours),
                icons=(shipped_folder("resources") / "icons").as_posix(),
                tick="tick-dark" if is_dark else "tick-light",
                title_size=f"{points * 1.7:.1f}pt",
                lead_size=f"{points * 1.2:.1f}pt",
                small_size=f"{points * 0.9:.1f}pt",
            )
        )
        self.changed.emit()


@cache
def theme() -> AppTheme:
    """The application's theme, applied on first use."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return AppTheme(application)


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.surface), QColor(colours.window))
    for colour, roles in (
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colours.surface, (role.Base, role.Button, role.ToolTipBase)),
        (colours.hover, (role.AlternateBase,)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Link, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
        (colours.border, (role.Mid, role.Midlight)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.disabled))
    return palette
