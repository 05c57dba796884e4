"""Progress on stderr: a bar on a terminal, sparse lines anywhere else."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robustlab.models.device import Device
from robustlab.progress import Event, Notice, Progress, Status

_SECONDS_BETWEEN_LINES = 10


def say(text: str) -> None:
    """A remark for the person, kept out of the results on stdout."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def terminal_progress(listener: Callable[[Event], None] | None = None) -> Iterator[Progress]:
    """A handle that shows its events and that Ctrl+C cancels. `listener` hears them too."""
    devices: set[Device] = set()

    def on_event(event: Event) -> None:
        if isinstance(event, Status):
            show(event)
        elif isinstance(event, Notice):
            say(event.text)
        elif isinstance(event, Device) and event not in devices:
            devices.add(event)
            say(f"Device: {event.name}")
        if listener is not None:
            listener(event)

    progress = Progress(on_event)
    with _bar() if sys.stderr.isatty() else _lines() as show, _cancelled_by_interrupt(progress):
        yield progress


@contextmanager
def _cancelled_by_interrupt(progress: Progress) -> Iterator[None]:
    """The first Ctrl+C stops at the next safe point, and a second stops at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def on_interrupt(*_: object) -> None:
        progress.cancel()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def _lines() -> Iterator[Callable[[Status], None]]:
    stage, shown_at = "", 0.0

    def show(status: Status) -> None:
        nonlocal stage, shown_at
        if status.stage != stage:
            say(status.stage)
        elif status.total and time.monotonic() - shown_at > _SECONDS_BETWEEN_LINES:
            say(f"  {status.done / status.total:4.0%}  {status.detail}".rstrip())
        else:
            return
        stage, shown_at = status.stage, time.monotonic()

    yield show


@contextmanager
def _bar() -> Iterator[Callable[[Status], None]]:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def show(status: Status) -> None:
        if not bar.tasks or bar.tasks[0].description != status.stage:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(status.stage, total=None, detail="")
        task, total = bar.task_ids[0], status.total or None
        bar.update(task, completed=status.done, total=total, detail=status.detail)

    with bar:
        yield show
