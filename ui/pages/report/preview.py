"""A report's sections in one scrolling column. Each is built when it comes into view."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontDatabase, QPaintEvent
from PySide6.QtWidgets import QWidget

from robustlab.report import Section
from robustlab.report.charts import Chart, Curves, HeatMap

from ...charts.cards import ChartGrid
from ...charts.view import ChartView
from ...overrides import guarded
from ...state import Comparison
from ...theme import CARD_GAP, GAP
from ...widgets.card_grid import FULL_WIDTH
from ...widgets.frames import Card
from ...widgets.layout import STRETCH, add, clear, column, lay_out_now, row
from ...widgets.result_pages import scrolled_in_gutter
from ...widgets.text import Label, Paragraphs


class Preview(QWidget):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self._comparison = comparison
        self.parts: list[SectionView] = []
        self._list = column(gap=3 * GAP)
        self.area = scrolled_in_gutter(column(self._list, STRETCH))
        self._content = self._list.parentWidget() or self
        self.setLayout(row(self.area))
        self._anchor: SectionView | None = None
        """Stays at the top while sections round it are built, until the user scrolls."""
        bar = self.area.verticalScrollBar()
        bar.actionTriggered.connect(lambda: self.scroll_to(-1))
        bar.rangeChanged.connect(self._keep_place, Qt.ConnectionType.QueuedConnection)

    def show_sections(self, sections: Sequence[Section], left_out: set[str]) -> None:
        for part in self.parts:
            self._comparison.state.previews.cancel(part)
        self._content.hide()
        clear(self._list)
        self.parts = [SectionView(self._comparison, section) for section in sections]
        add(self._list, *self.parts)
        self.leave_out(left_out)
        self._content.show()

    def leave_out(self, keys: set[str]) -> None:
        for part in self.parts:
            part.setVisible(part.section.key not in keys)

    def scroll_to(self, place: int) -> None:
        self._anchor = self.parts[place] if 0 <= place < len(self.parts) else None
        self._keep_place()

    def enter(self, place: int) -> None:
        if self.parts[place].isVisible():
            self.parts[place].setFocus()

    def _keep_place(self) -> None:
        focus = self.window().focusWidget()
        if focus and focus is not self._anchor and self.isAncestorOf(focus):
            self._anchor = None
        if self._anchor in self.parts and self._anchor.isVisible():
            self.area.verticalScrollBar().setValue(self._anchor.y())


@guarded
class SectionView(QWidget):
    def __init__(self, comparison: Comparison, section: Section) -> None:
        super().__init__()
        self.section, self._comparison, self._is_asked = section, comparison, False
        self._box = column(Label(section.title, "figure"), gap=GAP)
        self.setLayout(self._box)
        # Tab brings it into view, and the arrow keys then scroll through its text.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(section.title)
        if section.headline:
            self._box.addWidget(_words(section))
        self._content = column(gap=CARD_GAP)
        self._box.addLayout(self._content)
        if not section.headline:
            # About what it will take, so that only the sections in view are built.
            self._box.addStretch()
            self.setMinimumHeight(48 * GAP)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._is_asked:
            self._is_asked = True
            QTimer.singleShot(0, self, self._ask)

    def _ask(self) -> None:
        section, previews = self.section, self._comparison.state.previews
        if not self.visibleRegion().isEmpty():
            previews.submit(lambda _: section.charts, self._show_charts, key=self)
        else:
            self._is_asked = False

    def _show_charts(self, charts: Sequence[Chart]) -> None:
        if self.section.paragraphs:
            self._content.addWidget(_words(self.section))
        for width, alike in groupby(charts, _least_width):
            card_grid = ChartGrid(self._comparison, width)
            self._content.addWidget(card_grid)
            card_grid.show_charts(list(alike))
        self.setMinimumHeight(0)
        for view in self.findChildren(ChartView):
            lay_out_now(view)


def _least_width(chart: Chart) -> int:
    is_narrow = isinstance(chart, Curves) or (
        isinstance(chart, HeatMap) and len(chart.columns) <= 12
    )
    return 46 * GAP if is_narrow else FULL_WIDTH


def _words(section: Section) -> Card:
    card, text = Card(), Paragraphs()
    if section.headline:
        card.body.addWidget(Label(section.headline, "lead", wrap=True))
    text.set_paragraphs((*section.doubts, *section.bullets, *section.paragraphs))
    card.body.addWidget(text)
    if section.code:
        code = Label(section.code.strip(), wrap=True)
        code.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        code.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        card.body.addWidget(code)
    return card
