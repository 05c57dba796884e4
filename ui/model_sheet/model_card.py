"""One model on the sheet: how it is read, and a few photos as it sees them."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from robustlab.analysis.wording import percent
from robustlab.data import Dataset
from robustlab.errors import RobustLabError
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.recipe import FileRecipe
from robustlab.models.preprocessing import SCALINGS
from robustlab.models.settling import Undecided
from robustlab.progress import Progress
from robustlab.study.preview import ModelPreview, preview
from robustlab.study.testing import file_recipe

from .. import dialogs
from ..state import AppState, Message
from ..theme import GAP
from ..widgets.controls import Choice, button, icon_button
from ..widgets.frames import Card, Fold
from ..widgets.layout import STRETCH, clear, column, panel, row
from ..widgets.message import InlineMessage
from ..widgets.pictures import Picture
from ..widgets.text import CENTRE, ElidedLabel, Label

_EXAMPLES, _SIDE = 7, 11 * GAP
_AUTOMATIC = ("Automatic", None)
_OTHER = "other"


class ModelFileCard(Card):
    changed = Signal()
    removed = Signal()

    def __init__(self, state: AppState, path: Path, options: ModelOptions) -> None:
        super().__init__(path.name)
        self._state, self.path, self.options = state, path, options
        self._dataset: Dataset | None = None
        self.recipe: FileRecipe | None = None
        """Once it is known how to read the model."""
        self.role = Label(role="muted")
        self.header.addWidget(self.role)
        self.header.addWidget(icon_button("close", f"Remove {path.name}", self.removed.emit))
        self.notes, self.problem = Label(role="muted", wrap=True), InlineMessage(closable=False)
        self.candidates, self._examples = column(gap=GAP // 2), row()
        self._choices = {
            "scaling": Choice[str | None]("Input scaling", letters=9),
            "channels": Choice[str | None]("Channel order", letters=9),
            "resize": Choice[str | None]("Resizing", letters=9),
        }
        settings: list[QWidget] = []
        for name, choice in self._choices.items():
            choice.chosen.connect(partial(self._on_chosen, name))
            settings += [Label(name.capitalize(), "muted"), choice]
        others = button("Classes…", self._choose_classes), button("Size…", self._ask_size)
        self.settings = Fold("Change", panel(row(*settings, *others, STRETCH)))
        self.body.addLayout(
            column(self.notes, self.problem, self.candidates, self._examples, self.settings)
        )

    def check_on(self, dataset: Dataset | None) -> None:
        self._dataset, self.recipe = dataset, None
        self._show_options()
        self.problem.show_message(None)
        for layout in (self.candidates, self._examples):
            clear(layout)
        self.notes.setText("Checking…" if dataset else "Waiting for the images.")
        self.notes.show()
        self.stop()
        path, options = self.path, self.options
        if dataset:

            def work(progress: Progress) -> tuple[FileRecipe, ModelPreview]:
                recipe = file_recipe(path, options)
                return recipe, preview(recipe, dataset, _EXAMPLES, progress)

            self._state.keras.submit(
                work, self._show_preview, key=self, on_error=self._show_problem
            )
        self.changed.emit()

    def stop(self) -> None:
        self._state.keras.cancel(self)

    def _show_preview(self, found: tuple[FileRecipe, ModelPreview]) -> None:
        self.recipe, seen = found
        self.notes.setText(" ".join(seen.notes))
        for example in seen.examples:
            picture = Picture(_SIDE, f"{example.label}, predicted as {example.predicted}")
            picture.show_image(example.image)
            mark = "✓" if example.predicted == example.label else "✗"
            lines = (
                ElidedLabel(example.label, "caption"),
                ElidedLabel(f"{mark} {example.predicted}"),
            )
            for line in lines:
                line.setFixedWidth(_SIDE)
                line.setAlignment(CENTRE)
            self._examples.addWidget(panel(column(picture, *lines, gap=2)))
        self._examples.addStretch()
        self.changed.emit()

    def _show_problem(self, error: RobustLabError) -> None:
        self.notes.hide()
        if not isinstance(error, Undecided):
            self.problem.show_message(Message(str(error), "error"))
            return
        self.problem.show_message(Message(error.question, "warning"))
        for each in error.candidates:
            scores = f"{percent(each.accuracy)} clean, {percent(each.corrupted_accuracy)} corrupted"
            use = button(
                "Use this", partial(self._set, **each.options.model_dump(exclude_none=True))
            )
            use.setAccessibleName(f"Use {each.label}")
            label = ElidedLabel(each.label)
            self.candidates.addWidget(panel(row(label, Label(scores, "muted"), use, grow=label)))

    def _show_options(self) -> None:
        scalings = dict.fromkeys(filter(None, [*SCALINGS, self.options.scaling]))
        offered = {
            "scaling": [*((each, each) for each in scalings), ("Mean and deviation…", _OTHER)],
            "channels": [("RGB", "rgb"), ("BGR", "bgr")],
            "resize": [("Stretch", "stretch"), ("Centre crop", "crop")],
        }
        for name, choice in self._choices.items():
            choice.set_options([_AUTOMATIC, *offered[name]])
            choice.set_value(getattr(self.options, name))

    def _on_chosen(self, name: str, value: str | None) -> None:
        if value == _OTHER:
            label = "Means and deviations on 0..1, such as 0.49,0.48,0.45/0.25,0.24,0.26"
            value = dialogs.ask_text(self, "Input scaling", label, "") or self.options.scaling
        self._set(**{name: value})

    def _choose_classes(self) -> None:
        if path := dialogs.open_file(self, "The model's class names in order, one a line"):
            self._set(classes=str(path))

    def _ask_size(self) -> None:
        if side := dialogs.ask_text(self, "Input size", "The side of its input, in pixels", "224"):
            self._set(size=int(side) if side.strip().isdecimal() else side)

    def _set(self, **changes: Any) -> None:
        try:
            self.options = ModelOptions.checked(dict(self.options) | changes)
        except RobustLabError as error:
            self._show_options()
            self.problem.show_message(Message(str(error), "error"))
        else:
            self.check_on(self._dataset)
