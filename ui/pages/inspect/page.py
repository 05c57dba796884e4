"""The Inspect page: one model under one condition, and the images behind any cell or bar."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from robustlab.analysis import Results
from robustlab.analysis.wording import counted, interval, percent
from robustlab.corruptions import Condition
from robustlab.files import file_name
from robustlab.report.charts import Selection
from robustlab.report.charts.class_scores import class_table, confused_pairs_table, error_bars
from robustlab.report.class_maps import confusion_map, error_grid
from robustlab.report.explaining.attacked import save_attacked
from robustlab.report.explaining.heat_maps import worth_explaining
from robustlab.report.explaining.tables import UPPER_BOUND, attack_method

from ... import dialogs
from ...calibration import CalibrationTab
from ...charts.cards import ChartCard
from ...charts.view import ChartView
from ...opening import show_folder
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.choosers import ConditionChoice, ModelChoice, TrainAgainst
from ...widgets.controls import Segments, button
from ...widgets.layout import column, panel, row
from ...widgets.result_pages import GUTTER, ResultsPage
from ...widgets.text import ElidedLabel, Label, tooltip
from .groups import Groups
from .heat_maps import HeatMaps
from .images import PickedImages

# Of more classes than fit as bars, only the worst few are shown, with room for their names.
_MOST_BARS, _WORST_FEW = 26, 8


class InspectPage(ResultsPage):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, "Inspect")
        self.picked = Selection(mistakes_only=True)
        """Which images are shown. The choosers hold the model and the condition."""
        self._wanted: Selection | None = None
        self.model, self.condition = ModelChoice(), ConditionChoice(attacks=True)
        self.score, self._detail = Label(role="figure"), ElidedLabel(role="muted")
        self.train = TrainAgainst(self.comparison)
        self.save = button("Save attacked images…", self._save_attacked)
        self.units = Segments("Units", (("Counts", False), ("Fractions", True)))
        self.confusion, self.errors = ChartView(note=False), ChartView(note=False)
        self.by_condition, self.classes, self.pairs = ChartView(), ChartView(), ChartView()
        self.confusion.header.insertWidget(1, self.units)
        self.images = PickedImages(self.comparison)
        self.heat_maps, self.groups = HeatMaps(state), Groups(state)
        self.calibration = CalibrationTab(state)
        self.tabs, self._views = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        self.tabs.setAccessibleName("Views")
        self._add_charts("Confusion", {self.confusion: 2, self.errors: 1})
        self._add_charts("Class by condition", {self.by_condition: 1})
        self._add_charts("Precision and recall", {self.classes: 1})
        self._add_charts("Confused pairs", {self.pairs: 1})
        self._add_tab("Heat maps", self.heat_maps)
        self._add_tab("Groups", self.groups)
        self._add_tab("Calibration", self.calibration)
        choosers = row(
            *(self.model, Label("under", "muted"), self.condition, self.score, self._detail),
            *(self.train, self.save),
            grow=self._detail,
        )
        choosers.insertSpacing(3, GAP)
        halves = row(self._views, self.images, gap=CARD_GAP, grow=(1, 1))
        below = column(self.tabs, halves, gap=GAP // 4, grow=halves)
        self.set_content(panel(column(choosers, below, margin=(0, 0, GUTTER, 0), grow=below)))
        for control in (self.model.chosen, self.condition.chosen, self.units.chosen):
            control.connect(self.refresh)
        self.tabs.currentChanged.connect(self._views.setCurrentIndex)
        self.tabs.currentChanged.connect(self.refresh)
        self.groups.view.clicked.connect(self.show_selection)
        self.calibration.clicked.connect(self.show_selection)
        self.images.looked_closer.connect(self._follow_images)
        self.images.closer.why.clicked.connect(lambda: self.show_tab(self.heat_maps))
        state.run_data.changed.connect(self._follow_images)
        self.images.widened.connect(self.show_selection)
        state.focus_changed.connect(self._follow_focus)
        state.runs.switched.connect(self._forget_pick)

    def show_selection(self, selection: Selection) -> None:
        self._wanted = selection
        self.refresh()

    def show_tab(self, view: QWidget) -> None:
        self.tabs.setCurrentIndex(self._views.indexOf(view))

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
        # A group is one model's, under one condition.
        is_left = self.picked.among and (model, condition) != (
            self.picked.model,
            self.picked.condition,
        )
        kept = Selection(mistakes_only=True) if is_left else self.picked
        self.picked = replace(wanted or kept, model=model, condition=condition)
        score = results.score(model, condition)
        assert score
        seeds = f" · mean of {len(score.per_seed)} seeds" if score.spread is not None else ""
        seen = " · seen in training" if results.seen(model, condition) else ""
        self.score.setText(percent(score.value))
        sample = f" · on a sample of {score.n:,}" if score.n < results.n else ""
        self._detail.setText(f"95% interval {interval(score)}{sample}{seeds}{seen}")
        if condition.attack:
            self.score.setText(f"≤ {percent(score.value)}")
            method = attack_method(results, model, condition)
            self._detail.setText(f"Upper bound on {counted(score.n, 'image')}{seeds} · {method}")
        self.score.setToolTip(tooltip(f"{UPPER_BOUND}." if condition.attack else ""))
        self.save.setVisible(bool(condition.attack))
        self.train.offer(self.picked)
        self.picked = self.images.show_picked(results, self.picked)
        self._draw_tab(results, model, condition)

    def _draw_tab(self, results: Results, model: str, condition: Condition) -> None:
        fractions, picked = self.units.value, self.picked
        self.images.setHidden(self.calibration.isVisibleTo(self._views))
        if self.calibration.isVisibleTo(self._views):
            self.calibration.show_for(results, model, condition)
        elif self.confusion.isVisibleTo(self._views):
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
        elif self.by_condition.isVisibleTo(self._views):
            grid = error_grid(results, model, condition)
            self.by_condition.set_chart(grid)
            true = picked.true_class or 0
            rows = [at for at in range(len(grid.rows)) if grid.selection(at, true) == picked]
            self.by_condition.mark((rows[0], true) if rows else None)
        elif self.classes.isVisibleTo(self._views):
            self.classes.set_chart(class_table(results, model, condition))
        elif self.pairs.isVisibleTo(self._views):
            self.pairs.set_chart(confused_pairs_table(results, model, condition))
        elif self.groups.isVisibleTo(self._views):
            self.groups.show_groups(results, model, condition)
        elif self.heat_maps.isVisibleTo(self._views):
            if self.images.closest.image is None and picked == Selection(
                model, condition, mistakes_only=True
            ):
                self.images.look_closer(worth_explaining(results, model, condition)[0])
            self.heat_maps.show_image(results, self.images.closest)

    def _follow_images(self) -> None:
        if self._views.currentWidget() in (self.heat_maps, self.groups):
            self.invalidate()

    def _save_attacked(self) -> None:
        results, dataset = self.results, self.state.run_data.dataset
        if results is None or dataset is None:
            self.state.messages.warning("Attacked images are made from the run's own. Load those.")
        elif parent := dialogs.open_folder(self, "Choose where to put a folder of the images"):
            name, attack = self.model.value, self.condition.value
            run, model = results.model(name).run, results.scored(name, attack)[0]
            folder = parent / file_name(f"{name} {attack}")
            self.state.files.submit(
                partial(save_attacked, run, model, attack, dataset, folder),
                lambda count: self.state.messages.info(
                    f"Saved {counted(count, 'image')} in {folder}",
                    "Show the folder",
                    partial(show_folder, folder),
                ),
                title="Saving attacked images",
            )

    def _add_tab(self, title: str, view: QWidget) -> None:
        self.tabs.addTab(title)
        self._views.addWidget(view)

    def _add_charts(self, title: str, weights: dict[ChartView, int]) -> None:
        for view in weights:
            view.clicked.connect(self.show_selection)
            view.train_requested.connect(self.comparison.train_against)
            view.is_weak = self.comparison.is_weak
        cards = [ChartCard(None, view) for view in weights]
        self._add_tab(title, panel(column(*cards, gap=CARD_GAP, grow=tuple(weights.values()))))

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
