"""Taking a model away: the format, int8 and "unsure", and then what the check found."""

from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from robustlab.analysis.thresholds import of_one_model, threshold_or_reason, usual_target
from robustlab.errors import RobustLabError
from robustlab.files import file_name
from robustlab.models.export.exporting import FORMATS, Export
from robustlab.progress import Progress
from robustlab.report.charts.exports import export_summary, export_table
from robustlab.study import Run
from robustlab.study.exporting import export_from_run

from . import dialogs
from .charts.view import ChartView
from .opening import show_folder
from .state import AppState
from .state.run_data import open_for_run, whereabouts
from .theme import GAP
from .widgets.accuracy_box import AccuracyBox
from .widgets.controls import Segments, button
from .widgets.frames import Dialog
from .widgets.layout import STRETCH, column, row
from .widgets.text import Label

_USES = {
    ".onnx": "For onnxruntime, on servers, on desktops and in browsers.",
    ".tflite": "For LiteRT, on phones and small devices.",
    ".keras": "For Keras 3, with built-in layers only.",
}


class ExportDialog(Dialog):
    def __init__(
        self, parent: QWidget, state: AppState, run: Run, name: str, target: float | None = None
    ) -> None:
        """With a `target` accuracy, the export says "unsure" from the start."""
        super().__init__(parent.window(), f"Export {name}")
        self._owner, self._state, self._run, self._name = parent.window(), state, run, name
        self._results = of_one_model(run, name, None)
        self._threshold: float | None = None
        self.format = Segments("Format", ((form.name, suffix) for suffix, form in FORMATS.items()))
        self._use = Label(role="muted")
        self.int8 = QCheckBox("Quantise to int8, for about a quarter of the size")
        self.unsure = QCheckBox("Say “unsure” as needed for an accuracy of")
        self.unsure.setChecked(target is not None)
        self.accuracy = AccuracyBox()
        self.accuracy.set_fraction(target or usual_target(self._results, name))
        self.sentence = Label(role="muted", wrap=True)
        self.sentence.setMinimumSize(60 * GAP, 3 * self.fontMetrics().lineSpacing())
        self.start = button("Export…", self._export)
        checked = "The file is checked against the model on test images before it is kept."
        self.lay_out(
            column(row(self.format, STRETCH), self._use),
            column(self.int8, row(self.unsure, self.accuracy, STRETCH), self.sentence),
            Label(checked, "caption"),
            actions=[self.start],
        )
        for signal in (self.format.chosen, self.unsure.toggled, self.accuracy.valueChanged):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        suffix, is_wanted = self.format.value, self.unsure.isChecked()
        self._use.setText(_USES[suffix])
        self.int8.setEnabled(FORMATS[suffix].has_int8)
        self.accuracy.setEnabled(is_wanted)
        found, sentence = None, ""
        if is_wanted:
            found, sentence = threshold_or_reason(self._results, self._name, self.accuracy.fraction)
        self._threshold = found.value if found else None
        self.sentence.setText(sentence)
        self.start.setEnabled(bool(found) or not is_wanted)

    def _export(self) -> None:
        state, run, name, suffix = self._state, self._run, self._name, self.format.value
        int8, threshold = self.int8.isEnabled() and self.int8.isChecked(), self._threshold
        offered = f"{file_name(name)}{'-int8' * int8}{suffix}"
        kinds = {suffix: f"{FORMATS[suffix].name} model"}
        if (path := dialogs.save_file(self, "Export the model", offered, kinds)) is None:
            return
        known, request = state.run_data.at_hand(run), whereabouts(run)

        def work(progress: Progress) -> Export:
            dataset = None
            # Only int8 cannot do without the images.
            with suppress(*() if int8 else (RobustLabError,)):
                found = known or open_for_run(request, progress, may_download=False)
                run.locate_test(found)
                dataset = found
            return export_from_run(
                run, run.model(name), dataset, path, progress, threshold=threshold, int8=int8
            )

        state.keras.submit(work, partial(_announce, self._owner, state), title=f"Export {name}")
        self.accept()


class CheckDialog(Dialog):
    """What an export lost."""

    def __init__(self, parent: QWidget, export: Export) -> None:
        super().__init__(parent, export.path.name)
        self.view = ChartView(fit=True)
        self.view.setMinimumWidth(80 * GAP)
        if table := export_table(export):
            self.view.set_chart(table)
        show = button("Show the file", partial(show_folder, export.path.parent))
        close = button("Close", self.accept, role="primary")
        parts = self.view, Label(export_summary(export), wrap=True), row(STRETCH, show, close)
        self.setLayout(column(*parts, gap=2 * GAP, margin=2 * GAP))


def _announce(parent: QWidget, state: AppState, export: Export) -> None:
    state.messages.info(export_summary(export), "Show", partial(show_folder, export.path.parent))
    if export.is_changed and export_table(export):
        CheckDialog(parent, export).open()
