"""What the window remembers. A damaged or missing value gives the default."""

from collections.abc import Iterable
from itertools import count, takewhile
from pathlib import Path
from typing import get_args

from PySide6.QtCore import QByteArray, QSettings

from robustlab.folders import user_folder

from .theme import Mode

_MOST_RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._file = QSettings(str(user_folder() / "window.ini"), QSettings.Format.IniFormat)

    @property
    def geometry(self) -> QByteArray:
        value = self._file.value("geometry")
        return value if isinstance(value, QByteArray) else QByteArray()

    @geometry.setter
    def geometry(self, value: QByteArray) -> None:
        self._store("geometry", value)

    @property
    def theme(self) -> Mode:
        modes: tuple[Mode, ...] = get_args(Mode)
        return next((mode for mode in modes if mode == self._text("theme")), "system")

    @theme.setter
    def theme(self, mode: Mode) -> None:
        self._store("theme", mode)

    @property
    def cpu_only(self) -> bool:
        return self._text("device") == "cpu"

    @cpu_only.setter
    def cpu_only(self, is_on: bool) -> None:
        self._store("device", "cpu" if is_on else "auto")

    @property
    def folder(self) -> Path:
        """Where file dialogs start."""
        return Path(self._text("folder") or Path.home())

    @folder.setter
    def folder(self, path: Path) -> None:
        self._store("folder", str(path))

    @property
    def last_run(self) -> Path | None:
        return Path(text) if (text := self._text("run")) else None

    @last_run.setter
    def last_run(self, folder: Path | None) -> None:
        self._store("run", str(folder or ""))

    @property
    def recent(self) -> list[Path]:
        return [Path(text) for text in self._texts("recent")]

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._store_texts("recent", map(str, list(dict.fromkeys(paths))[:_MOST_RECENT]))

    def add_recent(self, path: Path) -> None:
        self.recent = [path, *self.recent]

    def located(self, fingerprint: str) -> tuple[str, ...]:
        """Where the user found that dataset, which a read-only run cannot record itself."""
        return self._texts(f"located/{fingerprint}")

    def set_located(self, fingerprint: str, paths: Iterable[str]) -> None:
        self._store_texts(f"located/{fingerprint}", paths)

    def _texts(self, key: str) -> tuple[str, ...]:
        places = takewhile(self._file.contains, (f"{key}/{place}" for place in count()))
        return tuple(filter(None, map(self._text, places)))

    def _store_texts(self, key: str, texts: Iterable[str]) -> None:
        self._file.remove(key)
        for place, text in enumerate(texts):
            self._file.setValue(f"{key}/{place}", text)
        self._file.sync()

    def _text(self, key: str) -> str:
        value = self._file.value(key)
        return value if isinstance(value, str) and value.isprintable() else ""

    def _store(self, key: str, value: object) -> None:
        self._file.setValue(key, value)
        self._file.sync()
