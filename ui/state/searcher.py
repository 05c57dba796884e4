"""The search for training settings on the draft: running, stopped or finished."""

from PySide6.QtCore import QObject, Signal

from robustlab.errors import RobustLabError
from robustlab.progress import Event
from robustlab.study import Search, Trial, open_search, run_search, search_folder

from ..worker import Job, Worker
from .draft import Draft


class Searcher(QObject):
    changed = Signal()

    def __init__(self, draft: Draft, keras: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._draft, self._keras = draft, keras
        self._job: Job | None = None
        self._running: Trial | None = None
        self.search: Search | None = None

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    @property
    def trials(self) -> tuple[Trial, ...]:
        """Those that are saved, and the one under way."""
        saved = self.search.trials if self.search else ()
        is_new = self._running is not None and self._running.number > len(saved)
        return (*saved, self._running) if self._running and is_new else saved

    def look_up(self) -> None:
        """Take up what an earlier search found for the draft as it is now, if anything."""
        if self.is_busy:
            return
        study, dataset = self._draft.study, self._draft.dataset
        try:
            self.search = open_search(search_folder(study, dataset)) if dataset else None
        except RobustLabError:
            self.search = None

    def start(self) -> None:
        """Trials that were finished before are not trained again."""
        study, dataset = self._draft.study, self._draft.dataset
        if dataset is None or self.is_busy:
            return
        self._job = self._keras.submit(
            lambda progress: run_search(study, dataset, search_folder(study, dataset), progress),
            title=f"Search on {dataset.name}",
            on_event=self._follow,
            on_end=self._end,
        )
        self.changed.emit()

    def stop(self) -> None:
        if self._job:
            self._job.cancel()

    def _follow(self, event: Event) -> None:
        if isinstance(event, Search):
            self.search = event
        elif isinstance(event, Trial):
            self._running = event
        else:
            return
        self.changed.emit()

    def _end(self) -> None:
        self._job = self._running = None
        self.changed.emit()
