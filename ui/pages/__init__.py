"""The pages, in the order in which the job goes through them."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from ..state import AppState, PageName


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
    PageEntry("try", "Draw or drop an image and see what the models predict"),
    PageEntry("report", "Export figures and tables"),
)


def page_class(name: PageName) -> Callable[[AppState], QWidget]:
    """Imported on first use, and by name so that PyInstaller finds them."""
    match name:
        case "data":
            from .data.page import DataPage

            return DataPage
        case "corrupt":
            from .corrupt.page import CorruptPage

            return CorruptPage
        case "train":
            from .train.page import TrainPage

            return TrainPage
        case "inspect":
            from .inspect.page import InspectPage

            return InspectPage
        case "compare":
            from .compare.page import ComparePage

            return ComparePage
        case "try":
            from .try_out.page import TryPage

            return TryPage
        case "report":
            from .report.page import ReportPage

            return ReportPage
