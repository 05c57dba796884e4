"""Starting a fix, after asking for whatever it lacks."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from robustlab.files import file_name
from robustlab.fixing import FixRequest, can_train, has_training_images
from robustlab.study import Run

from ... import dialogs
from ...state import AppState


def fix_label(run: Run, model: str, subject: str) -> str:
    """With an ellipsis if a question follows."""
    if not can_train(run, model):
        return "Save the recipe…"
    return f"Fix {subject}{'' if has_training_images(run) else '…'}"


def start_fix(parent: QWidget, state: AppState, run: Run, request: FixRequest) -> None:
    assert request.model
    if not can_train(run, request.model):
        if folder := dialogs.open_folder(parent, "Choose where to save the recipe"):
            state.trainer.hand_over(run, request, folder / file_name(f"{request.model}-fix"))
    elif has_training_images(run):
        state.trainer.fix(run, request)
    elif data := dialogs.open_folder(parent, f"Choose the training images of {request.model}"):
        state.trainer.fix(run, replace(request, data=str(data)))
