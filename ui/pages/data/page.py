"""The Data page: open images, and see what was understood before anything trains."""

from functools import partial

from ...opening import choose_file, choose_folder, fill_recent
from ...state import AppState
from ...theme import CARD_GAP
from ...widgets.controls import button, menu_button
from ...widgets.frames import EmptyState, Page, PageHeader
from ...widgets.layout import add, panel, row, stacked
from .browser import Browser
from .named import NamedDatasets
from .summary import SummaryPanel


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
        self._content = panel(row(self.browser, self.summary, gap=CARD_GAP, grow=self.browser))
        self._stack = stacked(self._empty, self._content)
        add(self.body, self.header, self.named, self._stack, grow=self._stack)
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
