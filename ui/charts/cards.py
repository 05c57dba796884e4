"""Charts on cards: any chart, one that stands for a model, and one of test images."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from robustlab.images import Photos
from robustlab.report.charts import Chart, ImageGrid
from robustlab.report.themes import Style

from ..overrides import guarded
from ..state import Comparison
from ..theme import CARD_GAP, GAP
from ..turns import Steps
from ..widgets.card_grid import CardGrid
from ..widgets.frames import Card
from ..widgets.layout import STRETCH, lay_out_now, panel, row
from ..widgets.text import Label
from .marks import draw_marker
from .missing_images import MissingImages
from .view import ChartView

FIRST_IMAGES = 60
_MOST_IN_A_FIGURE = 120


class ChartCard(Card):
    """Given the comparison, its clicks lead to Inspect and its weak cells to training."""

    def __init__(self, comparison: Comparison | None, view: ChartView | None = None) -> None:
        self.view = view or ChartView(fit=True)
        super().__init__("", self.view, grow=self.view)
        self.body.setContentsMargins(CARD_GAP, GAP, GAP, GAP)
        if comparison:
            self.view.clicked.connect(comparison.state.inspect)
            self.view.train_requested.connect(comparison.train_against)
            self.view.is_weak = comparison.is_weak

    def show_chart(self, chart: Chart | None) -> None:
        """The card is hidden while there is none."""
        if chart:
            self.view.set_chart(chart)
        self.setVisible(chart is not None)


@guarded
class ModelCard(ChartCard):
    """Headed by a model's marker and name, and one figure of it."""

    def __init__(self, comparison: Comparison | None) -> None:
        super().__init__(comparison, ChartView(legend=False, note=False))
        self._marker = _Marker()
        self.figure, self.detail = Label(role="figure"), Label(role="caption")
        self.view.header.setSpacing(GAP // 2)
        self.view.header.insertWidget(0, self._marker)
        self._score = panel(row(self.figure, self.detail, STRETCH, gap=GAP // 2))
        self._second_line = row()
        self._header_width = 0
        self.view.header.insertWidget(2, self._score)
        self.view.box.insertLayout(1, self._second_line)

    def show_model(self, name: str, style: Style, chart: Chart, figure: str, detail: str) -> None:
        self.view.set_chart(chart, name)
        self._marker.shown = style
        self._marker.update()
        self.figure.setText(figure)
        self.detail.setText(detail)

    @property
    def header_width(self) -> int:
        """What the name and the figure need to share a line."""
        parts = (self.view.title, self.figure, self.detail)
        return sum(part.sizeHint().width() for part in parts) + 9 * GAP

    def wrap_below(self, width: int) -> None:
        """When the card is narrower than this, the figure goes under the name."""
        self._header_width = width
        is_wrapped = self._second_line.indexOf(self._score) >= 0
        if is_wrapped != (self.width() < width):
            (self._second_line if is_wrapped else self.view.header).removeWidget(self._score)
            if is_wrapped:
                self.view.header.insertWidget(2, self._score)
            else:
                self._second_line.addWidget(self._score)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.wrap_below(self._header_width)


@guarded
class ImagesCard(ChartCard):
    """Test images, fetched when it comes into view and then as far as it is scrolled."""

    def __init__(self, comparison: Comparison, view: ChartView, *, links: bool = True) -> None:
        super().__init__(comparison if links else None, view)
        self._state = comparison.state
        self._build: Callable[[Photos, int], ImageGrid] | None = None
        self._limit, self._grows, self._is_due = 0, False, False
        self.missing = MissingImages(self._state)
        self.missing.setMinimumHeight(14 * GAP)
        self.body.addWidget(self.missing, 1)
        self.view.hide()
        # Until it has images Tab stops here, which brings it into view and so fetches them.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Test images")
        self.view.end_reached.connect(self._fetch_more)
        self._state.run_data.changed.connect(self._postpone)
        self._state.runs.switched.connect(self._forget)

    def show_grid(
        self,
        build: Callable[[Photos, int], ImageGrid],
        *,
        first: int = FIRST_IMAGES,
        grows: bool = True,
    ) -> None:
        """`build` is given the run's test images and a limit, off the GUI thread."""
        self._build, self._limit, self._grows = build, first, grows
        self._postpone()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._is_due:
            QTimer.singleShot(0, self, self._fetch)

    def _forget(self) -> None:
        self._build = None

    def _postpone(self) -> None:
        self._state.previews.cancel(self)
        self._is_due = True
        if self._state.run_data.test_images is None:
            self.view.hide()
            self.missing.show()
        self.update()

    def _fetch(self) -> None:
        if not self._is_due or self._build is None or self.visibleRegion().isEmpty():
            return
        self._state.run_data.request()
        self._is_due = False
        if (images := self._state.run_data.test_images) is not None:
            build, limit = partial(self._build, images), self._limit

            def in_format(file_format: str) -> ImageGrid:
                return build(len(images) if file_format == "csv" else min(limit, _MOST_IN_A_FIGURE))

            accept = partial(self._accept, in_format)
            self._state.previews.submit(lambda _: build(limit), accept, key=self)

    def _accept(self, in_format: Callable[[str], ImageGrid], grid: ImageGrid) -> None:
        self.view.in_format = in_format
        self.missing.hide()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.show()
        self.view.set_chart(grid)
        lay_out_now(self.view)

    def _fetch_more(self) -> None:
        grid = self.view.chart
        if self._grows and isinstance(grid, ImageGrid) and len(grid.tiles) == self._limit:
            self._limit *= 4
            self._postpone()


class ChartGrid(CardGrid[ChartCard]):
    def __init__(self, comparison: Comparison | None, least_width: int = 52 * GAP) -> None:
        super().__init__(partial(ChartCard, comparison), least_width)
        self._steps = Steps(self)

    def show_charts(self, charts: Iterable[Chart | None]) -> None:
        self._steps.run(self._filled(charts))

    def _filled(self, charts: Iterable[Chart | None]) -> Iterator[None]:
        count = 0
        for chart in filter(None, charts):
            self.card(count).view.set_chart(chart)
            count += 1
            yield
        self.hold(count)


@guarded
class _Marker(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown = Style()
        self.setFixedSize(QSize(12, 12))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_marker(painter, QRectF(self.rect()).center(), self.shown)
