"""Two models under one condition: where their confusion differs, and on which images."""

from functools import partial

from robustlab.analysis import Results
from robustlab.analysis.classes import only_right_in
from robustlab.images import Photos
from robustlab.report.charts import ImageGrid
from robustlab.report.charts.highlights import telling_pair
from robustlab.report.charts.image_grids import disagreement_grid
from robustlab.report.class_maps import confusion_difference

from ...charts.cards import ChartCard, ImagesCard
from ...charts.view import ChartView
from ...state import AppState
from ...theme import CARD_GAP
from ...widgets.choosers import ConditionChoice, ModelChoice
from ...widgets.layout import STRETCH, column, row
from ...widgets.result_pages import GUTTER, ResultsPanel
from ...widgets.text import Label


class HeadToHead(ResultsPanel):
    hint = "Click a cell or an image to inspect it."

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.first, self.second = ModelChoice("First model"), ModelChoice("Second model")
        self.condition = ConditionChoice()
        self.difference = ChartCard(self.comparison, ChartView())
        self.wins = ImagesCard(self.comparison, ChartView())
        self.losses = ImagesCard(self.comparison, ChartView())
        against, under = Label("against", "muted"), Label("under", "muted")
        self.body.addLayout(row(self.first, against, self.second, under, self.condition, STRETCH))
        self._grids = column(self.wins, self.losses, gap=CARD_GAP)
        self.body.setContentsMargins(0, 0, GUTTER, 0)
        self.body.addLayout(row(self.difference, self._grids, gap=CARD_GAP, grow=(1, 1)), 1)
        for choice in (self.first, self.second, self.condition):
            choice.chosen.connect(self.refresh)

    def draw(self, results: Results) -> None:
        condition = self.condition.follow(results)
        models, pair = results.models_under(condition), telling_pair(results, condition)
        first, second = self.first.follow(models, pair[0]), self.second.follow(models, pair[1])

        def only_right(model: str, other: str, images: Photos, limit: int) -> ImageGrid:
            return disagreement_grid(results, images, model, other, condition, limit)

        difference = confusion_difference(results, first, second, condition)
        self.difference.view.set_chart(difference, "Difference in confusion")
        for place, names in enumerate(((first, second), (second, first))):
            has_images = only_right_in(results, *names, condition).size > 0
            self._grids.setStretch(place, 4 if has_images else 1)
        self.wins.show_grid(partial(only_right, first, second))
        self.losses.show_grid(partial(only_right, second, first))
