"""The frame of a page that shows results, and the pickers that such pages have in common."""

import html
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLayout, QPushButton, QScrollArea, QStackedWidget, QWidget

from robustlab.analysis import ALL, Results
from robustlab.analysis.wording import counted
from robustlab.corruptions import Condition
from robustlab.report.charts import Selection
from robustlab.report.highlights import telling_condition

from ..icons import icon
from ..state import AppState, Comparison
from ..theme import GAP
from .controls import Choice
from .frames import EmptyState, Page, PageHeader
from .layout import scrolled
from .run_widgets import RunChooser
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
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self.body.addWidget(self.header)
        self.body.addWidget(self._stack, 1)
        for worker in (state.previews, state.keras):
            worker.jobs_changed.connect(self._explain_emptiness)

    def set_content(self, content: QWidget, *controls: QWidget) -> None:
        self._stack.addWidget(content)
        for control in controls:
            self.header.controls.addWidget(control)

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


class ConditionChoice(Choice[Condition]):
    def __init__(self) -> None:
        super().__init__("Condition", letters=18)
        self.setToolTip(tooltip("What was done to the test images."))
        self._offered: tuple[Condition, ...] = ()
        self._data = ""

    def follow(self, results: Results, model: str | None = None) -> Condition:
        """Offer what was scored, for one model or any, and keep the choice if it is among that."""
        offered = tuple(c for c in results.conditions if not model or results.scored(model, c))
        data = results.run.dataset.fingerprint
        if (offered, data) != (self._offered, self._data):
            is_kept = data == self._data and self.value in offered
            self._offered, self._data = offered, data
            self.set_options((str(condition), condition) for condition in offered)
            if not is_kept:
                self.set_value(telling_condition(results))
        return self.value


class ModelChoice(Choice[str]):
    def __init__(self, name: str = "Model") -> None:
        super().__init__(name, letters=14)
        self._offered: tuple[str, ...] = ()

    def follow(self, models: tuple[str, ...], fallback: str | None = None) -> str:
        if models != self._offered:
            is_kept = bool(self._offered) and self.value in models
            self._offered = models
            self.set_options((model, model) for model in models)
            if fallback and not is_kept:
                self.set_value(fallback)
        return self.value


class TrainAgainst(QPushButton):
    """Shown while a model is weak under the condition that is being looked at."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(icon("train", "accent"), " Train against this")
        self._comparison = comparison
        self._condition: Condition | None = None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._train)

    def offer(self, *shown: Selection) -> None:
        self._condition = next((s.condition for s in shown if self._comparison.is_weak(s)), None)
        self.setVisible(self._condition is not None)
        self.setToolTip(
            tooltip(f"Train one more model on {self._condition} and add it to the comparison.")
        )

    def _train(self) -> None:
        if self._condition is not None:
            self._comparison.train_against(self._condition)
            self.offer()


class Paragraphs(QLabel):
    """Plain sentences with a little air between them, which can be selected and copied."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)

    def set_paragraphs(self, paragraphs: Iterable[str]) -> None:
        style = f"margin: 0 0 {GAP}px; white-space: pre-wrap"
        self.setText("".join(f'<p style="{style}">{html.escape(text)}</p>' for text in paragraphs))
