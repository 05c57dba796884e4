"""The Train page: choose models and train them, start a ready-made study, or go back to a run."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QTabBar, QWidget

from robustlab.analysis.wording import counted
from robustlab.models.training.options import Effort

from ...launching import train_draft
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import Segments, button
from ...widgets.frames import Page, PageHeader
from ...widgets.layout import add, column, panel, row
from ...widgets.text import Label, tooltip
from .activity import Activity
from .models import ModelsTab
from .runs import RunsTab
from .search import SearchTab
from .studies import StudiesTab

_EFFORTS: dict[Effort, str] = {
    "quick": "A first look, in the least time.",
    "standard": "Close to the best accuracy, in a few times as long.",
    "thorough": "The best accuracy, for figures that you will publish.",
}


class TrainPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.effort = Segments("Effort", [(effort.capitalize(), effort) for effort in _EFFORTS])
        for effort, meaning in _EFFORTS.items():
            self.effort.buttons[effort].setToolTip(tooltip(meaning))
        self.effort.chosen.connect(lambda effort: state.draft.edit(training={"effort": effort}))
        self.train = button("Train", partial(train_draft, self, state), role="primary")
        self.train.setMinimumWidth(12 * GAP)
        self.header = PageHeader("Train", "", Label("Effort", "muted"), self.effort, self.train)
        self._builders: dict[str, Callable[[AppState], QWidget]] = {
            "Models": ModelsTab,
            "Ready-made studies": partial(StudiesTab, on_loaded=lambda: self.show_tab("Models")),
            "Search": SearchTab,
            "Past runs": RunsTab,
        }
        self.tabs: dict[str, QWidget] = {}
        """Those that have been visited."""
        self._bar = QTabBar(expanding=False)
        self._bar.setAccessibleName("Views")
        for title in self._builders:
            self._bar.addTab(title)
        self._stack = column()
        self.activity = Activity(state)
        choices = panel(column(self._bar, self._stack, gap=0, grow=self._stack))
        halves = row(choices, self.activity, gap=CARD_GAP, grow=choices)
        add(self.body, self.header, halves, grow=halves)
        self._bar.currentChanged.connect(self._on_tab_changed)
        self._on_tab_changed(0)
        state.draft.study_changed.connect(self.invalidate)
        state.draft.data_changed.connect(self.invalidate)

    def show_tab(self, title: str) -> QWidget:
        self._bar.setCurrentIndex(list(self._builders).index(title))
        return self.tabs[title]

    def refresh(self) -> None:
        self._state.draft.ensure_data()
        draft = self._state.draft
        study, dataset = draft.study, draft.dataset
        self.effort.set_value(study.training.effort)
        self.train.setEnabled(dataset is not None and not draft.is_loading)
        plan = "Opening the data…" if draft.is_loading else "Open some data first."
        if dataset and not draft.is_loading:
            repeats = f", {study.repeats} times each" if study.repeats > 1 else ""
            plan = (
                f"{counted(len(study.models), 'model')} on {dataset.name}{repeats}, "
                f"tested under {counted(len(study.tests), 'condition')}"
            )
        self.header.subtitle.setText(plan)

    def _on_tab_changed(self, place: int) -> None:
        title = list(self._builders)[place]
        if title not in self.tabs:
            self.tabs[title] = self._builders[title](self._state)
            self._stack.addWidget(self.tabs[title])
        # Not a stack, which would be as wide as its widest tab.
        for name, tab in self.tabs.items():
            tab.setVisible(name == title)
        self.activity.setVisible(title != "Search")
