"""A button for each page."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QPushButton

from ..icons import app_icon, icon
from ..pages import PAGES
from ..state import AppState, PageName
from ..theme import GAP
from ..widgets.controls import button
from ..widgets.layout import STRETCH, column, row
from ..widgets.text import Label


class Sidebar(QFrame):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setAccessibleName("Pages")
        self.buttons: dict[PageName, QPushButton] = {}
        group = QButtonGroup(self)
        for number, page in enumerate(PAGES):
            go = partial(state.go_to, page.name)
            entry = button(f" {page.title}", go, role="page", tip=f"{page.purpose} (Ctrl+{number})")
            entry.setCheckable(True)
            entry.setIcon(icon(page.name))
            entry.setIconSize(QSize(18, 18))
            group.addButton(entry)
            self.buttons[page.name] = entry
        logo = QLabel()
        logo.setPixmap(app_icon().pixmap(QSize(24, 24), self.devicePixelRatioF()))
        brand = row(logo, Label("RobustLab", "heading"), STRETCH)
        brand.setContentsMargins(GAP, GAP * 3 // 2, GAP, 2 * GAP)
        self.setLayout(column(brand, *self.buttons.values(), STRETCH, gap=2, margin=GAP))
