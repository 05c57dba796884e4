"""Starting work that may need a question first: training, and bringing or taking a model."""

from PySide6.QtWidgets import QWidget

from robustlab.models.recipe import Recipe
from robustlab.study import Run, find_recipe

from . import dialogs
from .state import AppState


def train_draft(parent: QWidget, state: AppState) -> None:
    draft = state.draft
    state.go_to("train")
    if draft.dataset and not draft.is_loading:
        state.messages.clear()
        state.trainer.start(draft.study, draft.dataset)


def add_model_file(parent: QWidget, state: AppState, run: Run | None = None) -> None:
    if path := dialogs.open_file(parent, "Add a model", "Models (*.keras *.onnx);;All files (*)"):
        state.extend(models=[find_recipe(str(path))], run=run)


def rescale_model(parent: QWidget, state: AppState, run: Run, recipe: Recipe) -> None:
    raise NotImplementedError


def export_model(parent: QWidget, state: AppState, run: Run, name: str) -> None:
    raise NotImplementedError
