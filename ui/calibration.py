"""Inspect's Calibration tab: how far a confidence can be believed, and what "unsure" would buy."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from robustlab.analysis import Results
from robustlab.analysis.calibration import why_no_confidence
from robustlab.analysis.thresholds import threshold_or_reason, usual_target
from robustlab.corruptions import CLEAN, Condition
from robustlab.report.charts.calibration import (
    answered_curves,
    calibration_table,
    reliability_diagram,
)
from robustlab.study.exporting import why_not_exportable

from .charts.cards import ChartCard
from .charts.view import ChartView
from .exporting import ExportDialog
from .state import AppState
from .theme import CARD_GAP
from .widgets.accuracy_box import AccuracyBox
from .widgets.controls import button
from .widgets.frames import EmptyState
from .widgets.layout import column, panel, row, stacked
from .widgets.text import Label, tooltip

_NO_ATTACKS = "An attack stops at its first mistake, however unsure, so it is left out here."


class CalibrationTab(QWidget):
    clicked = Signal(object)
    """The `Selection` of a row of the table."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._shown: tuple[Results, str, Condition] | None = None
        self._is_asked = False
        """Until the user sets an accuracy, each model gets one that suits it."""
        self.accuracy, self.sentence = AccuracyBox(), Label(role="muted", wrap=True)
        self.export = button("Export with it…", self._export)
        self.reliability, self.answered, self.table = ChartView(), ChartView(), ChartView()
        self.empty = EmptyState()
        charts = [ChartCard(None, view) for view in (self.reliability, self.answered)]
        asked = (Label("Accuracy wanted"), self.accuracy, self.sentence, self.export)
        content = column(
            row(*asked, grow=self.sentence),
            row(*charts, gap=CARD_GAP, grow=(1, 1)),
            ChartCard(None, self.table),
            gap=CARD_GAP,
            grow=(0, 3, 2),
        )
        self._stack = stacked(panel(content), self.empty)
        self.setLayout(column(self._stack))
        self.table.clicked.connect(self.clicked)
        self.accuracy.valueChanged.connect(self._on_asked)
        state.runs.switched.connect(self._forget)

    def show_for(self, results: Results, model: str, condition: Condition) -> None:
        self._shown = results, model, condition
        reason = why_no_confidence(results, model)
        self._stack.setCurrentIndex(int(reason is not None))
        if reason:
            self.empty.say(reason)
            return
        if not self._is_asked:
            with QSignalBlocker(self.accuracy):
                self.accuracy.set_fraction(usual_target(results, model))
        threshold, sentence = threshold_or_reason(results, model, self.accuracy.fraction)
        self.sentence.setText(f"{sentence} {_NO_ATTACKS}" if condition.attack else sentence)
        refusal = why_not_exportable(results.model(model).repeats[0])
        self.export.setEnabled(bool(threshold) and not refusal)
        self.export.setToolTip(tooltip(refusal or "Export this model with this threshold inside."))
        conditions = (CLEAN, condition.before_attack)
        self.reliability.set_chart(reliability_diagram(results, model, conditions), "Reliability")
        curves = answered_curves(results, model, conditions, threshold)
        self.answered.set_chart(curves, "Accuracy by fraction answered")
        self.table.set_chart(calibration_table(results, model, threshold), "Each condition (%)")

    def _on_asked(self) -> None:
        self._is_asked = True
        if self._shown:
            self.show_for(*self._shown)

    def _export(self) -> None:
        if self._shown:
            model = self._shown[0].model(self._shown[1])
            target = self.accuracy.fraction
            ExportDialog(self, self._state, model.run, model.recipe.name, target).open()

    def _forget(self) -> None:
        self._shown, self._is_asked = None, False
