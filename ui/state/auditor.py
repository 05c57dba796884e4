"""The audit of the draft's dataset, and the review of what it found."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from robustlab.analysis import audit
from robustlab.data import Dataset
from robustlab.data.audit.review import Review, earlier_review
from robustlab.data.request import Action
from robustlab.errors import RobustLabError
from robustlab.progress import Event, Notice, Progress

from ..worker import Job, Worker
from .draft import Draft
from .messages import Messages


class Auditor(QObject):
    dataset: Dataset | None
    """The draft's, as it was before any decisions."""
    earlier: tuple[Path, int] | None
    """A saved review of these images that is not in use, and its number of decisions."""
    duplicates: audit.Duplicates | None
    description: audit.Description | None
    suspects: audit.Suspects | None
    layout: audit.Layout | None
    _plain_oddities: audit.Oddities | None
    _all_oddities: audit.Oddities | None
    _review: Review | None
    changed = Signal()
    """Findings have arrived or gone, or work has started or ended."""
    wanted = Signal()

    def __init__(
        self, draft: Draft, files: Worker, keras: Worker, messages: Messages, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._draft, self._files, self._keras, self._messages = draft, files, keras, messages
        self._jobs: dict[str, Job] = {}
        self._forget(None)
        draft.data_changed.connect(self._follow_draft)

    @property
    def review(self) -> Review:
        """Raises `RobustLabError` if the study's file of decisions can no longer be read."""
        assert self.dataset
        if self._review is None:
            self._review = Review(self.dataset, self._draft.study.data)
        return self._review

    @property
    def awaits_map(self) -> bool:
        return self._wants_map and self.is_working_on("description")

    def is_working_on(self, *parts: str) -> bool:
        return any(part in self._jobs and self._jobs[part].outcome is None for part in parts)

    def bring_up(self) -> None:
        """Have the audit shown and started, for data that may only just have opened."""
        self._follow_draft()
        self.wanted.emit()

    def start(self, *, may_download: bool) -> None:
        """Does what is still missing. The findings arrive one kind at a time."""
        dataset = self.dataset
        assert dataset
        if self.duplicates is None:
            self._submit("duplicates", self._files, partial(audit.audit_duplicates, dataset))
        if self._plain_oddities is None:
            self._submit("_plain_oddities", self._files, partial(audit.audit_oddities, dataset))
        self._describe(may_download)

    def start_map(self, *, may_download: bool) -> None:
        self._wants_map = True
        self._describe(may_download)
        self._go_on()

    def decide(self, rows: Sequence[int], action: Action, label: str = "") -> bool:
        """Whether it could be done."""
        return self._change(lambda: self.review.decide(rows, action, label))

    def use_earlier(self) -> None:
        """Decisions that were made since stay, and outrank the earlier ones."""
        assert self.earlier
        path, _ = self.earlier
        if self._draft.study.data.decisions is None:
            self.use_file(path)
        elif self._change(lambda: self.review.add_earlier(path)):
            self.earlier = None
            self.changed.emit()

    def undo(self) -> Sequence[int]:
        with self._messages.reporting():
            self._refuse_while_loading()
            rows = self.review.undo()
            self._apply()
            return rows
        return ()

    def use_file(self, path: Path) -> None:
        with self._messages.reporting():
            self._draft.use_decisions(str(path))
            self._review = self.earlier = None
            self.changed.emit()

    def _change(self, change: Callable[[], None]) -> bool:
        with self._messages.reporting():
            self._refuse_while_loading()
            change()
            try:
                self._apply()
            except RobustLabError:
                self.review.undo()
                raise
            return True
        return False

    def _refuse_while_loading(self) -> None:
        """The data that arrives would lack the change."""
        if self._draft.is_loading:
            raise RobustLabError("Data is being opened. Decide once that is done.")

    def _apply(self) -> None:
        self._draft.use_decisions(str(self.review.path) if self.review.decisions else None)

    def _describe(self, may_download: bool) -> None:
        dataset = self.dataset
        assert dataset

        def work(progress: Progress) -> audit.Description:
            backbone = audit.fetch_backbone(dataset, progress, may_download=may_download)
            return audit.describe(dataset, backbone, progress)

        if self.description is None:
            self._submit("description", self._keras, work)

    def _go_on(self) -> None:
        """Start whatever was waiting for the description."""
        if (description := self.description) is None:
            return
        if self.suspects is None:
            self.suspects = audit.audit_labels(description)
        if (plain := self._plain_oddities) is not None and self._all_oddities is None:
            self._submit("_all_oddities", self._files, lambda _: plain.with_outliers(description))
        if self._wants_map and not self.layout:
            self._wants_map = False
            self._submit("layout", self._files, partial(audit.lay_out, description))

    @property
    def oddities(self) -> audit.Oddities | None:
        return self._plain_oddities if self._all_oddities is None else self._all_oddities

    def _submit(self, part: str, worker: Worker, work: Callable[[Progress], Any]) -> None:
        """The result becomes the attribute called `part`."""

        def accept(result: object) -> None:
            setattr(self, part, result)
            self._go_on()

        if not self.is_working_on(part):
            self._jobs[part] = worker.submit(
                work, accept, title="Auditing", on_event=self._on_event, on_end=self.changed.emit
            )
            self.changed.emit()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._messages.info(event.text)

    def _follow_draft(self) -> None:
        shown = self._draft.dataset
        dataset = shown and (shown.unreviewed or shown)
        if dataset is None or (self.dataset and dataset.splits is self.dataset.splits):
            return
        self._forget(dataset)
        if dataset is shown:
            self.earlier = earlier_review(dataset)
        self.changed.emit()

    def _forget(self, dataset: Dataset | None) -> None:
        for job in self._jobs.values():
            job.cancel()
        self._jobs = {}
        self.dataset, self._wants_map = dataset, False
        self.earlier = self._review = self.duplicates = self.description = None
        self.suspects = self.layout = self._plain_oddities = self._all_oddities = None
