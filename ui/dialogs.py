"""Every modal question. Call these as `dialogs.name(...)`, so that tests can answer them."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from .preferences import Preferences
from .widgets.text import literal


def save_file(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """Where to save; the user has agreed if that replaces a file.

    `kinds` maps suffixes to their names, as in {".png": "PNG image"}, and the path ends in one.
    """
    filters = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    text, chosen = QFileDialog.getSaveFileName(
        parent, title, str(Preferences().folder / name), ";;".join(filters)
    )
    path = _remembered(text)
    if path is None or path.suffix.lower() in kinds:
        return path
    # The dialog asked about the name as typed, not about this one.
    path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
    question = f"{path.name} already exists. Replace it?"
    return path if not path.exists() or confirm(parent, title, question, "Replace") else None


def open_file(parent: QWidget, title: str, kinds: str = "All files (*)") -> Path | None:
    return _remembered(
        QFileDialog.getOpenFileName(parent, title, str(Preferences().folder), kinds)[0]
    )


def open_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, str(Preferences().folder)))


def choose(parent: QWidget, title: str, question: str, *actions: str) -> str | None:
    """The action that the user chose, if any. Enter and Escape both decline."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    role = QMessageBox.ButtonRole
    buttons = {action: box.addButton(literal(action), role.AcceptRole) for action in actions}
    box.setDefaultButton(box.addButton("Cancel", role.RejectRole))
    box.exec()
    box.deleteLater()
    return next((action for action in actions if buttons[action] is box.clickedButton()), None)


def confirm(parent: QWidget, title: str, question: str, action: str) -> bool:
    return choose(parent, title, question, action) is not None


def ask_text(parent: QWidget, title: str, label: str, text: str) -> str | None:
    answer, accepted = QInputDialog.getText(parent, title, label, text=text)
    return answer if accepted else None


def _remembered(text: str) -> Path | None:
    if not text:
        return None
    Preferences().folder = Path(text).parent
    return Path(text)
