"""Background work: one thread, one queue, and callbacks on the GUI thread."""

import logging
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Event, Progress

_log = logging.getLogger(__name__)


class Outcome(Enum):
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(eq=False)
class Job:
    title: str
    """What the progress strip and the queue call it. A job with no title is not shown."""
    key: Hashable
    on_done: Callable[[Any], object] | None
    on_error: Callable[[RobustLabError], object] | None
    on_event: Callable[[Event], object] | None
    on_end: Callable[[], object] | None
    progress: Progress = field(init=False)
    future: Future[Any] = field(init=False)
    outcome: Outcome | None = None

    def cancel(self) -> None:
        """From here on, only `on_end` and events already on their way are delivered."""
        self.progress.cancel()
        self.future.cancel()


class Worker(QObject):
    """Runs jobs in turn. Each ends exactly once: done, failed or cancelled."""

    jobs_changed = Signal()
    reported = Signal(object, object)
    """A job and one of its events."""
    failed = Signal(object)
    """The `RobustLabError` of a job that has no `on_error`."""
    _posted = Signal()

    def __init__(
        self,
        name: str,
        parent: QObject | None = None,
        *,
        prerequisite: Callable[[], Future[None]] | None = None,
    ) -> None:
        """`prerequisite` is started with the first job, and no work begins before it has ended."""
        super().__init__(parent)
        self._prerequisite = cache(prerequisite) if prerequisite else None
        self.jobs: list[Job] = []
        """The running job, then those that wait."""
        # Not a QThread: its stack is too small for BLAS on macOS, and it aborts if left running.
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"robustlab-{name}")
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._stopped = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit[Result](
        self,
        work: Callable[[Progress], Result],
        on_done: Callable[[Result], object] | None = None,
        *,
        title: str = "",
        key: Hashable = None,
        live: bool = False,
        on_error: Callable[[RobustLabError], object] | None = None,
        on_event: Callable[[Event], object] | None = None,
        on_end: Callable[[], object] | None = None,
    ) -> Job:
        """Queue `work`, which must not touch a widget.

        It cancels earlier jobs with the same `key`. If `live`, one that has begun may still
        deliver, so a picture keeps following a slider that moves faster than the work.
        """
        if key is not None:
            self.cancel(key, spare_started=live)
        job = Job(title, key, on_done, on_error, on_event, on_end)
        job.progress = Progress(lambda event: self._post(partial(self._report, job, event)))
        if self._stopped:
            job.future, job.outcome = Future(), Outcome.CANCELLED
            return job
        awaited = [self._prerequisite()] if self._prerequisite else []
        job.future = self._executor.submit(_run, work, job.progress, awaited)
        self.jobs.append(job)
        job.future.add_done_callback(lambda _: self._post(partial(self._end, job)))
        self.jobs_changed.emit()
        return job

    def run_unseen(self, work: Callable[[], None]) -> Future[None]:
        """Queue `work` outside the jobs: it cannot be cancelled, and reports nothing."""
        return self._executor.submit(work)

    def cancel(self, key: Hashable, *, spare_started: bool = False) -> None:
        for job in self.jobs:
            if job.key == key and (job.future.cancel() or not spare_started):
                job.cancel()

    def cancel_all(self) -> None:
        for job in reversed(self.jobs):
            job.cancel()

    def stop(self) -> None:
        """Cancel everything and wait for the thread to end."""
        self._stopped = True
        self.cancel_all()
        self._executor.shutdown()
        self._deliver()

    def _post(self, delivery: Callable[[], None]) -> None:
        self._inbox.put(delivery)
        self._posted.emit()

    def _deliver(self) -> None:
        # Only what is there now: a callback that queues more work must not starve painting.
        for _ in range(self._inbox.qsize()):
            if not self._inbox.empty():
                self._inbox.get()()

    def _report(self, job: Job, event: Event) -> None:
        if job.on_event:
            job.on_event(event)
        self.reported.emit(job, event)

    def _end(self, job: Job) -> None:
        self.jobs.remove(job)
        error = Cancelled() if job.progress.cancelled else job.future.exception()
        try:
            if isinstance(error, Cancelled):
                job.outcome = Outcome.CANCELLED
            elif error:
                job.outcome = Outcome.FAILED
                (job.on_error or self.failed.emit)(explained(error))
            else:
                job.outcome = Outcome.DONE
                if job.on_done:
                    job.on_done(job.future.result())
        finally:
            # The job and its progress refer to each other, which would keep a large result alive.
            job.future = Future()
            if job.on_end:
                job.on_end()
            self.jobs_changed.emit()


def _run[Result](
    work: Callable[[Progress], Result], progress: Progress, awaited: list[Future[None]]
) -> Result:
    while wait(awaited, timeout=0.05).not_done:
        progress.check()
    return work(progress)


def explained(error: BaseException) -> RobustLabError:
    """`error` as a sentence for the user. A bug's traceback goes to the log."""
    if isinstance(error, RobustLabError):
        return error
    if isinstance(error, MemoryError):
        return RobustLabError("There is not enough memory. Try a smaller working size.")
    _log.error("Unexpected error", exc_info=error)
    return RobustLabError(
        f"Something went wrong ({type(error).__name__}). Help > Show log has the details."
    )
