"""The Inspect page: one model under one condition, and the images behind any cell or bar."""

from dataclasses import replace

from PySide6.QtWidgets import QTabWidget

from robustlab.analysis import Results
from robustlab.analysis.wording import interval, percent
from robustlab.corruptions import Condition
from robustlab.report.charts import Selection
from robustlab.report.charts.class_scores import class_table, confused_pairs_table, error_bars
from robustlab.report.class_maps import confusion_map, error_grid

from ...charts.cards import ChartCard
from ...charts.view import ChartView
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.choosers import ConditionChoice, ModelChoice, TrainAgainst
from ...widgets.controls import Segments
from ...widgets.layout import column, panel, row
from ...widgets.result_pages import GUTTER, ResultsPage
from ...widgets.text import ElidedLabel, Label
from .images import PickedImages

# Of more classes than fit as bars, only the worst few are shown, with room for their names.
_MOST_BARS, _WORST_FEW = 26, 8


class InspectPage(ResultsPage):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, "Inspect")
        self.picked = Selection(mistakes_only=True)
        """Which images are shown. The choosers hold the model and the condition."""
        self._wanted: Selection | None = None
        self.model, self.condition = ModelChoice(), ConditionChoice()
        self.score, self._detail = Label(role="figure"), ElidedLabel(role="muted")
        self.train = TrainAgainst(self.comparison)
        self.units = Segments("Units", (("Counts", False), ("Fractions", True)))
        self.confusion, self.errors = ChartView(note=False), ChartView(note=False)
        self.by_condition, self.classes, self.pairs = ChartView(), ChartView(), ChartView()
        self.confusion.header.insertWidget(1, self.units)
        self.images = PickedImages(self.comparison)
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.tabBar().setAccessibleName("Views")
        self._add_tab("Confusion", {self.confusion: 2, self.errors: 1})
        self._add_tab("Class by condition", {self.by_condition: 1})
        self._add_tab("Precision and recall", {self.classes: 1})
        self._add_tab("Confused pairs", {self.pairs: 1})
        choosers = row(
            *(self.model, Label("under", "muted"), self.condition, self.score, self._detail),
            self.train,
            grow=self._detail,
        )
        choosers.insertSpacing(3, GAP)
        halves = row(self.tabs, self.images, gap=CARD_GAP, grow=(1, 1))
        self.set_content(panel(column(choosers, halves, margin=(0, 0, GUTTER, 0), grow=halves)))
        for control in (self.model.chosen, self.condition.chosen, self.units.chosen):
            control.connect(self.refresh)
        self.tabs.currentChanged.connect(self.refresh)
        self.images.widened.connect(self.show_selection)
        state.focus_changed.connect(self._follow_focus)
        state.runs.switched.connect(self._forget_pick)

    def show_selection(self, selection: Selection) -> None:
        self._wanted = selection
        self.refresh()

    def draw(self, results: Results) -> None:
        wanted, self._wanted = self._wanted, None
        scored = tuple(m for m in results.models if results.model(m).repeats[0].predictions)
        model = self.model.follow(scored, results.baseline)
        if wanted and wanted.model:
            self.model.set_value(wanted.model)
            model = self.model.value
        condition = self.condition.follow(results, model)
        if wanted and wanted.condition is not None:
            self.condition.set_value(wanted.condition)
            condition = self.condition.value
        self.picked = replace(wanted or self.picked, model=model, condition=condition)
        score = results.score(model, condition)
        assert score
        seeds = f" · mean of {len(score.per_seed)} seeds" if score.spread is not None else ""
        seen = " · seen in training" if results.seen(model, condition) else ""
        self.score.setText(percent(score.value))
        self._detail.setText(f"95% interval {interval(score)}{seeds}{seen}")
        self.train.offer(self.picked)
        self.picked = self.images.show_picked(results, self.picked)
        self._draw_tab(results, model, condition)

    def _draw_tab(self, results: Results, model: str, condition: Condition) -> None:
        fractions, picked = self.units.value, self.picked
        if self.confusion.isVisibleTo(self.tabs):
            chart = confusion_map(results, model, condition, in_percent=fractions)
            limit = _WORST_FEW if len(results.classes) > _MOST_BARS else None
            bars = error_bars(results, condition, [model], in_percent=fractions, limit=limit)
            self.confusion.set_chart(chart, "Confusion matrix")
            title = f"The {limit} classes with the most errors" if limit else "Errors per class"
            self.errors.set_chart(bars, title)
            true, predicted = picked.true_class, picked.predicted
            self.confusion.mark(None if true is None or predicted is None else (true, predicted))
            links = bars.series[0].selections
            self.errors.mark((0, links.index(picked)) if picked in links else None)
        elif self.by_condition.isVisibleTo(self.tabs):
            grid = error_grid(results, model, condition)
            self.by_condition.set_chart(grid)
            true = picked.true_class or 0
            rows = [at for at in range(len(grid.rows)) if grid.selection(at, true) == picked]
            self.by_condition.mark((rows[0], true) if rows else None)
        elif self.classes.isVisibleTo(self.tabs):
            self.classes.set_chart(class_table(results, model, condition))
        else:
            self.pairs.set_chart(confused_pairs_table(results, model, condition))

    def _add_tab(self, title: str, weights: dict[ChartView, int]) -> None:
        for view in weights:
            view.clicked.connect(self.show_selection)
            view.train_requested.connect(self.comparison.train_against)
            view.is_weak = self.comparison.is_weak
        cards = [ChartCard(None, view) for view in weights]
        self.tabs.addTab(panel(column(*cards, gap=CARD_GAP, grow=tuple(weights.values()))), title)

    def _follow_focus(self) -> None:
        if focus := self.state.focus:
            if focus.subset is not None and self.comparison.results:
                self.comparison.set_subset(focus.subset)
            focus = replace(focus, subset=None)
            # A score leads to its mistakes, which is what there is to look at.
            is_score = (focus.true_class, focus.predicted, focus.image) == (None, None, None)
            self.show_selection(replace(focus, mistakes_only=True) if is_score else focus)

    def _forget_pick(self) -> None:
        self.picked, self._wanted = Selection(mistakes_only=True), None
