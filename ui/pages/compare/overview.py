"""The first view: curves and reasons, then each model under one condition."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from robustlab.analysis import Results
from robustlab.analysis.metric import metric, metric_score
from robustlab.analysis.wording import interval, percent
from robustlab.papers.findings import study_findings
from robustlab.papers.string_scores import string_readers
from robustlab.report.charts import SEEN_MARK, Chart, Selection
from robustlab.report.charts.accuracy_curves import accuracy_curves, curve_corruptions
from robustlab.report.charts.class_scores import error_bars
from robustlab.report.charts.highlights import small_confusion_maps
from robustlab.report.charts.image_grids import predictions_grid
from robustlab.report.charts.labelling import score_tooltip, seen_mark, style_of
from robustlab.report.charts.papers import string_curves
from robustlab.report.charts.score_tables import accuracy_bars
from robustlab.report.charts.scorecards import scorecard
from robustlab.report.charts.table_shapes import MOST_ABREAST

from ...charts.cards import ChartCard, ChartGrid, ImagesCard, ModelCard
from ...charts.legends import Legend
from ...charts.view import ChartView
from ...overrides import guarded
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.card_grid import CardGrid
from ...widgets.choosers import ConditionChoice, TrainAgainst
from ...widgets.layout import STRETCH, column, lay_out_now, row
from ...widgets.result_pages import ResultsPanel, scrolled_in_gutter
from ...widgets.text import Label, tooltip
from .findings import FindingsCard
from .verdict import MOST_DOUBTS

_LEADING_CURVES = 2
_MOST_BARS = 80
_SAME_IMAGES = 32


@guarded
class Overview(ResultsPanel):
    hint = (
        f"Bands and ranges are 95% intervals. Filled markers and {SEEN_MARK} mean seen in training."
    )

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        comparison, self._is_crowded = self.comparison, False
        self.curves = CardGrid(lambda: ChartCard(comparison, ChartView(note=False)), 0)
        self.findings = FindingsCard()
        self.condition = ConditionChoice()
        self.train = TrainAgainst(comparison)
        self.condition.setFixedHeight(self.train.sizeHint().height())
        self._keys = Legend()
        self.models = CardGrid(partial(ModelCard, comparison), 25 * GAP)
        self.images = ImagesCard(comparison, ChartView(fit=True))
        self.errors = ChartCard(comparison)
        self.more_curves = ChartGrid(comparison)
        top = row(self.curves, self.findings, gap=CARD_GAP)
        top.setStretch(0, 7)
        top.setStretch(1, 3)
        heading = Label("Each model under", "heading")
        side_by_side = column(
            row(heading, self.condition, self.train, STRETCH, self._keys), self.models
        )
        parts = (top, side_by_side, self.images, self.errors, self.more_curves)
        self.area = scrolled_in_gutter(column(*parts, STRETCH, gap=CARD_GAP))
        self.body.addWidget(self.area)
        self.findings.grown.connect(self._fill_first_screen, Qt.ConnectionType.QueuedConnection)
        self.condition.chosen.connect(self._on_condition_chosen)

    def draw(self, results: Results) -> None:
        self.drawing.run(self._drawn(results))

    def _drawn(self, results: Results) -> Iterator[None]:
        yield
        corruptions = curve_corruptions(results)
        curves = (accuracy_curves(results, corruption) for corruption in corruptions)
        self._is_crowded = len(results.models) > MOST_ABREAST
        leading: list[Chart]
        found = study_findings(results)
        # Curves show plain accuracy, which among unbalanced classes favours the wrong model.
        if self._is_crowded or found.metric != "accuracy":
            leading = [scorecard(results)]
        elif readers := string_readers(results):
            leading = [string_curves(results, readers[0], whole=whole) for whole in (False, True)]
        else:
            leading = [*islice(curves, _LEADING_CURVES)] or [accuracy_bars(results)]
        yield
        for card, chart in zip(self.curves.hold(len(leading)), leading, strict=True):
            card.view.set_chart(chart)
        self._fill_first_screen()
        yield
        self.findings.show_sentences(found.sentences[len(found.doubts[:MOST_DOUBTS]) :])
        self.findings.setVisible(len(found.sentences) > len(found.doubts[:MOST_DOUBTS]))
        yield from self._models_drawn(results)
        self.more_curves.show_charts(curves)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill_first_screen()

    def _on_condition_chosen(self) -> None:
        if results := self.results:
            redraw = self._drawn if self.drawing.isActive() else self._models_drawn
            self.drawing.run(redraw(results))

    def _models_drawn(self, results: Results) -> Iterator[None]:
        condition = self.condition.follow(results)
        maps = small_confusion_maps(results, condition)
        longest = max(map(self.fontMetrics().horizontalAdvance, maps))
        self.models.least_width = min(max(25 * GAP, longest * 6 // 5 + 8 * GAP), 44 * GAP)
        for place, (model, chart) in enumerate(maps.items()):
            yield
            card, score = self.models.card(place), metric_score(results, model, condition)
            assert score
            figure = percent(score.value) + seen_mark(results, model, condition)
            detail = interval(score) if metric(results) == "accuracy" else "balanced"
            card.show_model(model, style_of(results, model), chart, figure, detail)
            for label in (card.figure, card.detail):
                label.setToolTip(tooltip(score_tooltip(results, model, condition)))
            self._keys.set_entries(chart.keys)
        yield
        self.models.hold(len(maps))
        self._fill_first_screen()
        widest = max(card.header_width for card in self.models.cards)
        for card in self.models.cards:
            card.wrap_below(widest)
        self.train.offer(*(Selection(model, condition) for model in maps))
        self.images.show_grid(
            lambda images, limit: predictions_grid(results, images, condition, limit),
            first=_SAME_IMAGES,
            grows=False,
        )
        yield
        limit = max(_MOST_BARS // len(maps), 2)
        self.errors.view.set_chart(error_bars(results, condition, limit=limit))
        self._fill_first_screen()
        lay_out_now(self.models.cards[0].view)

    def _fill_first_screen(self) -> None:
        """The curves and one row of models end at the fold; a table of many takes it all."""
        room = self.height() - self.condition.height() - CARD_GAP - GAP
        lower = min(max(room // 2, 26 * GAP), 44 * GAP)
        classes = len(self.results.classes) if self.results else 0
        least = min((8 + 3 * classes // 2) * GAP, 52 * GAP)
        for card in self.models.cards:
            card.setFixedHeight(max(lower, least))
        upper = room - 3 * GAP if self._is_crowded else min(room - lower, 60 * GAP)
        for part in (self.curves, self.findings):
            part.setFixedHeight(max(upper, 26 * GAP, self.findings.wanted_height))
