"""The Compare page's tabs that are a scrolling column of charts."""

from functools import partial

from robustlab.analysis import Results, main_conditions, sweeps
from robustlab.analysis.denoisers import variance_sweeps
from robustlab.analysis.wording import counted
from robustlab.images import Photos
from robustlab.papers.published import replications
from robustlab.papers.string_scores import string_readers
from robustlab.report.charts import ImageGrid, papers, profiles, score_tables, scorecards, studies
from robustlab.report.charts.accuracy_curves import confidence_curves, polar_curves
from robustlab.report.charts.class_scores import swaps_table
from robustlab.report.charts.disagreement import version_tables
from robustlab.report.charts.highlights import unscored
from robustlab.report.explaining.tables import attack_table, worst_case_table
from robustlab.study.scoring.attacks import USUAL_ATTACKS

from ...charts.cards import ChartCard, ChartGrid, ImagesCard
from ...charts.view import ChartView
from ...state import AppState, Message
from ...theme import CARD_GAP, GAP
from ...widgets.card_grid import FULL_WIDTH, CardGrid
from ...widgets.controls import Choice, Segments
from ...widgets.layout import STRETCH, Part, column, row
from ...widgets.message import InlineMessage
from ...widgets.result_pages import ResultsPanel, scrolled_in_gutter
from ...widgets.text import Label

_WEAK_CELLS = "Click a cell to see its mistakes, or point at a weak one to train against it."


class _Column(ResultsPanel):
    def card_grid(self, least_width: int = FULL_WIDTH) -> ChartGrid:
        return ChartGrid(self.comparison, least_width)

    def lay_out(self, *parts: Part) -> None:
        self.area = scrolled_in_gutter(column(*parts, STRETCH, gap=CARD_GAP))
        self.body.addWidget(self.area, 1)


class _SuiteOffer(InlineMessage):
    """One button that scores the run's models on a suite of conditions that they lack."""

    def __init__(self, panel: ResultsPanel, suite: str, purpose: str) -> None:
        super().__init__(closable=False)
        self._state, self._comparison = panel.state, panel.comparison
        self._suite, self._purpose, self._is_queued = suite, purpose, False
        self._state.keras.jobs_changed.connect(self.follow)

    def follow(self) -> None:
        results = self._comparison.results
        self._is_queued &= self._state.trainer.is_busy
        if not results or not (missing := unscored(results, self._suite)):
            self.show_message(None)
        elif self._is_queued:
            self.show_message(Message("Each model's map appears here once it is scored.", "info"))
        else:
            text = (
                f"{self._purpose} That takes {counted(len(missing), 'more condition')}, "
                "and no training."
            )
            self.show_message(Message(text, "info", "Score the models", self._score))

    def _score(self) -> None:
        self._state.extend(tests=[self._suite], may_sample=self._suite == "profile")
        self._is_queued = True
        self.follow()


class _AttackOffer(InlineMessage):
    def __init__(self, panel: ResultsPanel) -> None:
        super().__init__(closable=False)
        self._state, self._comparison = panel.state, panel.comparison
        self._state.keras.jobs_changed.connect(self.follow)

    def follow(self) -> None:
        results = self._comparison.results
        text = (
            "How bad can it get? An attack looks for the worst change that moves no value by more "
            "than a few levels. It can take minutes for each model."
        )
        offer = Message(text, "info", "Attack the models", self._attack)
        is_due = results and not results.attacks and not self._state.trainer.is_busy
        self.show_message(offer if is_due else None)

    def _attack(self) -> None:
        self._state.extend(tests=USUAL_ATTACKS)
        self.follow()


class Scores(_Column):
    hint = _WEAK_CELLS

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.rows = Segments("Rows", (("Main conditions", False), ("All conditions", True)))
        self.rows.chosen.connect(self.refresh)
        self.accuracy, self.tables = ChartCard(self.comparison), self.card_grid()
        self.accuracy.view.header.insertWidget(1, self.rows)
        self.scorecard = ChartCard(self.comparison)
        self.lay_out(self.scorecard, self.accuracy, self.tables)

    def draw(self, results: Results) -> None:
        self.scorecard.view.set_chart(scorecards.scorecard(results))
        self.rows.setVisible(main_conditions(results) != results.conditions)
        shown = results.conditions if self.rows.value else None
        self.accuracy.view.set_chart(score_tables.accuracy_table(results, shown))
        self.tables.show_charts(
            [
                score_tables.source_table(results),
                score_tables.difference_table(results),
                scorecards.regression_table(results),
                *version_tables(results),
            ]
        )


class Robustness(_Column):
    hint = _WEAK_CELLS

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.offer = _SuiteOffer(
            self, "profile", "A robustness profile tests 28 common corruptions at five severities."
        )
        self.summary, self.maps, self.breaking = (
            self.card_grid(),
            self.card_grid(43 * GAP),
            self.card_grid(),
        )
        self.worst, self.attack_offer = self.card_grid(), _AttackOffer(self)
        self.lay_out(
            self.offer, self.summary, self.maps, self.breaking, self.worst, self.attack_offer
        )

    def draw(self, results: Results) -> None:
        self.offer.follow()
        self.summary.show_charts([profiles.corruption_error_table(results)])
        self.maps.show_charts(profiles.profile_map(results, m) for m in results.models)
        self.breaking.show_charts([profiles.breaking_point_table(results)])
        self.worst.show_charts([worst_case_table(results), attack_table(results)])
        self.attack_offer.follow()


class Angles(_Column):
    hint = _WEAK_CELLS

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.offer = _SuiteOffer(
            self,
            "noise-by-angle",
            "A map can show what noise and rotation do together.",
        )
        self.circle, self.swaps = (ChartCard(self.comparison, ChartView()) for _ in range(2))
        for card in (self.circle, self.swaps):
            card.setFixedHeight(54 * GAP)
        top = row(self.circle, self.swaps, gap=CARD_GAP, grow=(2, 3))
        self.maps = self.card_grid(43 * GAP)
        self.lay_out(self.offer, top, self.maps)

    def draw(self, results: Results) -> None:
        self.offer.follow()
        self.circle.show_chart(polar_curves(results))
        self.swaps.show_chart(swaps_table(results))
        self.maps.show_charts(
            profiles.noise_by_angle_map(results, model) for model in results.models
        )


class Confidence(_Column):
    hint = "Solid: accuracy. Dashed: confidence. Dashed above solid is overconfidence."

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.corruption = Choice[str]("Corruption", letters=16)
        self.corruption.chosen.connect(self.refresh)
        bare_view = partial(ChartView, fit=True, legend=False, note=False)
        self.curves = CardGrid(lambda: ChartCard(self.comparison, bare_view()), 43 * GAP)
        self._small_print = Label(role="caption", wrap=True)
        self.body.addLayout(
            row(Label("Confidence against accuracy under", "heading"), self.corruption, STRETCH)
        )
        self.lay_out(self.curves, self._small_print)

    def draw(self, results: Results) -> None:
        if not (swept := sweeps(results)):
            return
        self.corruption.set_options((each.corruption.title, name) for name, each in swept.items())
        for card, model in zip(self.curves.hold(len(results.models)), results.models, strict=True):
            chart = confidence_curves(results, self.corruption.value, model)
            card.view.set_chart(chart, model)
            self._small_print.setText(chart.note)


class StudyTab(_Column):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._about = Label(role="muted", wrap=True)
        self.published, self.curves = self.card_grid(), self.card_grid(52 * GAP)
        self.strings = CardGrid(
            lambda: ImagesCard(self.comparison, ChartView(fit=True)), FULL_WIDTH
        )
        self.lay_out(self._about, self.published, self.curves, self.strings)

    def draw(self, results: Results) -> None:
        self._about.setText(results.run.study.about.summary)
        self._about.setVisible(bool(self._about.text()))
        readers = string_readers(results)
        self.published.show_charts([papers.published_table(results)])
        self.curves.show_charts(
            studies.variance_curves(results)
            + [
                papers.string_curves(results, model, whole=whole)
                for model in readers
                for whole in (False, True)
            ]
        )

        def examples(model: str, images: Photos, _: int) -> ImageGrid:
            return papers.string_examples(results, images, model)

        for card, model in zip(self.strings.hold(len(readers)), readers, strict=True):
            card.show_grid(partial(examples, model), grows=False)


def has_study(results: Results) -> bool:
    return bool(replications(results) or variance_sweeps(results) or string_readers(results))
