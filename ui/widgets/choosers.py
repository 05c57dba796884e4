"""Choosing the run, the model and the condition that a page of results shows."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from robustlab.analysis import Results
from robustlab.corruptions import Condition
from robustlab.report.charts import Selection
from robustlab.report.charts.highlights import telling_condition

from ..icons import icon
from ..state import AppState, Comparison
from .controls import Choice
from .text import tooltip


class RunChooser(Choice[Path]):
    def __init__(self, state: AppState) -> None:
        super().__init__("Run", letters=27)
        self._runs = state.runs
        self.chosen.connect(state.runs.open)
        state.runs.list_changed.connect(self._fill)
        state.runs.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        titles = {
            run.folder: f"{run.manifest.title} · "
            + ("example" if run.is_example else f"{run.manifest.created:%d %b %H:%M}")
            for run in self._runs.listed
            if run.manifest
        }
        current = self._runs.current
        if current:
            titles.setdefault(current.folder, current.title)
        self.set_options((title, folder) for folder, title in titles.items())
        if current:
            self.set_value(current.folder)


class ConditionChoice(Choice[Condition]):
    def __init__(self, *, attacks: bool = False) -> None:
        super().__init__("Condition", letters=18)
        self._has_attacks = attacks
        self.setToolTip(tooltip("What was done to the test images."))
        self._offered: tuple[Condition, ...] = ()
        self._data = ""

    def follow(self, results: Results, model: str | None = None) -> Condition:
        """Offer what was scored, for one model or any, and keep the choice if it is among that."""
        tests = results.conditions + results.attacks * self._has_attacks
        offered = tuple(c for c in tests if not model or results.scored(model, c))
        data = results.run.dataset.fingerprint
        if (offered, data) != (self._offered, self._data):
            is_kept = data == self._data and self.value in offered
            self._offered, self._data = offered, data
            self.set_options((str(condition), condition) for condition in offered)
            if not is_kept:
                self.set_value(telling_condition(results))
        return self.value


class ModelChoice(Choice[str]):
    def __init__(self, name: str = "Model") -> None:
        super().__init__(name, letters=14)
        self._offered: tuple[str, ...] = ()

    def follow(self, models: tuple[str, ...], fallback: str | None = None) -> str:
        if models != self._offered:
            is_kept = bool(self._offered) and self.value in models
            self._offered = models
            self.set_options((model, model) for model in models)
            if fallback and not is_kept:
                self.set_value(fallback)
        return self.value


class TrainAgainst(QPushButton):
    """Shown while a model is weak under the condition that is being looked at."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(icon("train", "accent"), " Train against this")
        self._comparison = comparison
        self._condition: Condition | None = None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(True)
        self.clicked.connect(self._train)

    def offer(self, *shown: Selection) -> None:
        self._condition = next((s.condition for s in shown if self._comparison.is_weak(s)), None)
        self.setVisible(self._condition is not None)
        self.setToolTip(
            tooltip(f"Train one more model on {self._condition} and add it to the comparison.")
        )

    def _train(self) -> None:
        if self._condition is not None:
            self._comparison.train_against(self._condition)
            self.offer()
