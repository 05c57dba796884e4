"""The Map tab: the images laid out by likeness, with a lasso that selects them."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu

from robustlab.analysis.audit import Layout, refuse_place_in_data
from robustlab.analysis.wording import counted
from robustlab.corruptions import CLEAN, Condition
from robustlab.data import Dataset
from robustlab.data.audit.decisions import image_name
from robustlab.report.map_figure import FORMATS, Colouring, Moves, colourings, map_bytes, save_map
from robustlab.study.suites import camera_check_tests

from .... import dialogs
from ....charts.marks import palette
from ....state import AppState
from ....theme import CARD_GAP, GAP
from ....widgets.controls import Choice, button, menu_button
from ....widgets.frames import Card, EmptyState, Page
from ....widgets.layout import STRETCH, panel, row, stacked
from ....widgets.text import ElidedLabel, Label, tooltip
from ....widgets.thumbnails import Thumbnails
from ..asking import start_after_asking
from .canvas import MapCanvas
from .painting import Rows, Scene

_HINT = "Drag to select, scroll to zoom, right-drag to move. Keys: arrows, + and −, Enter, Home."


class MapTab(Page):
    review_requested = Signal(object)
    """The selected rows."""

    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self._state, self._auditor = state, state.auditor
        self._layout: Layout | None = None
        self.selected: Rows = np.arange(0)
        self.moves: Moves | None = None
        self.colours = Choice[str]("Colour by", letters=14)
        self.conditions = Choice[Condition]("Condition", [("clean", CLEAN)], letters=18)
        self.conditions.setToolTip(
            tooltip("Shows where this moves the selected images to, or a sample of all.")
        )
        self.colours.chosen.connect(self.refresh)
        self.conditions.chosen.connect(self._move)
        self.canvas = MapCanvas()
        self.canvas.lassoed.connect(self._select)
        self.legend = QListWidget()
        self.legend.setAccessibleName("Legend")
        self.legend.setToolTip(tooltip("Choose one to select its images."))
        self.legend.setFixedWidth(19 * GAP)
        self.legend.setFrameShape(QListWidget.Shape.NoFrame)
        self.legend.itemClicked.connect(self._select_kind)
        self.legend.itemActivated.connect(self._select_kind)
        self.save = menu_button("Save", self._fill_menu)
        controls = row(
            *(Label("Colour by", "muted"), self.colours, Label("Under", "muted"), self.conditions),
            *(STRETCH, self.save),
        )
        middle = row(self.canvas, self.legend, grow=self.canvas)
        card = Card("", controls, middle, ElidedLabel(_HINT, "caption"), grow=middle)
        self.grid = Thumbnails("Selected images", "Draw round some dots.")
        self.review = button("Review", lambda: self.review_requested.emit(self.selected.tolist()))
        side = Card("", self.grid, self.review, grow=self.grid)
        side.setFixedWidth(32 * GAP)
        self._content = panel(row(card, side, gap=CARD_GAP, grow=card))
        self.empty = EmptyState(glyph="data")
        self._stack = stacked(self.empty, self._content)
        self.body.addWidget(self._stack)
        for signal in (self._auditor.changed, state.draft.data_changed, state.runs.changed):
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        auditor, dataset = self._auditor, self._state.draft.dataset
        if auditor.layout is not self._layout:
            self._layout, self.selected, self.moves = auditor.layout, np.arange(0), None
            self._state.keras.cancel(self)
            self.conditions.set_value(CLEAN)
        self._stack.setCurrentWidget(self._content if self._layout else self.empty)
        if self._layout and dataset:
            self._show(dataset, self._layout)
        elif auditor.is_working_on("layout") or auditor.awaits_map:
            self.empty.say("Laying out the images…")
        else:
            start = partial(start_after_asking, self, auditor, auditor.start_map)
            self.empty.say("Lay the images out, with like ones together.", "Draw the map", start)

    def _show(self, dataset: Dataset, layout: Layout) -> None:
        tests = dict.fromkeys((CLEAN, *self._state.draft.study.tests, *camera_check_tests()))
        self.conditions.set_options((str(test), test) for test in tests if not test.attack)
        offered = colourings(dataset, self._auditor.suspects, self._state.run_on_open_data)
        self.colours.set_options((title[0].upper() + title[1:], title) for title in offered)
        self._colouring: Colouring = offered[self.colours.value]
        self.legend.clear()
        for name, colour in zip(
            self._colouring.names, self._colouring.colours(palette()), strict=False
        ):
            swatch = QPixmap(10, 10)
            swatch.fill(QColor(colour))
            self.legend.addItem(QListWidgetItem(QIcon(swatch), name))
        rows = self.selected
        self.canvas.show_scene(Scene(dataset, layout.points, self._colouring, rows, self.moves))
        self.grid.show_images(
            len(rows),
            lambda place: dataset.images[rows[place]],
            lambda place: dataset.classes[dataset.labels[rows[place]]],
            lambda place: image_name(dataset, rows[place]),
        )
        self.review.setText(f"Review {counted(len(rows), 'image')}")
        self.review.setEnabled(len(rows) > 0)

    def _select(self, rows: Rows) -> None:
        self.selected = rows
        self._move()

    def _select_kind(self, item: QListWidgetItem) -> None:
        self._select(np.flatnonzero(self._colouring.kinds == self.legend.row(item)))

    def _move(self) -> None:
        layout, condition, self.moves = self._layout, self.conditions.value, None
        assert layout
        rows = self.selected if len(self.selected) else np.arange(len(layout.points))

        def accept(moved: tuple[Rows, np.ndarray]) -> None:
            if layout is self._layout:
                self.moves = Moves(str(condition), *moved)
                self.invalidate()

        self._state.keras.cancel(self)
        if condition.steps:
            work = partial(layout.under, condition, rows)
            self._state.keras.submit(work, accept, title=f"Mapping {condition}", key=self)
        self.invalidate()

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Copy", self._copy)
        for name in FORMATS:
            menu.addAction(f"Save as {name.upper()}…", partial(self._save, name))

    def _copy(self) -> None:
        dataset, colouring, moves = self._state.draft.dataset, self._colouring, self.moves
        assert dataset
        draw = partial(map_bytes, "png", dataset, self.canvas.points, colouring, moves)
        self._state.files.submit(
            lambda _: draw(),
            lambda png: QGuiApplication.clipboard().setImage(QImage.fromData(png)),
            title="Copying",
        )

    def _save(self, name: str) -> None:
        state, kinds = self._state, {f".{name}": name.upper()}
        if path := dialogs.save_file(self, "Save the map", f"map.{name}", kinds):
            with state.messages.reporting():
                refuse_place_in_data(path, state.draft.study.data)
                assert state.draft.dataset
                shown = state.draft.dataset, self.canvas.points, self._colouring, self.moves
                state.files.submit(
                    lambda _: save_map(path, *shown),
                    lambda _: state.messages.info(f"Saved {path}"),
                    title=f"Saving {path.name}",
                )
