"""Saving an audit's findings and decisions, and opening decisions from a file."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from robustlab.analysis.audit import Duplicates, Oddities, Suspects, refuse_place_in_data
from robustlab.data.audit.decisions import write_decisions

from .... import dialogs
from ....state import AppState

_CSV = {".csv": "CSV"}


def fill_files_menu(parent: QWidget, state: AppState, menu: QMenu) -> None:
    auditor = state.auditor
    for text, found in (
        ("twins", auditor.duplicates),
        ("suspect labels", auditor.suspects),
        ("odd images", auditor.oddities),
    ):
        action = menu.addAction(f"Save the {text}…", partial(_save_findings, parent, state, found))
        action.setEnabled(found is not None)
    menu.addSeparator()
    action = menu.addAction("Save the decisions…", partial(_save_decisions, parent, state))
    action.setEnabled(bool(auditor.review.decisions))
    menu.addAction("Use a file of decisions…", partial(_use_file, parent, state))


def _save_findings(
    parent: QWidget, state: AppState, found: Duplicates | Suspects | Oddities | None
) -> None:
    assert found is not None
    if path := dialogs.save_file(parent, "Save the findings", found.file_name, _CSV):
        with state.messages.reporting():
            refuse_place_in_data(path, state.draft.study.data)
            state.files.submit(
                lambda _: found.save(path),
                lambda _: state.messages.info(f"Saved {path}"),
                title=f"Saving {path.name}",
            )


def _save_decisions(parent: QWidget, state: AppState) -> None:
    if path := dialogs.save_file(parent, "Save the decisions", "decisions.csv", _CSV):
        with state.messages.reporting():
            write_decisions(path, state.auditor.review.decisions)
            state.messages.info(f"Saved {path}")


def _use_file(parent: QWidget, state: AppState) -> None:
    if path := dialogs.open_file(parent, "Use a file of decisions", "CSV (*.csv)"):
        state.auditor.use_file(path)
