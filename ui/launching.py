"""Starting work that may need a question first: training, and bringing a model."""

from PySide6.QtWidgets import QWidget

from robustlab.study import Run
from robustlab.study.advice import backbone_download, uses_pretrained

from . import dialogs
from .opening import open_sheet
from .state import AppState

_SCRATCH = "Train from scratch"


def train_draft(parent: QWidget, state: AppState) -> None:
    draft = state.draft
    state.go_to("train")
    if draft.dataset and not draft.is_loading and _has_backbone(parent, state):
        state.trainer.start(draft.as_opened, draft.dataset)


def _has_backbone(parent: QWidget, state: AppState) -> bool:
    """Whether the pretrained weights, if the draft needs any, are here or may be fetched."""
    question = backbone_download(state.draft.study, state.draft.dataset)
    if question is None:
        return True
    actions = ["Download", "Use a folder…", *[_SCRATCH] * (not uses_pretrained(state.draft.study))]
    answer = dialogs.choose(parent, "Pretrained network", question, *actions)
    if answer == _SCRATCH:
        state.draft.edit(training={"network": "compact"})
        return True
    return answer == "Download" or (answer is not None and choose_backbone(parent, state))


def choose_backbone(parent: QWidget, state: AppState) -> bool:
    folder = dialogs.open_folder(parent, "Choose the folder that holds model.safetensors")
    if folder:
        state.draft.edit(training={"backbone": str(folder)})
    return folder is not None


def add_model_file(parent: QWidget, state: AppState, run: Run | None = None) -> None:
    """To `run`, by default the current one, whose images it is then tested on."""
    if run := run or state.runs.current:
        open_sheet(parent, state, (), run)
