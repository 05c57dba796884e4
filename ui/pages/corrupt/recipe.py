"""Turns a condition into a recipe of the user's own."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from robustlab.corruptions import Augmentation, Condition, Step
from robustlab.images import Shape
from robustlab.study import recipe_against

from ...widgets.controls import button
from ...widgets.frames import Card, Dialog
from ...widgets.layout import add, column, form, row
from ...widgets.text import Label
from .chain import level_box


class RecipeDialog(Dialog):
    chosen = Signal(object, bool)
    """The `Recipe`, and whether to train it into the current run at once."""

    def __init__(
        self, parent: QWidget, condition: Condition, shape: Shape, *, can_extend: bool
    ) -> None:
        super().__init__(parent, "Train on this condition")
        self._suggested = recipe_against(condition)
        self.name = QLineEdit(self._suggested.name, maxLength=200)
        self.steps = [_AugmentationEditor(each, shape) for each in self._suggested.augment]
        self.add = button("Add to the next study", lambda: self._choose(now=False))
        self.train = button(
            "Train now",
            lambda: self._choose(now=True),
            tip="Train it and add it to the current run's comparison.",
        )
        about = "Each time an image is used in training, its levels are drawn afresh."
        self.lay_out(
            form(("Name of the model", self.name)),
            column(*self.steps, Label(about, "muted")),
            actions=[self.add, self.train] if can_extend else [self.add],
        )

    def _choose(self, *, now: bool) -> None:
        name = self.name.text().strip() or self._suggested.name
        augment = tuple(step.augmentation() for step in self.steps)
        self.chosen.emit(self._suggested.model_copy(update={"name": name, "augment": augment}), now)
        self.accept()


class _AugmentationEditor(Card):
    def __init__(self, suggested: Augmentation, shape: Shape) -> None:
        self._step = suggested.one_of[0].steps[0]
        corruption = self._step.corruption
        super().__init__(corruption.title)
        self.fraction = QSpinBox(suffix=" %", minimum=1, maximum=100)
        self.fraction.setAccessibleName(f"Fraction of images with {corruption.title}")
        self.fraction.setValue(round(100 * suggested.probability))
        self.low = level_box(corruption, shape, f"{corruption.title}, lowest level")
        self.high = level_box(corruption, shape, f"{corruption.title}, highest level")
        for box, level in zip((self.low, self.high), self._step.span(shape), strict=True):
            box.setValue(level)
        self._suggested_range = self._range()
        line = row(self.fraction, Label("of images get from" if corruption.graded else "of images"))
        if corruption.graded:
            add(line, self.low, Label("to"), self.high, Label(corruption.unit, "muted"))
        line.addStretch()
        self.body.addLayout(line)

    def augmentation(self) -> Augmentation:
        step = self._step
        if self._range() != self._suggested_range:
            step = Step(step.name, level_range=self._range())
        return Augmentation(one_of=(Condition((step,)),), probability=self.fraction.value() / 100)

    def _range(self) -> tuple[float, float]:
        return self.low.value(), self.high.value()
