"""The Report page: tick the sections, look them over, and export them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QMenu

from robustlab.analysis import Results
from robustlab.analysis.groups.traits import traits_of
from robustlab.analysis.wording import counted
from robustlab.files import file_name
from robustlab.progress import Progress
from robustlab.report import Section, chart_files, report_sections, save_charts, save_report
from robustlab.report.charts import Chart
from robustlab.report.explaining.heat_maps import report_grids, stored_model
from robustlab.report.render.export import DEFAULT_DPI, Size

from ... import dialogs
from ...charts.export import FORMATS, FigureSize
from ...charts.missing_images import MissingImages
from ...opening import show_folder
from ...state import AppState, DataStatus
from ...theme import CARD_GAP, GAP
from ...widgets.controls import button, menu_button
from ...widgets.frames import Card
from ...widgets.layout import add, panel, row
from ...widgets.result_pages import ResultsPage
from ...widgets.text import tooltip
from .preview import Preview

_TICKED = Qt.CheckState.Checked


class ReportPage(ResultsPage):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, "Report")
        self._sections: list[Section] = []
        self._made_of: tuple[Results, bool, bool] | None = None
        self._is_current = False
        """Whether the sections are those of the results, and not still being made."""
        self._left_out: set[str] = set()
        self.list = QListWidget()
        self.list.setAccessibleName("Sections")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.missing = MissingImages(state)
        self.missing.box.setContentsMargins(0, 0, 0, 0)
        self.tick_all = button("All", partial(self._tick_all, _TICKED), role="flat")
        self.tick_none = button(
            "None", partial(self._tick_all, Qt.CheckState.Unchecked), role="flat"
        )
        self.heat_maps = QCheckBox("Draw heat maps")
        self.heat_maps.setToolTip(tooltip("Run the models, to show where they looked."))
        self.heat_maps.toggled.connect(self.invalidate)
        sections = Card("Sections", self.list, self.heat_maps, self.missing, grow=self.list)
        sections.header.setSpacing(0)
        add(sections.header, self.tick_all, self.tick_none)
        sections.setFixedWidth(
            self.fontMetrics().horizontalAdvance("Against the published figures") + 9 * GAP
        )
        self.preview = Preview(self.comparison)
        self.files = menu_button(
            "Save each chart",
            self._fill_formats,
            tip="Every chart of the ticked sections, a file each.",
        )
        self.html = button(
            "Export HTML…", partial(self._export, "html"), tip="One file that holds everything."
        )
        self.pdf = button("Export PDF…", partial(self._export, "pdf"), role="primary")
        content = row(sections, self.preview, gap=CARD_GAP, grow=self.preview)
        self.set_content(panel(content), self.files, self.html, self.pdf)
        self.list.itemChanged.connect(self._on_ticked)
        self.list.currentRowChanged.connect(self.preview.scroll_to)
        self.list.activated.connect(lambda index: self.preview.enter(index.row()))
        state.runs.switched.connect(self._forget)
        state.run_data.changed.connect(self.invalidate)

    @property
    def chosen(self) -> list[Section]:
        return [section for section in self._sections if section.key not in self._left_out]

    def draw(self, results: Results) -> None:
        data = self.state.run_data
        data.request()
        self.missing.setVisible(data.test_images is None)
        images, dataset = data.test_images, data.dataset
        self.heat_maps.setVisible(images is not None)
        explains = self.heat_maps.isChecked()

        def sections(progress: Progress) -> list[Section]:
            if images is None or dataset is None:
                return report_sections(results)
            opened = partial(stored_model, results, progress)
            grids = report_grids(results, images, opened, progress) if explains else ()
            return report_sections(
                results, images, traits_of(results.run, dataset, progress), grids
            )

        if self._made_of != (made_of := (results, images is None, explains)):
            self._made_of, self._is_current = made_of, False
            self._cancel()
            if explains:
                self.state.keras.submit(
                    sections,
                    self._show_sections,
                    title="Drawing heat maps",
                    key=self,
                    on_end=self._untick_if_stopped,
                )
            else:
                self.state.previews.submit(sections, self._show_sections, key=self)
        self._follow_ticks()

    def _untick_if_stopped(self) -> None:
        jobs = (job for worker in self.state.workers for job in worker.jobs)
        if not self._is_current and not any(job.key is self for job in jobs):
            self.heat_maps.setChecked(False)

    def _cancel(self) -> None:
        for worker in (self.state.previews, self.state.keras):
            worker.cancel(self)

    def _forget(self) -> None:
        self._cancel()
        self._show_sections([])

    def _show_sections(self, sections: list[Section]) -> None:
        self._sections, self._is_current = sections, True
        self.list.clear()
        for section in self._sections:
            item = QListWidgetItem(section.title)
            item.setCheckState(
                Qt.CheckState.Unchecked if section.key in self._left_out else _TICKED
            )
            self.list.addItem(item)
        self.preview.show_sections(self._sections, self._left_out)
        self._follow_ticks()

    def _tick_all(self, tick: Qt.CheckState) -> None:
        for at in range(self.list.count()):
            self.list.item(at).setCheckState(tick)

    def _on_ticked(self, item: QListWidgetItem) -> None:
        key = self._sections[self.list.row(item)].key
        (self._left_out.discard if item.checkState() == _TICKED else self._left_out.add)(key)
        self._follow_ticks()

    def _follow_ticks(self) -> None:
        self.preview.leave_out(self._left_out)
        # A report made while the images load would lack them without saying so.
        is_loading = self.state.run_data.status is DataStatus.LOADING
        is_ready = self._is_current and bool(self.chosen) and not is_loading
        for control in (self.files, self.html, self.pdf):
            control.setEnabled(is_ready)

    def _export(self, file_format: str) -> None:
        if (results := self.results) is None:
            return
        name, kind = f"{file_name(results.run.title)}.{file_format}", file_format.upper()
        if path := dialogs.save_file(self, "Export the report", name, {f".{file_format}": kind}):
            self.state.files.submit(
                partial(save_report, results, self.chosen, path),
                lambda _: self.state.messages.info(
                    f"Saved {path}", "Open it", partial(show_folder, path)
                ),
                title=f"Writing {path.name}",
            )

    def _fill_formats(self, menu: QMenu) -> None:
        menu.addAction("As PNG…", lambda: FigureSize(self, partial(self._save_each, "png")).open())
        for name, title in list(FORMATS.items())[1:]:
            what = {"csv": "Data as", "md": "Tables as", "tex": "Tables as"}.get(name, "As")
            menu.addAction(f"{what} {title}…", partial(self._save_each, name))

    def _save_each(
        self, file_format: str, size: Size | None = None, dpi: int = DEFAULT_DPI
    ) -> None:
        if folder := dialogs.open_folder(self, "Choose a folder for the files"):
            sections = self.chosen
            self.state.files.submit(
                lambda _: chart_files(sections, folder, file_format),
                partial(self._write, folder, size, dpi),
            )

    def _write(self, folder: Path, size: Size | None, dpi: int, files: dict[Path, Chart]) -> None:
        messages, taken = self.state.messages, [path for path in files if path.exists()]
        if not files:
            messages.warning("The ticked sections hold nothing that can be saved in that format.")
        elif not taken or dialogs.confirm(
            self,
            "Save each chart",
            f"This replaces {counted(len(taken), 'file')} in {folder}, such as {taken[0].name}.",
            "Replace",
        ):
            done = f"Saved {counted(len(files), 'file')} in {folder}"
            self.state.files.submit(
                lambda progress: save_charts(files, progress, size, dpi),
                lambda _: messages.info(done, "Show the folder", partial(show_folder, folder)),
                title="Saving charts",
            )
