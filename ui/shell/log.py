"""The log, which takes the tracebacks that the window keeps from the user."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from robustlab.folders import user_folder

from ..theme import GAP
from ..widgets.controls import button
from ..widgets.frames import Dialog
from ..widgets.layout import column, row
from ..widgets.text import ElidedLabel


def log_file() -> Path:
    return user_folder() / "window.log"


def start_log() -> None:
    # Without a log, Python prints to the terminal, which is no reason not to start.
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), "a", 500_000, 1, encoding="utf-8")
        logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=[handler])
        logging.captureWarnings(True)


class LogDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Log")
        self.text = QPlainTextEdit(readOnly=True, placeholderText="Nothing has gone wrong.")
        self.text.setAccessibleName("Log")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        with suppress(OSError):
            self.text.setPlainText(log_file().read_text("utf-8", "replace"))
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        place = ElidedLabel(str(log_file()), "muted")
        copy = button("Copy", lambda: QApplication.clipboard().setText(self.text.toPlainText()))
        buttons = row(place, copy, button("Close", self.accept, role="primary"), grow=place)
        self.setLayout(column(self.text, buttons, margin=2 * GAP))
        self.resize(760, 440)
