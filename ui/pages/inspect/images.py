"""The images behind a click, and a closer look at one of them."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from robustlab.analysis import Results
from robustlab.errors import RobustLabError
from robustlab.images import Photos
from robustlab.report.charts import ImageGrid, Selection
from robustlab.report.charts.highlights import cell_of, predictions_for
from robustlab.report.charts.image_grids import image_grid
from robustlab.report.explaining.attacked import magnified
from robustlab.study.scoring.attacks import as_seen

from ...charts.cards import FIRST_IMAGES, ImagesCard
from ...charts.view import ChartView
from ...state import Comparison
from ...theme import GAP
from ...widgets.controls import button, icon_button
from ...widgets.layout import STRETCH, column, panel, row
from ...widgets.pictures import Picture
from ...widgets.text import ElidedLabel, Label, tooltip


class PickedImages(ImagesCard):
    widened = Signal(object)
    """The user asked for this `Selection` instead."""
    looked_closer = Signal()

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison, ChartView(), links=False)
        self._comparison = comparison
        self.closest = Selection()
        """With `image`, if one is being looked at closely."""
        widen = partial(self.widened.emit, Selection(mistakes_only=True))
        self.all_mistakes = button("All mistakes", widen, role="flat")
        self.view.header.insertWidget(1, self.all_mistakes)
        self.closer = CloserLook(comparison)
        self.body.addWidget(self.closer)
        self.view.clicked.connect(self.look_closer)
        self.view.clicked.connect(self.looked_closer)
        self.closer.dismissed.connect(lambda: self.look_closer(Selection()))
        comparison.state.run_data.changed.connect(self._show_closer)

    def show_picked(self, results: Results, picked: Selection) -> Selection:
        """Returns what stays picked: one image stands for the cell that it falls in."""
        model, condition = picked.model, picked.condition
        assert model is not None and condition is not None
        is_same = picked == replace(self.closest, image=None)
        image = self.closest.image if is_same else picked.image
        if picked.image is not None:
            picked = cell_of(results, model, condition, picked.image)

        def build(images: Photos, limit: int) -> ImageGrid:
            return image_grid(
                results,
                images,
                model,
                condition,
                true_class=picked.true_class,
                predicted=picked.predicted,
                mistakes_only=picked.mistakes_only,
                among=picked.among,
                limit=limit,
            )

        self.all_mistakes.setVisible(picked != Selection(model, condition, mistakes_only=True))
        self.closest = replace(picked, image=image)
        self.show_grid(build, first=self._limit if is_same else FIRST_IMAGES)
        self._show_closer()
        return picked

    def _forget(self) -> None:
        super()._forget()
        self.closest = Selection()

    def look_closer(self, chosen: Selection) -> None:
        self.closest = replace(self.closest, image=chosen.image)
        self._show_closer()

    def _show_closer(self) -> None:
        self.closer.show_image(self.closest)


class CloserLook(QFrame):
    """One test image before and after its corruption, its origin, and each model's prediction."""

    dismissed = Signal()

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.setProperty("role", "inset")
        self._comparison = comparison
        self.original, self.tested = Picture(9 * GAP, "Original"), Picture(9 * GAP, "As tested")
        self._chosen = Selection()
        self.change = Picture(9 * GAP, "Change")
        self.change.setToolTip(tooltip("What the attack did, magnified, with grey for none."))
        self.why = button("Why?", role="flat", tip="Show which parts of the image count.")
        self.origin, self.predictions = (
            ElidedLabel(role="heading"),
            Label(role="caption", wrap=True),
        )
        self.predictions.setMaximumHeight(4 * self.fontMetrics().height())
        self.try_it = button("Try it", self._try, role="flat", tip="Change its condition yourself.")
        close = icon_button("close", "Close", self.dismissed.emit)
        words = column(
            row(self.origin, self.why, self.try_it, close, gap=0, grow=self.origin),
            self.predictions,
            STRETCH,
            gap=0,
        )
        self._pictures = [
            panel(column(picture, Label(picture.accessibleName(), "caption"), STRETCH, gap=2))
            for picture in (self.original, self.tested, self.change)
        ]
        self.setLayout(row(*self._pictures, words, margin=GAP, grow=words))
        self.hide()

    def show_image(self, chosen: Selection) -> None:
        results, data = self._comparison.results, self._comparison.state.run_data
        images, places, dataset = data.test_images, data.test_places, data.dataset
        model, condition, index = chosen.model, chosen.condition, chosen.image
        if not results or dataset is None or images is None or places is None or index is None:
            self.hide()
            return
        if condition is None or model not in results.models_under(condition):
            self.hide()
            return
        self._chosen = chosen
        self.original.show_image(images[index])
        run, trained = results.model(model).run, results.scored(model, condition)[0]
        seen = partial(as_seen, run, trained, photos=images, rows=np.array([index]))
        try:
            self.tested.show_image(tested := seen(condition)[0])
        except RobustLabError:  # The grid, which needs the same images, says why.
            self.hide()
            return
        if condition.attack:
            self.change.show_image(magnified(seen(condition.before_attack)[0], tested, condition))
        self._pictures[-1].setVisible(bool(condition.attack))
        self.origin.setText(dataset.origin(places[index]))
        lines = predictions_for(results, model, condition, index)
        self.predictions.setText(" · ".join(map(_unbroken, lines)))
        self.predictions.setToolTip(tooltip("\n".join(lines)))
        self.show()

    def _try(self) -> None:
        image, condition = self.original.image, self._chosen.condition
        if image is not None and condition is not None:
            self._comparison.try_image(image, condition.before_attack, self._chosen.image)


def _unbroken(line: str) -> str:
    """A prediction stays with its model and its confidence."""
    return line.replace(": ", ":\N{NO-BREAK SPACE}").replace(" (", "\N{NO-BREAK SPACE}(")
