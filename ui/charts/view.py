"""Any chart description on screen: its title, legend, body and note. It computes nothing."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QCursor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from robustlab.corruptions import Condition
from robustlab.report.charts import Chart, ImageGrid, Selection, Table

from ..icons import icon
from ..overrides import guarded
from ..theme import GAP, theme
from ..widgets.controls import icon_button
from ..widgets.layout import column, row
from ..widgets.text import CENTRE, LEFT, ElidedLabel, Label, literal, tooltip
from .export import ChartExport
from .legends import Legend, entries_of
from .marks import Place, Spot
from .plot import Plot
from .table import TableView
from .tiles import TileGrid


@guarded
class ChartView(QWidget):
    clicked = Signal(object)
    """The `Selection` of a cell, bar, point or image that was clicked, or entered by key."""
    train_requested = Signal(object)
    """The `Condition` of a weak cell."""
    end_reached = Signal()
    """A grid of images has been scrolled to its last rows."""

    def __init__(self, *, fit: bool = False, legend: bool = True, note: bool = True) -> None:
        """With `fit` it is as tall as its chart needs."""
        super().__init__()
        self._fit, self._has_legend, self._has_note = fit, legend, note
        self.chart: Chart | None = None
        self.body: Plot | TableView | TileGrid | None = None
        self.is_weak: Callable[[Selection], bool] = lambda _: False
        """Where it holds, the view offers to train against the condition."""
        self.in_format: Callable[[str], Chart] | None = None
        """For a chart that is shown in part: builds what is saved in a file format."""
        self._weak: Condition | None = None
        self.title = ElidedLabel(role="heading")
        self.menu_button = icon_button("more", "Copy or save", self._drop_menu)
        self.menu_button.setProperty("tight", True)
        self.menu_button.setFixedSize(21, 21)
        self.menu_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.header = row(self.title, self.menu_button, grow=self.title)
        self.legend = Legend()
        self.note = Label(role="caption", wrap=True)
        self.train_button = icon_button("train", "Train against this", self._train)
        self.train_button.setProperty("role", "")
        self.train_button.setIcon(icon("train", "accent"))
        self.train_button.setProperty("tight", True)
        self.train_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.train_button.setParent(self)
        self.box = column(self.header, self.legend, self.note, gap=GAP // 2)
        self.setLayout(self.box)
        for part in (self.menu_button, self.legend, self.note, self.train_button):
            part.hide()
        theme().changed.connect(self._draw)

    def set_chart(self, chart: Chart, title: str = "") -> None:
        """`title` stands in for the chart's own on screen."""
        self.chart = chart
        self.title.setText(title or chart.title)
        self.setAccessibleName(chart.title)
        self.menu_button.show()
        is_empty = _is_empty(chart)
        self.legend.set_entries(entries_of(chart) if self._has_legend and not is_empty else ())
        self.legend.setVisible(bool(self.legend.entries))
        self.note.setText(chart.note)
        self.note.setVisible(bool(chart.note) and (self._has_note or is_empty))
        # With nothing to draw, the note says why, in the place of the drawing.
        self.note.setAlignment(CENTRE if is_empty else LEFT)
        self.box.setStretchFactor(self.note, int(is_empty))
        self._on_pointed(None)
        self._draw()

    def mark(self, place: Place | None) -> None:
        """Outline one cell or bar."""
        if isinstance(self.body, Plot):
            self.body.marked = place
            self.body.viewport().update()

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if (weak := self._weak) is not None:
            menu.addAction(
                literal(f"Train against {weak}\tT"), lambda: self.train_requested.emit(weak)
            )
            menu.addSeparator()
        if self.chart:
            ChartExport(self, self.chart, self.in_format).fill(menu)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_T:
            self._train()
        elif event.matches(QKeySequence.StandardKey.Copy) and self.chart:
            ChartExport(self, self.chart, self.in_format).copy()
        else:
            event.ignore()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._fit and event.type() == QEvent.Type.Resize:
            QTimer.singleShot(0, self, self._fit_height)
        return False

    def leaveEvent(self, event: QEvent) -> None:
        self._on_pointed(None)

    def _draw(self) -> None:
        if (chart := self.chart) is None:
            return
        if isinstance(chart, Table):
            self._body_of(TableView).set_chart(chart)
        elif isinstance(chart, ImageGrid):
            self._body_of(TileGrid).set_chart(chart)
        else:
            self._body_of(Plot).set_chart(chart)
        self._fit_height()

    def _body_of[Kind: (Plot, TableView, TileGrid)](self, kind: type[Kind]) -> Kind:
        if not isinstance(self.body, kind):
            if self.body:
                self.body.hide()
                self.body.deleteLater()
            self.body = body = kind()
            self.box.insertWidget(self.box.indexOf(self.note), body, 1)
            body.chosen.connect(self.clicked)
            if isinstance(body, TileGrid):
                body.end_reached.connect(self.end_reached)
            else:
                body.pointed.connect(self._on_body_pointed)
            body.viewport().installEventFilter(self)
        assert isinstance(self.body, kind) and self.chart
        self.body.setVisible(not _is_empty(self.chart))
        self.body.setAccessibleName(self.accessibleName())
        return self.body

    def _fit_height(self) -> None:
        if self._fit and self.body:
            self.body.setMinimumHeight(self.body.natural_height())

    def _on_body_pointed(self, spot: Spot | None) -> None:
        # The pointer leaves the body when it moves on to the button that lies over it.
        pointer = self.mapFromGlobal(QCursor.pos())
        if spot or not self.train_button.geometry().contains(pointer):
            self._on_pointed(spot)

    def _on_pointed(self, spot: Spot | None) -> None:
        chosen = spot.selection if spot else None
        self._weak = chosen.condition if chosen and self.is_weak(chosen) else None
        side = self.fontMetrics().height() + 6
        box = spot.box if spot else QRectF()
        has_room = box.width() >= 2 * side and box.height() >= side - 2
        self.train_button.setVisible(self._weak is not None and has_room)
        if self._weak is not None and self.body:
            corner = QPoint(round(box.right()) - side - 2, round(box.center().y() - side / 2))
            self.train_button.setGeometry(0, 0, side, side)
            self.train_button.move(self.body.viewport().mapTo(self, corner))
            self.train_button.setToolTip(tooltip(f"Train against {self._weak} (T)"))
            self.train_button.raise_()

    def _train(self) -> None:
        if (weak := self._weak) is not None:
            self._weak = None
            self.train_button.hide()
            self.train_requested.emit(weak)

    def _drop_menu(self) -> None:
        self.menu().popup(self.menu_button.mapToGlobal(self.menu_button.rect().bottomLeft()))


def _is_empty(chart: Chart) -> bool:
    if isinstance(chart, ImageGrid):
        return not chart.tiles
    return isinstance(chart, Table) and not chart.rows
