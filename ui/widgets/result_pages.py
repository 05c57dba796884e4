"""The frame of a page that shows results."""

from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from robustlab.analysis import ALL, Results
from robustlab.analysis.wording import counted

from ..state import AppState
from ..theme import GAP
from ..turns import Steps
from .choosers import RunChooser
from .controls import Choice
from .frames import EmptyState, Page, PageHeader
from .layout import add, scrolled, stacked
from .text import tooltip

GUTTER = 12
"""The right margin in which a page's scroll bar stands, so that cards line up with the header."""


def scrolled_in_gutter(layout: QLayout) -> QScrollArea:
    area = scrolled(layout)
    area.setViewportMargins(0, 0, GUTTER, 0)
    area.verticalScrollBar().rangeChanged.connect(
        lambda _, reach: area.setViewportMargins(0, 0, 0 if reach else GUTTER, 0)
    )
    return area


class ResultsPanel(Page):
    """Draws the shared results whenever they have changed and it is in view."""

    hint = ""
    """How to read or use it, in a line that stands beside its tab."""

    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self.body.setSpacing(GAP)
        self.state, self.comparison = state, state.comparison
        self.drawing = Steps(self)
        """For drawing that takes long. It is dropped when the results change."""
        self.comparison.changed.connect(self.drawing.drop)
        self.comparison.changed.connect(self.invalidate)

    @property
    def results(self) -> Results | None:
        """None until a model has finished."""
        results = self.comparison.results
        return results if results and results.models and results.conditions else None

    def refresh(self) -> None:
        if results := self.results:
            self.draw(results)

    def draw(self, results: Results) -> None:
        raise NotImplementedError


class ResultsPage(ResultsPanel):
    """A whole page: the pickers in its header, and a sentence while there is nothing to show."""

    def __init__(self, state: AppState, title: str, *, by_subset: bool = True) -> None:
        super().__init__(state)
        self.body.setContentsMargins(2 * GAP, 2 * GAP, 2 * GAP - GUTTER, 2 * GAP)
        self._by_subset = by_subset
        self.run = RunChooser(state)
        self.subset = Choice[str]("Test images", letters=9)
        self.subset.setToolTip(tooltip("Score all test images, or those of one source."))
        self.subset.chosen.connect(self.comparison.set_subset)
        self.header = PageHeader(title, "", self.run, self.subset)
        self.header.setContentsMargins(0, 0, GUTTER, 0)
        self.empty = EmptyState(glyph=title.lower())
        self._stack = stacked(self.empty)
        add(self.body, self.header, self._stack, grow=self._stack)
        for worker in (state.previews, state.keras):
            worker.jobs_changed.connect(self._explain_emptiness)

    def set_content(self, content: QWidget, *controls: QWidget) -> None:
        self._stack.addWidget(content)
        add(self.header.controls, *controls)

    def refresh(self) -> None:
        results = self.results
        self.subset.setVisible(self._by_subset and results is not None and len(results.subsets) > 1)
        self._stack.setCurrentIndex(int(results is not None))
        if results is None:
            self.header.subtitle.clear()
            self._explain_emptiness()
            return
        self.subset.set_options(
            ("All sources" if subset == ALL else subset, subset) for subset in results.subsets
        )
        self.subset.set_value(results.subset)
        facts = [counted(len(results.models), "model")]
        facts += [counted(results.n, "test image")] * self._by_subset
        facts += [counted(len(results.runs), "run")] * (len(results.runs) > 1)
        self.header.subtitle.setText(" · ".join(facts))
        self.draw(results)

    def _explain_emptiness(self) -> None:
        state = self.state
        if self.results:
            return
        if self.comparison.results is None and state.previews.jobs:
            self.empty.say("Opening the run…")
        elif state.runs.current is None or state.trainer.is_busy:
            sentence = "Results appear here when the first model has trained."
            self.empty.say(sentence, "Go to Train", lambda: state.go_to("train"))
        else:
            self.empty.say("No model of this run has finished.", "Resume the run", state.extend)
