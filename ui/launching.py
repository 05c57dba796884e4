"""Starting work that may need a question first: training, and bringing or taking a model."""

from functools import partial
from pathlib import Path
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from robustlab.files import file_name
from robustlab.models.export import export_model
from robustlab.models.recipe import ClassOrder, ModelFile, Recipe, Scaling
from robustlab.study import Run, find_recipe, open_model
from robustlab.study.advice import backbone_download

from . import dialogs
from .opening import show_folder
from .state import AppState
from .theme import GAP
from .widgets.controls import Choice, button
from .widgets.layout import STRETCH, column, form, row
from .widgets.text import Label

_KERAS_FILE = {".keras": "Keras model"}


def train_draft(parent: QWidget, state: AppState) -> None:
    draft = state.draft
    state.go_to("train")
    if draft.dataset and not draft.is_loading and _has_backbone(parent, state):
        state.trainer.start(draft.as_opened, draft.dataset)


def _has_backbone(parent: QWidget, state: AppState) -> bool:
    """Whether the pretrained weights, if the draft needs any, are here or may be fetched."""
    question = backbone_download(state.draft.study)
    if question is None:
        return True
    answer = dialogs.choose(parent, "Pretrained network", question, "Download", "Use a folder…")
    return answer == "Download" or (answer is not None and choose_backbone(parent, state))


def choose_backbone(parent: QWidget, state: AppState) -> bool:
    folder = dialogs.open_folder(parent, "Choose the folder that holds model.safetensors")
    if folder:
        state.draft.edit(training={"backbone": str(folder)})
    return folder is not None


def add_model_file(parent: QWidget, state: AppState, run: Run | None = None) -> None:
    if path := dialogs.open_file(parent, "Add a model", "Models (*.keras *.onnx);;All files (*)"):
        state.extend(models=[find_recipe(str(path))], run=run)


def save_model(parent: QWidget, state: AppState, run: Run, name: str) -> None:
    path = dialogs.save_file(parent, "Export the model", f"{file_name(name)}.keras", _KERAS_FILE)
    if path is None:
        return

    def announce(script: Path) -> None:
        text = f"Saved {path.name}, which needs only Keras. {script.name} shows how to use it."
        state.messages.info(text, "Show", partial(show_folder, path.parent))

    state.keras.submit(
        lambda progress: export_model(open_model(run, name, None, progress), path),
        announce,
        title=f"Export {name}",
    )


class ReadingDialog(QDialog):
    """Overrides how a model file's input is scaled and its outputs are ordered."""

    def __init__(self, parent: QWidget, state: AppState, run: Run, recipe: Recipe) -> None:
        super().__init__(parent)
        self.setWindowTitle("How to read the model")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert recipe.file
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
        self.add = button("Add to the run", self._add, role="primary")
        self.add.setDefault(True)
        self.setLayout(
            column(
                Label(about, "muted", wrap=True),
                form(("Input scaling", self.scaling), ("Class order", self.order)),
                row(STRETCH, button("Cancel", self.reject), self.add),
                gap=2 * GAP,
                margin=2 * GAP,
            )
        )

    def _add(self) -> None:
        scaling, order = self.scaling.value, self.order.value
        file = ModelFile(path=self._file.path, scaling=scaling, class_order=order)
        if file != self._file:
            reading = ", ".join(filter(None, (scaling, order))) or "automatic"
            self._extend(models=[Recipe(name=f"{self._name[:160]} ({reading})", file=file)])
        self.accept()
