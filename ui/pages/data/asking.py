"""Asking before an audit downloads its network."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from robustlab.analysis.audit import download_needed

from ... import dialogs
from ...state.auditor import Auditor

_YES, _NO = "Download", "Do without"


def start_after_asking(parent: QWidget, auditor: Auditor, start: Callable[..., None]) -> None:
    assert auditor.dataset
    is_settled = auditor.description or auditor.is_working_on("description")
    question = None if is_settled else download_needed(auditor.dataset)
    if answer := dialogs.choose(parent, "Download", question, _YES, _NO) if question else _NO:
        start(may_download=answer == _YES)
