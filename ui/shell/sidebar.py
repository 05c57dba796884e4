"""The pages, in the order in which the job goes through them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QPushButton, QWidget

from ..icons import app_icon, icon
from ..state import AppState, PageName
from ..theme import GAP
from ..widgets.controls import button
from ..widgets.layout import STRETCH, column, row
from ..widgets.text import Label


@dataclass(frozen=True, slots=True)
class PageEntry:
    name: PageName
    purpose: str

    @property
    def title(self) -> str:
        return self.name.capitalize()


PAGES = (
    PageEntry("data", "Open labelled images and see what was understood"),
    PageEntry("corrupt", "See what noise, blur or rotation does to them"),
    PageEntry("train", "Train models, and manage past runs"),
    PageEntry("inspect", "One model's mistakes under one condition"),
    PageEntry("compare", "All models side by side"),
    PageEntry("try", "Draw or drop an image and watch the models answer"),
    PageEntry("report", "Export figures and tables"),
)


def page_class(name: PageName) -> Callable[[AppState], QWidget]:
    """Imported on first use, and by name so that PyInstaller finds them."""
    match name:
        case "data":
            from ..pages.data import DataPage

            return DataPage
        case "corrupt":
            from ..pages.corrupt import CorruptPage

            return CorruptPage
        case "train":
            from ..pages.train import TrainPage

            return TrainPage
        case "inspect":
            from ..pages.inspect import InspectPage

            return InspectPage
        case "compare":
            from ..pages.compare import ComparePage

            return ComparePage
        case "try":
            from ..pages.try_out import TryPage

            return TryPage
        case "report":
            from ..pages.report import ReportPage

            return ReportPage


class Sidebar(QFrame):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setAccessibleName("Pages")
        self.buttons: dict[PageName, QPushButton] = {}
        group = QButtonGroup(self)
        for number, page in enumerate(PAGES, 1):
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
