"""The verdict, above every tab: the model to use, the doubts, and where it still breaks."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from robustlab.analysis import Results
from robustlab.analysis.verdict import Doubt, WeakSpot
from robustlab.analysis.verdict.decision import judged
from robustlab.analysis.verdict.sentences import cost, telling_spots
from robustlab.analysis.wording import extent, percent
from robustlab.fixing import FixRequest
from robustlab.papers.findings import study_findings
from robustlab.report.charts import Selection
from robustlab.study import Run

from ...state import AppState
from ...theme import GAP
from ...widgets.controls import button
from ...widgets.frames import Card, Glyph
from ...widgets.layout import clear, column, row
from ...widgets.text import ElidedLabel, Label, elided
from .fixing import fix_label, start_fix
from .matters import MattersDialog

MOST_DOUBTS = 2
"""Any others lead the Overview's sentences."""


class VerdictCard(Card):
    fix_started = Signal()

    def __init__(self, state: AppState) -> None:
        self._state = state
        self.headline = Label(role="figure", wrap=True)
        self.matters = button(
            "", self._choose_tests, role="flat", tip="Choose the tests that decide the ranking."
        )
        self.refine = button("Refine", self._refine, role="flat")
        self._lines = column(gap=GAP // 2)
        top = row(self.headline, self.refine, self.matters, grow=self.headline)
        super().__init__("", top, self._lines)
        self.setAccessibleName("Verdict")
        self.body.setContentsMargins(GAP * 3 // 2, GAP, GAP, GAP)
        self.body.setSpacing(GAP // 2)
        self._sampled: list[Run] = []
        self.doubts: list[Label] = []
        self.spots: list[QWidget] = []
        self.fix: QWidget | None = None
        self.reviews: list[QWidget] = []

    def show_verdict(self, results: Results) -> None:
        found = study_findings(results)
        self.headline.setText(found.headline)
        chosen, tested = len(found.tests), len(results.conditions)
        self.matters.setText(f"Tests that matter: {'all' if chosen == tested else chosen}…")
        self.matters.setVisible(tested > 1)
        self._offer_refining(results)
        clear(self._lines)
        self._show_doubts(found.doubts[:MOST_DOUBTS], results.run)
        model = found.recommended
        basis = judged(results)
        spots = telling_spots(basis, model) if model else []
        self.fix = self._fix_button(results, model) if model and spots else None
        self._show_spots(spots, cost(basis))

    def _offer_refining(self, results: Results) -> None:
        self._sampled = [
            run
            for run in results.runs
            if run.sampled and run.is_complete and all(r.is_stored for r in run.study.models)
        ]
        self.refine.setVisible(bool(self._sampled))
        if sizes := results.sample_sizes():
            tip = f"Corrupted tests have {extent(sizes)} of {results.n:,} images. Score the rest."
            self.refine.setToolTip(tip)

    def _refine(self) -> None:
        for run in self._sampled:
            self._state.trainer.refine(run)

    def _fix_button(self, results: Results, model: str) -> QWidget:
        run, name = results.model(model).run, results.model(model).recipe.name

        def start() -> None:
            start_fix(self, self._state, run, FixRequest(name, among=()))
            if self._state.trainer.is_busy:
                self.fix_started.emit()

        tip = f"Train {name} against its weak spots, and test the result."
        return button(fix_label(run, name, "these"), start, role="flat", tip=tip)

    def _show_doubts(self, doubts: Sequence[Doubt], run: Run) -> None:
        self.doubts = [Label(doubt.text, wrap=True) for doubt in doubts]
        self.reviews = []
        for doubt, label in zip(doubts, self.doubts, strict=True):
            line = row(Glyph("warning", 16, "warning"), label, grow=label)
            if doubt.code in ("leak", "conflicting-labels"):
                self.reviews.append(button("Review", partial(self._state.review, run), role="flat"))
                line.addWidget(self.reviews[-1])
            self._lines.addLayout(line)

    def _show_spots(self, spots: Sequence[WeakSpot], loss: str) -> None:
        self.spots = [
            button(
                f"{elided(str(spot.condition), self.font(), 22 * GAP)}  {percent(spot.score, 0)}",
                partial(self._state.inspect, Selection(spot.model, spot.condition)),
                role="flat",
                tip=f"Inspect the mistakes under {spot.condition}.",
            )
            for spot in spots
        ]
        if spots or loss:
            heading = [Label("Still weak:", "muted")] if spots else []
            rest = ElidedLabel(loss, "muted")
            self._lines.addLayout(
                row(*heading, *self.spots, rest, *filter(None, [self.fix]), grow=rest)
            )

    def _choose_tests(self) -> None:
        if results := self._state.comparison.results:
            MattersDialog(self, results, self._state.comparison.rank_by).open()
