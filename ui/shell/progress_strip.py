"""The one place where long work shows: stage, time left, device and Cancel."""

from dataclasses import dataclass
from time import monotonic

from PySide6.QtWidgets import QFrame, QProgressBar

from robustlab.progress import Event, Status
from robustlab.study import ModelStarted

from ..state import AppState
from ..theme import GAP
from ..widgets.controls import button
from ..widgets.frames import Throttle, restyle
from ..widgets.layout import row
from ..widgets.text import ElidedLabel, Label, tooltip
from ..worker import Job
from .pace import Pace, paced

_STEPS = 1000


@dataclass(frozen=True, slots=True)
class Stage:
    """The latest status, and the one from which its pace is measured."""

    status: Status
    time: float
    first_done: int
    first_time: float

    def seconds_left(self) -> float | None:
        done, spent = self.status.done - self.first_done, self.time - self.first_time
        if not self.status.total or done <= 0 or spent < 0.5:
            return None
        return (self.status.total - self.status.done) * spent / done


def advanced(stage: Stage | None, status: Status, now: float) -> Stage:
    # The first unit of a stage includes its warm-up, so the clock starts after it.
    if stage and stage.status.stage == status.stage and 0 < stage.status.done <= status.done:
        return Stage(status, now, stage.first_done, stage.first_time)
    return Stage(status, now, status.done, now)


def time_left(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s left"
    return f"{seconds / 60:.0f} min left" if seconds < 5400 else f"{seconds / 3600:.1f} h left"


class ProgressStrip(QFrame):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self._state = state
        self._stages: dict[Job, Stage] = {}
        self._paces: dict[Job, Pace] = {}
        self._shown: Job | None = None
        self.stage = ElidedLabel()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(220)
        self.left = Label(role="muted")
        self.left.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 min left"))
        self._waiting = Label(role="muted")
        self.device = Label(role="badge")
        self.cancel = button("Cancel", self._cancel, role="flat", tip="Finished models are kept.")
        parts = (self.stage, self._waiting, self._bar, self.left, self.device, self.cancel)
        margin = (2 * GAP, GAP * 3 // 4, GAP, GAP * 3 // 4)
        self.setLayout(row(*parts, gap=2 * GAP, margin=margin, grow=self.stage))
        self.setFixedHeight(self.sizeHint().height())
        # Work reports far more often than anyone can read.
        self._redraw = Throttle(self, 80, self._draw)
        for worker in state.workers:
            worker.reported.connect(self._on_reported)
            worker.jobs_changed.connect(self._redraw.ask)
        self._draw()

    def _on_reported(self, job: Job, event: Event) -> None:
        if isinstance(event, Status):
            self._stages[job] = advanced(self._stages.get(job), event, monotonic())
        elif isinstance(event, ModelStarted):
            self._paces[job] = paced(self._paces.get(job), event, monotonic())
        self._redraw.ask()

    def _draw(self) -> None:
        # Loading comes first: it is brief, and it is what the user has just asked for.
        jobs = [job for w in (self._state.files, self._state.keras) for job in w.jobs if job.title]
        self._stages = {job: self._stages[job] for job in jobs if job in self._stages}
        self._paces = {job: self._paces[job] for job in jobs if job in self._paces}
        self._shown = job = jobs[0] if jobs else None
        for widget in (self._bar, self.left, self.cancel):
            widget.setVisible(job is not None)
        self._waiting.setText(f"{len(jobs) - 1} more in the queue" if len(jobs) > 1 else "")
        restyle(self.stage, "role", "" if job else "muted")
        self._draw_device()
        if job is None:
            self.stage.setText("Ready")
            return
        stage = self._stages.get(job)
        status = stage.status if stage else Status(job.title)
        seconds = stage.seconds_left() if stage else None
        if pace := self._paces.get(job):
            seconds = pace.seconds_left(seconds, monotonic())
        text = ", ".join(filter(None, (status.stage, status.detail)))
        self.stage.setText("Cancelling…" if job.progress.cancelled else text)
        self.cancel.setEnabled(not job.progress.cancelled)
        # How long the jobs that wait will take is not known until they start.
        bound = "over " if len(jobs) > 1 else ""
        self.left.setText("" if seconds is None else bound + time_left(seconds))
        self._bar.setRange(0, _STEPS if status.total else 0)
        self._bar.setValue(_STEPS * status.done // max(1, status.total))

    def _draw_device(self) -> None:
        device = self._state.trainer.device
        self.device.setVisible(device is not None)
        if device:
            self.device.setText(device.name)
            self.device.setToolTip(tooltip(f"Networks run on the {device.name}. {device.reason}"))

    def _cancel(self) -> None:
        if self._shown:
            self._shown.cancel()
            self._draw()
