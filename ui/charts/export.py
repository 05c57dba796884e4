"""Copying and saving one chart. Figures are drawn for print, off the GUI thread."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QDoubleSpinBox, QMenu, QSpinBox, QWidget

from robustlab.report import chart_stem, formats_for, save_chart
from robustlab.report.charts import Chart
from robustlab.report.render.export import DEFAULT_DPI, DEFAULT_WIDTH, Size, chart_bytes

from .. import dialogs
from ..opening import show_folder
from ..state import AppState
from ..widgets.controls import button
from ..widgets.frames import Dialog
from ..widgets.layout import column, form
from ..widgets.text import Label

FORMATS = {
    "png": "PNG",
    "svg": "SVG",
    "pdf": "PDF",
    "csv": "CSV",
    "md": "Markdown",
    "tex": "LaTeX",
}


class ChartExport:
    """For the chart that `owner` shows now, even if another has replaced it by the time of saving.

    `in_format`, if given, builds what a format gets in its place.
    """

    def __init__(
        self, owner: QWidget, chart: Chart, in_format: Callable[[str], Chart] | None
    ) -> None:
        self._window, self._chart = owner.window(), chart
        self._in_format = in_format or (lambda _: chart)
        self._state = _state_above(owner)

    def fill(self, menu: QMenu) -> None:
        # Qt keeps a partial alive, but not the owner of a bound method.
        menu.addAction("Copy\tCtrl+C", partial(self.copy))
        for name in formats_for(self._chart):
            if name in ("png", "csv"):
                menu.addSeparator()
            text = "Save data as CSV…" if name == "csv" else f"Save as {FORMATS[name]}…"
            menu.addAction(
                text, partial(self.ask_size) if name == "png" else partial(self.save, name)
            )

    def copy(self) -> None:
        def accept(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self._state.messages.info("The figure is on the clipboard.")

        self._state.files.submit(
            lambda _: chart_bytes(self._in_format("png"), "png"), accept, title="Copying"
        )

    def ask_size(self) -> None:
        FigureSize(self._window, partial(self.save, "png")).open()

    def save(self, file_format: str, size: Size | None = None, dpi: int = DEFAULT_DPI) -> None:
        name, kinds = (
            f"{chart_stem(self._chart)}.{file_format}",
            {f".{file_format}": FORMATS[file_format]},
        )
        if path := dialogs.save_file(self._window, f"Save as {FORMATS[file_format]}", name, kinds):
            show = partial(show_folder, path.parent)
            self._state.files.submit(
                lambda _: save_chart(self._in_format(file_format), path, size, dpi),
                lambda _: self._state.messages.info(f"Saved {path}", "Show the folder", show),
                title=f"Saving {path.name}",
            )


class FigureSize(Dialog):
    """Asks for the size and resolution of a PNG, starting from the last answer."""

    _last = (DEFAULT_WIDTH, 0.0, DEFAULT_DPI)

    def __init__(self, parent: QWidget, then: Callable[[Size, int], object]) -> None:
        super().__init__(parent, "Size of the PNG")
        self._then = then
        self.across = QDoubleSpinBox(
            suffix=" in", decimals=1, minimum=2, maximum=40, singleStep=0.5
        )
        self.down = QDoubleSpinBox(suffix=" in", decimals=1, maximum=40, singleStep=1)
        self.down.setSpecialValueText("As the chart needs")
        self.dpi = QSpinBox(suffix=" DPI", minimum=50, maximum=1200, singleStep=50)
        self._pixels = Label(role="caption")
        self.across.setValue(self._last[0])
        self.down.setValue(self._last[1])
        self.dpi.setValue(self._last[2])
        fields = form(("Width", self.across), ("Height", self.down), ("Resolution", self.dpi))
        self.lay_out(column(fields, self._pixels), actions=[button("Save…", self._save)])
        for box in (self.across, self.down, self.dpi):
            box.valueChanged.connect(self._count_pixels)
        self._count_pixels()

    def _save(self) -> None:
        width, height, dpi = self.across.value(), self.down.value(), self.dpi.value()
        FigureSize._last = width, height, dpi
        self.hide()
        self._then((width, height or None), dpi)
        self.accept()

    def _count_pixels(self) -> None:
        width, height = (box.value() * self.dpi.value() for box in (self.across, self.down))
        self._pixels.setText(
            f"{width:,.0f} × {height:,.0f} pixels" if height else f"{width:,.0f} pixels wide"
        )


def _state_above(widget: QWidget) -> AppState:
    """That of the page or window round it, so that a chart needs no wiring to be saved."""
    holder: QObject | None = widget
    while holder is not None:
        if isinstance(state := getattr(holder, "state", None), AppState):
            return state
        holder = holder.parent()
    raise LookupError("The chart is in no window.")
