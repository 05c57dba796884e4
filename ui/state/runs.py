"""The saved runs, and the one that is being looked at."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QFile, QObject, Signal

from robustlab.errors import RobustLabError
from robustlab.study import ListedRun, Run, example_folder, list_runs, open_run, rename_run
from robustlab.study.runs.run_folder import locked

from ..preferences import Preferences
from ..worker import Worker
from .messages import Messages


class Runs(QObject):
    list_changed = Signal()
    switched = Signal()
    """`current` is about other images now, or None. `changed` follows."""
    changed = Signal()
    """`current` is a new object: another run, or the same with more in it."""

    def __init__(self, worker: Worker, messages: Messages, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._messages = worker, messages
        self.current: Run | None = None

    @cached_property
    def listed(self) -> tuple[ListedRun, ...]:
        return list_runs()

    def relist(self) -> None:
        self._worker.submit(lambda _: list_runs(), self._list, key=(self, "list"), live=True)

    def _list(self, runs: tuple[ListedRun, ...]) -> None:
        self.listed = runs
        self.list_changed.emit()

    def is_current(self, folder: Path) -> bool:
        return self.current is not None and self.current.folder == folder

    def open(self, folder: Path, then: Callable[[], object] | None = None) -> None:
        """Read the run in the background and make it current."""

        def accept(run: Run) -> None:
            self._show_opened(run)
            if then:
                then()

        def refuse(error: RobustLabError) -> None:
            self._messages.error(error)
            self.relist()

        if folder not in [run.folder for run in self.listed]:
            # With no key, so that a new run is sure to be listed before it is current.
            self._worker.submit(lambda _: list_runs(), self._list)
        self._worker.submit(lambda _: open_run(folder), accept, key=self, on_error=refuse)

    def open_last(self) -> None:
        """The run of the last session if it still opens, and otherwise the example."""
        last = Preferences().last_run or example_folder()

        def fall_back(error: RobustLabError) -> None:
            if last.exists():
                self._messages.warning(f"The last run cannot be opened. {error}")
            self.open(example_folder())

        self._worker.submit(
            lambda _: open_run(last), self._show_opened, key=self, on_error=fall_back
        )

    def _show_opened(self, run: Run) -> None:
        self.show(run)
        if run.problems:
            self._messages.warning(" ".join(run.problems))

    def reread(self, folder: Path) -> None:
        """Take in what has been added to `folder`."""

        def accept(run: Run) -> None:
            if self.is_current(folder):
                self.show(run)

        self.relist()
        # Even if it is not current: an older reading of it may be about to become so.
        self._worker.submit(lambda _: open_run(folder), accept, key=(self, folder), live=True)

    def show(self, run: Run | None) -> None:
        before, self.current = self.current, run
        if not (before and run and before.folder == run.folder):
            Preferences().last_run = run.folder if run else None
        if not (before and run and before.dataset.fingerprint == run.dataset.fingerprint):
            self.switched.emit()
        self.changed.emit()

    def rename(self, folder: Path, title: str) -> None:
        self._worker.submit(
            lambda _: rename_run(open_run(folder), title), lambda run: self.reread(run.folder)
        )

    def delete(self, folder: Path) -> None:
        """Move the run to the system's trash."""
        with self._messages.reporting():
            with locked(folder):
                pass  # Refuses a run that another process is writing.
            if not QFile(str(folder)).moveToTrash():
                raise RobustLabError(f"There is no trash to move {folder} to, so it was kept.")
            self._worker.cancel((self, "list"))
            self._list(list_runs())
            if self.is_current(folder):
                self.show(None)
                self.open(next((r.folder for r in self.listed if r.manifest), example_folder()))
