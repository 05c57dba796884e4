"""The Compare page: every model of a run side by side."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QStackedWidget, QTabBar

from robustlab.analysis import Results, sweeps

from ...state import AppState
from ...theme import GAP
from ...widgets.controls import button, menu_button
from ...widgets.layout import column, panel, row
from ...widgets.result_pages import GUTTER, ResultsPage, ResultsPanel
from ...widgets.text import RIGHT, ElidedLabel, literal, tooltip
from .field import FieldTab
from .overview import Overview
from .pair import HeadToHead
from .tabs import Angles, Confidence, Robustness, Scores, StudyTab, has_study
from .verdict import VerdictCard

_TABS: dict[str, tuple[Callable[[AppState], ResultsPanel], str]] = {
    "Overview": (Overview, "Curves, the reasons for the verdict and each model's mistakes"),
    "Scores": (Scores, "Every model under every condition, with intervals and paired tests"),
    "Head to head": (HeadToHead, "Where two models differ"),
    "Robustness": (
        Robustness,
        "Each corruption of the profile at five severities, and breaking points",
    ),
    "Field": (FieldTab, "Photos from where the model is used: the gap, its cause and a fix"),
    "Angles": (Angles, "Accuracy round the circle, and with noise added"),
    "Confidence": (Confidence, "Whether a model knows when it is wrong"),
    "Study": (StudyTab, "Published figures, retained variance and strings"),
}


class ComparePage(ResultsPage):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, "Compare")
        self.panels: dict[str, ResultsPanel] = {}
        """The tabs that have been visited."""
        self.verdict = VerdictCard(state)
        self.headline = self.verdict.headline
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Views")
        for title, (_, purpose) in _TABS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(title), tooltip(purpose))
        self._panels = QStackedWidget()
        self.add_run = menu_button(
            "Add a run",
            self._fill_runs,
            tip="Bring in the models of another run that was tested on the same images.",
        )
        self.export = button("Export…", partial(state.go_to, "report"), role="primary")
        self._hint = ElidedLabel(role="caption", align=RIGHT)
        self._hint.setContentsMargins(0, 0, GUTTER, GAP)
        tabs = row(self.tabs, self._hint, grow=self._hint)
        top = row(self.verdict, margin=(0, 0, GUTTER, 0))
        content = column(top, tabs, self._panels, gap=GAP // 4, grow=self._panels)
        self.set_content(panel(content), self.add_run, self.export)
        self.verdict.fix_started.connect(partial(self.show_tab, "Field"))
        self.tabs.currentChanged.connect(self._show_current)

    def show_tab(self, title: str) -> ResultsPanel:
        self.tabs.setCurrentIndex(list(_TABS).index(title))
        return self.panels[title]

    def draw(self, results: Results) -> None:
        self.verdict.show_verdict(results)
        filled = {
            "Head to head": len(results.models) > 1,
            "Confidence": bool(sweeps(results)),
            "Study": has_study(results),
        }
        if not filled.get(self._current, True):
            self.tabs.setCurrentIndex(0)
        for at, title in enumerate(_TABS):
            # Qt forgets to close the gap if the last call changes nothing.
            if self.tabs.isTabVisible(at) != filled.get(title, True):
                self.tabs.setTabVisible(at, filled.get(title, True))
                # Nor does it ask for the room that a tab which has come back needs.
                self.tabs.updateGeometry()
        self._show_current()

    def _fill_runs(self, menu: QMenu) -> None:
        comparison = self.comparison
        added = [run.folder for run in comparison.others]
        for folder, manifest in comparison.joinable_runs().items():
            action = menu.addAction(
                literal(f"{manifest.title} · {manifest.created:%d %b %H:%M}"),
                partial(comparison.remove_run if folder in added else comparison.add_run, folder),
            )
            action.setCheckable(True)
            action.setChecked(folder in added)
        if menu.isEmpty():
            menu.addAction("No other run was tested on these images").setEnabled(False)

    @property
    def _current(self) -> str:
        return list(_TABS)[self.tabs.currentIndex()]

    def _show_current(self) -> None:
        title = self._current
        if title not in self.panels:
            self.panels[title] = _TABS[title][0](self.state)
            self._panels.addWidget(self.panels[title])
        self._panels.setCurrentWidget(self.panels[title])
        self._hint.setText(self.panels[title].hint)
