"""The settings that most studies leave alone."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QLineEdit, QSpinBox

from robustlab.errors import RobustLabError
from robustlab.models.pretrained.weights import MEGABYTES
from robustlab.models.training.options import NetworkName, Training
from robustlab.study.advice import uses_pretrained

from ...launching import choose_backbone
from ...overrides import guarded
from ...state import AppState
from ...theme import GAP
from ...widgets.controls import Choice
from ...widgets.frames import Card
from ...widgets.layout import form, row
from ...widgets.text import tooltip

_AUTOMATIC = "Automatic"
_NETWORKS = {"auto": "Automatic, by a short trial"}
_FOLDER = ""


@guarded
class _Number(QSpinBox):
    def __init__(self, lowest: int, highest: int, *, lowest_text: str = "", tip: str) -> None:
        super().__init__(minimum=lowest, maximum=highest)
        self.setKeyboardTracking(False)
        self.setSpecialValueText(lowest_text)
        self.setToolTip(tooltip(tip))

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the page past it must not change the study.
        event.ignore()


class AdvancedSettings(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._draft = state, state.draft
        self.network = Choice(
            "Network",
            [(_NETWORKS.get(name, name.capitalize()), name) for name in get_args(NetworkName)],
        )
        self.method = Choice("Method", [("Fast", "fast"), ("Plain, as published", "plain")])
        self.method.setToolTip(
            tooltip("Plain is Adam at a fixed rate, with corruption drawn once.")
        )
        self.seed = _Number(0, 2**31 - 1, tip="The same seed gives the same results.")
        self.repeats = _Number(1, 100, tip="Train each model this often, to see how much is luck.")
        self.epochs = _Number(0, 10_000, lowest_text=_AUTOMATIC, tip="Passes over the images.")
        self.batch_size = _Number(1, 8192, lowest_text=_AUTOMATIC, tip="Images in one step.")
        self.learning_rate = QLineEdit(placeholderText=_AUTOMATIC)
        self.backbone = Choice[str | None]("Pretrained weights")
        self.backbone.chosen.connect(self._on_backbone_chosen)
        left = form(
            ("Network", self.network),
            ("Method", self.method),
            ("Seed", self.seed),
            ("Repeats", self.repeats),
        )
        right = form(
            ("Epochs", self.epochs),
            ("Batch size", self.batch_size),
            ("Learning rate", self.learning_rate),
            ("Weights", self.backbone),
        )
        self.body.addLayout(row(left, right, gap=3 * GAP, grow=(1, 1)))
        self.network.chosen.connect(partial(self._train_with, "network"))
        self.method.chosen.connect(partial(self._train_with, "method"))
        self.seed.valueChanged.connect(lambda seed: self._edit(seed=seed))
        self.repeats.valueChanged.connect(lambda repeats: self._edit(repeats=repeats))
        self.epochs.valueChanged.connect(lambda count: self._train_with("epochs", count or None))
        self.batch_size.valueChanged.connect(
            lambda size: self._train_with("batch_size", size if size > 1 else None)
        )
        self.learning_rate.editingFinished.connect(
            lambda: self._train_with("learning_rate", self.learning_rate.text().strip() or None)
        )

    def refresh(self) -> None:
        study = self._draft.study
        training = study.training
        self.network.set_value(training.network)
        known = dict.fromkeys(filter(None, (*MEGABYTES, training.backbone)))
        named = ((Path(name).name, name) for name in known)
        self.backbone.set_options([(_AUTOMATIC, None), *named, ("From a folder…", _FOLDER)])
        self.backbone.set_value(training.backbone)
        self.backbone.setEnabled(uses_pretrained(study) or training.network == "auto")
        self.method.set_value(training.method)
        for box, value in (
            (self.seed, study.seed),
            (self.repeats, study.repeats),
            (self.epochs, training.epochs or 0),
            (self.batch_size, training.batch_size or 0),
        ):
            with QSignalBlocker(box):
                box.setValue(value)
        self.learning_rate.setText(f"{training.learning_rate:g}" if training.learning_rate else "")

    def summary(self) -> str:
        """What differs from the defaults, so that a folded setting is never a surprise."""
        study = self._draft.study
        usual = Training(effort=study.training.effort, backbone=study.training.backbone)
        changed = [(name, value) for name, value in study.training if value != getattr(usual, name)]
        changed += [("seed", study.seed)] * bool(study.seed)
        changed += [("repeats", study.repeats)] * (study.repeats > 1)
        return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in changed)

    def _on_backbone_chosen(self, backbone: str | None) -> None:
        if backbone != _FOLDER:
            self._train_with("backbone", backbone)
        elif not choose_backbone(self, self._state):
            self.refresh()

    def _train_with(self, name: str, value: object) -> None:
        self._edit(training={name: value})

    def _edit(self, **fields: Any) -> None:
        try:
            self._draft.edit(**fields)
        except RobustLabError as error:
            self._state.messages.error(error)
            self.refresh()
