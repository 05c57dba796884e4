"""Asks how a model file is to be read, where what was settled automatically is wrong."""

from functools import partial
from typing import get_args

from PySide6.QtWidgets import QWidget

from robustlab.models.files.classifier import ClassOrder, ModelFile
from robustlab.models.files.recipe import FileRecipe
from robustlab.models.preprocessing import Scaling
from robustlab.study import Run

from ..state import AppState
from .controls import Choice, button
from .frames import Dialog
from .layout import form
from .text import Label


class ReadingDialog(Dialog):
    """Overrides how a model file's input is scaled and its outputs are ordered."""

    def __init__(self, parent: QWidget, state: AppState, run: Run, recipe: FileRecipe) -> None:
        super().__init__(parent, "How to read the model")
        self._name, self._file = recipe.name, recipe.file
        self._extend = partial(state.extend, run=run)
        automatic = ("Settle on validation images", None)
        scalings = [automatic, *((each, each) for each in get_args(Scaling))]
        orders = [automatic, *((each, each) for each in get_args(ClassOrder))]
        self.scaling = Choice[Scaling | None]("Input scaling", scalings, letters=24)
        self.order = Choice[ClassOrder | None]("Class order", orders)
        self.scaling.set_value(recipe.file.scaling)
        self.order.set_value(recipe.file.class_order)
        notes = [note for m in run.models if m.recipe == recipe for note in m.record.notes]
        about = " ".join([*dict.fromkeys(notes), "The new reading joins the run beside this one."])
        self.add = button("Add to the run", self._add)
        fields = form(("Input scaling", self.scaling), ("Class order", self.order))
        self.lay_out(Label(about, "muted", wrap=True), fields, actions=[self.add])

    def _add(self) -> None:
        scaling, order = self.scaling.value, self.order.value
        file = ModelFile(path=self._file.path, scaling=scaling, class_order=order)
        if file != self._file:
            reading = ", ".join(filter(None, (scaling, order))) or "automatic"
            self._extend(models=[FileRecipe(name=f"{self._name[:160]} ({reading})", file=file)])
        self.accept()
