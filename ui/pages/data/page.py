"""The Data page: open images, and see what was understood before anything trains."""

from functools import partial

from PySide6.QtWidgets import QTabBar

from robustlab.analysis.wording import counted

from ...opening import choose_file, choose_folder, fill_recent
from ...state import AppState, Message
from ...theme import CARD_GAP
from ...widgets.controls import button, menu_button
from ...widgets.frames import EmptyState, Page, PageHeader
from ...widgets.layout import add, column, panel, row, stacked
from ...widgets.message import InlineMessage
from ...widgets.text import tooltip
from .browser import Browser
from .map.tab import MapTab
from .named import NamedDatasets
from .review.tab import AuditTab
from .summary import SummaryPanel

_TABS = {
    "Images": "Every image, and what was understood of the data",
    "Audit": "Twins, suspect labels and odd images",
    "Map": "The images laid out by likeness",
}
_AUDIT, _MAP = 1, 2


class DataPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._draft = state.draft
        self._choose_folder = partial(choose_folder, self, state)
        self.header = PageHeader(
            "Data",
            "Drop a folder, an archive or a dataset file anywhere on the window.",
            menu_button("Recent", partial(fill_recent, self, state)),
            button("Open file…", partial(choose_file, self, state)),
            button("Open folder…", self._choose_folder, role="primary"),
        )
        self.named = NamedDatasets(state)
        self.browser = Browser(state)
        self.summary = SummaryPanel(state)
        self._empty = EmptyState(glyph="data")
        self._content = panel(sides := row(gap=CARD_GAP))
        self._stack = stacked(self._empty, self._content)
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Views")
        for title, purpose in _TABS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(title), tooltip(purpose))
        self.audit, self.map = AuditTab(state), MapTab(state)
        images = panel(column(self.named, self._stack, gap=CARD_GAP, grow=self._stack))
        views = stacked(images)
        self.offer = InlineMessage(closable=False)
        self.header.controls.insertWidget(0, self.tabs)
        self.header.controls.insertSpacing(1, CARD_GAP)
        add(self.body, self.header, self.offer, views, grow=views)
        # The large parts come last, since Qt styles a widget again for each new ancestor.
        add(sides, self.browser, self.summary, grow=self.browser)
        for tab in (self.audit, self.map):
            views.addWidget(tab)
        self.tabs.currentChanged.connect(views.setCurrentIndex)
        self.map.review_requested.connect(self._review)
        self._auditor = state.auditor
        state.auditor.wanted.connect(self._start_audit)
        state.auditor.changed.connect(self.invalidate)
        state.draft.data_changed.connect(self.invalidate)

    def refresh(self) -> None:
        self._draft.ensure_data()
        draft = self._draft
        self.named.refresh()
        if draft.dataset and draft.summary:
            self.browser.show_dataset(draft.dataset)
            self.summary.show_summary(draft.summary)
        elif draft.is_loading:
            self._empty.say("Opening the data…")
        else:
            sentence = "Open a folder that has one subfolder of images for each class."
            self._empty.say(sentence, "Open folder…", self._choose_folder)
        self._stack.setCurrentWidget(self._content if draft.dataset else self._empty)
        for tab in (_AUDIT, _MAP):
            self.tabs.setTabEnabled(tab, draft.dataset is not None)
        offer = None
        if self._auditor.earlier:
            _, count = self._auditor.earlier
            text = (
                f"An earlier review of these images made {counted(count, 'decision')}, not in use."
            )
            offer = Message(text, "info", "Use them", self._auditor.use_earlier)
        self.offer.show_message(offer)

    def _review(self, rows: list[int]) -> None:
        self.tabs.setCurrentIndex(_AUDIT)
        self.audit.show_selection(rows)

    def _start_audit(self) -> None:
        self.tabs.setTabEnabled(_AUDIT, True)
        self.tabs.setCurrentIndex(_AUDIT)
        self.audit.start()
