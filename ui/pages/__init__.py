"""The pages, in the order in which the job goes through them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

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
    PageEntry("start", "Test a model, train on your images, or see an example"),
    PageEntry("data", "Open labelled images and see what was understood"),
    PageEntry("corrupt", "See what noise, blur or rotation does to them"),
    PageEntry("train", "Train models, and manage past runs"),
    PageEntry("inspect", "One model's mistakes under one condition"),
    PageEntry("compare", "All models side by side"),
    PageEntry("try", "Draw or drop an image and see what the models predict"),
    PageEntry("report", "Export figures and tables"),
)


def page_class(name: PageName) -> Callable[[AppState], QWidget]:
    folder = "try_out" if name == "try" else name
    module = import_module(f".{folder}.page", __package__)
    page: Callable[[AppState], QWidget] = getattr(module, f"{name.capitalize()}Page")
    return page
