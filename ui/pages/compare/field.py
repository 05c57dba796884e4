"""The Field tab: the gap, the diagnosis, real photos beside simulated ones, and the fix."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit

from robustlab.analysis import ALL, Results
from robustlab.analysis.field import fix_outcomes
from robustlab.analysis.verdict.field import diagnosis_sentences, fix_sentences, gap_sentences
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.fixing import FixRequest, can_train, model_to_fix
from robustlab.images import Photos
from robustlab.report.charts import ImageGrid
from robustlab.report.charts.field import field_table, fix_table
from robustlab.report.charts.field_examples import field_examples
from robustlab.study.fields.records import FieldRecord

from ... import dialogs
from ...charts.cards import ChartGrid, ImagesCard
from ...charts.view import ChartView
from ...overrides import guarded
from ...state import AppState, Message
from ...widgets.card_grid import FULL_WIDTH
from ...widgets.controls import Choice, button, finish_editing
from ...widgets.frames import Card, EmptyState
from ...widgets.layout import STRETCH, column, panel, row
from ...widgets.message import InlineMessage
from ...widgets.result_pages import ResultsPanel, scrolled_in_gutter
from ...widgets.text import Label, Paragraphs, tooltip
from .fixing import fix_label, start_fix

_INVITATION = (
    "Drop a folder of photos from where the model is used, with or without labels. RobustLab says "
    "what is different about them, and can then train against exactly that."
)
_NO_FIX = {
    True: "None yet. Fix trains a copy of the model against the condition above, and tests it.",
    False: "RobustLab cannot train this model, but can save the recipe for your own training.",
}


@guarded
class FieldTab(ResultsPanel):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.setAcceptDrops(True)
        self._shown: FieldRecord | None = None
        self.empty = EmptyState(_INVITATION, "Add field photos…", self._choose_folder)
        self.field, self.model = (
            Choice[str]("Field set", letters=8),
            Choice[str]("Model", letters=9),
        )
        self.condition = QLineEdit(placeholderText="its weak spots on validation images")
        self.condition.setAccessibleName("Train against")
        self.condition.setToolTip(tooltip("The diagnosis, as a condition that you can edit."))
        self.fix = button("Fix", self._fix, role="primary")
        self.add = button("Add photos…", self._choose_folder, tip="Add another field set.")
        self.problem = InlineMessage()
        chosen = (self.field, self.add, Label("Train", "muted"), self.model)
        against = (Label("against", "muted"), self.condition, self.fix)
        self._controls = panel(row(*chosen, *against, grow=self.condition))
        self.steps = {name: Paragraphs() for name in ("gap", "diagnosis", "fix")}
        cards = (
            Card(f"{number}. The {name}", text)
            for number, (name, text) in enumerate(self.steps.items(), 1)
        )
        self._story = panel(column(*cards))
        self.examples = ImagesCard(self.comparison, ChartView(fit=True), links=False)
        self.tables = ChartGrid(self.comparison, FULL_WIDTH)
        findings = row(column(self._story, self.tables, STRETCH), grow=(3,))
        findings.addWidget(self.examples, 2, Qt.AlignmentFlag.AlignTop)
        parts = column(self._controls, self.problem, findings, self.empty, grow=(0, 0, 1, 100))
        self.body.addWidget(scrolled_in_gutter(parts), 1)
        self.field.chosen.connect(self.refresh)
        self.model.chosen.connect(self.refresh)
        self.condition.editingFinished.connect(self._show_examples)
        state.keras.jobs_changed.connect(self._follow_jobs)

    def draw(self, results: Results) -> None:
        home, run = results.within(ALL), results.run
        records, fixes = {f.name: f.record for f in run.fields}, fix_outcomes(home)
        self.empty.setVisible(not records)
        for part in self._controls, self._story, self.examples:
            part.setVisible(bool(records))
        self._offer_choices(results, list(records))
        record = records.get(self.field.value) if records else None
        if record != self._shown:
            self._shown = record
            self.condition.setText(record.remedy.chain if record and record.remedy.steps else "")
            self.condition.setCursorPosition(0)
        tables = [fix_table(home, each) for each in reversed(fixes)]
        self.tables.show_charts([*tables, field_table(home, record) if record else None])
        if record:
            model = self.model.value
            own = [each for each in fixes if model in (each.record.original, each.record.model)]
            self.steps["gap"].set_paragraphs(gap_sentences(home, record, model))
            self.steps["diagnosis"].set_paragraphs(diagnosis_sentences(home, record, model))
            said = [*fix_sentences(own[-1], home)] if own else [_NO_FIX[can_train(run, model)]]
            # The table below has the figures of the second sentence.
            self.steps["fix"].set_paragraphs([said[0], *said[2:]])
            self.fix.setText(fix_label(run, model, "the model"))
            self._show_examples()
        self._follow_jobs()

    def _offer_choices(self, results: Results, fields: list[str]) -> None:
        """A set that has just been added comes into view, and at first the recommended model."""
        run = results.run
        offered = [self.field.itemText(at) for at in range(self.field.count())]
        self.field.set_options((name, name) for name in fields)
        if fields and fields[-1] not in offered:
            self.field.set_value(fields[-1])
        models = list(dict.fromkeys(model.name for model in run.models))
        is_kept = self.model.count() and self.model.value in models
        self.model.set_options((name, name) for name in models)
        if models and not is_kept:
            self.model.set_value(model_to_fix(run))

    def _typed(self) -> Condition | None:
        """None, with a message, if it is no condition. The diagnosis keeps its name."""
        assert self._shown and self.results
        text, remedy = self.condition.text().strip(), self._shown.remedy
        try:
            condition = Condition.parse(text, self.results.conditions) if text else CLEAN
        except RobustLabError as error:
            self.problem.show_message(Message(str(error)))
            return None
        self.problem.show_message(None)
        return remedy if condition.steps == remedy.steps else condition

    def _show_examples(self) -> None:
        if not (self._shown and self.results) or (condition := self._typed()) is None:
            return
        build = partial(field_examples, self.results.run, self._shown, condition)

        def grid(images: Photos, _: int) -> ImageGrid:
            assert self.state.run_data.dataset
            return replace(build(self.state.run_data.dataset, images), large=True)

        self.examples.show_grid(grid, grows=False)

    def _fix(self) -> None:
        finish_editing()
        if not (self._shown and self.results) or (condition := self._typed()) is None:
            return
        request = FixRequest(
            self.model.value,
            against=() if condition in (CLEAN, self._shown.remedy) else (condition,),
            among=(self._shown.name,) if condition.steps else (),
        )
        start_fix(self, self.state, self.results.run, request)
        self._follow_jobs()

    def _follow_jobs(self) -> None:
        self.fix.setEnabled(not self.state.trainer.is_busy)

    def _choose_folder(self) -> None:
        if path := dialogs.open_folder(self, "Choose a folder of photos from the field"):
            self._add([path])

    def _add(self, paths: list[Path]) -> None:
        if self.results:
            self.state.trainer.add_fields(self.results.run, paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Anything but folders is left to the window."""
        event.setAccepted(bool(_folders(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self._add(_folders(event))


def _folders(event: QDropEvent) -> list[Path]:
    paths = (Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
    return [path for path in paths if path.is_dir()]
