import threading
from concurrent.futures import Future

import pytest

from robustlab.errors import RobustLabError
from robustlab.progress import Status
from ui.shell.progress_strip import advanced
from ui.worker import Outcome, Worker


@pytest.fixture
def worker():
    made = Worker("test")
    yield made
    made.stop()


@pytest.fixture
def gate():
    """Work that has begun once `gate.reached` is set, and ends when `gate` is."""
    event = threading.Event()
    event.reached = threading.Event()

    def work(progress):
        event.reached.set()
        while not event.wait(0.001):
            progress.check()
        return "gated"

    event.work = work
    return event


def drain(qtbot, worker):
    qtbot.waitUntil(lambda: not worker.jobs)


def test_work_is_done_elsewhere_and_reported_here_in_order(qtbot, worker):
    heard, here = [], threading.current_thread()

    def work(progress):
        progress.update("half", 1, 2)
        return threading.current_thread()

    def hear(what):
        heard.append((what, threading.current_thread()))

    worker.submit(work, hear, on_event=hear, on_end=lambda: hear("end"))
    drain(qtbot, worker)
    (status, thread, end), threads = zip(*heard, strict=True)
    assert (status, end) == (Status("half", 1, 2), "end")
    assert thread is not here and set(threads) == {here}


def test_each_job_ends_exactly_once_whatever_happens(qtbot, worker, gate):
    ends, errors = [], []
    worker.failed.connect(lambda error: errors.append(str(error)))

    def refuse(_):
        raise RobustLabError("No such file.")

    works = [gate.work, gate.work, refuse, lambda _: 1 / 0, lambda _: None]
    jobs = [worker.submit(work, on_end=lambda n=n: ends.append(n)) for n, work in enumerate(works)]
    gate.reached.wait()
    for job in (jobs[1], jobs[0], jobs[1]):
        job.cancel()
    drain(qtbot, worker)
    jobs[4].cancel()
    worker.stop()
    assert sorted(ends) == [0, 1, 2, 3, 4]
    assert [job.outcome.name for job in jobs] == [*["CANCELLED"] * 2, *["FAILED"] * 2, "DONE"]
    assert errors[0] == "No such file."
    assert "ZeroDivisionError" in errors[1] and "Show log" in errors[1]


@pytest.mark.parametrize(("live", "expected"), [(False, [9]), (True, ["gated", 9])])
def test_stale_previews_are_dropped(qtbot, worker, gate, live, expected):
    shown = []
    worker.submit(gate.work, shown.append, key="slider")
    gate.reached.wait()
    first_only = worker.submit(gate.work)
    for level in range(10):
        worker.submit(lambda _, level=level: level, shown.append, key="slider", live=live)
    gate.set()
    drain(qtbot, worker)
    assert shown == expected
    assert first_only.outcome is Outcome.DONE


def test_a_finished_result_is_dropped_if_it_went_stale_on_its_way(qtbot, worker):
    shown = []
    worker.submit(lambda _: "old", shown.append, key="image").future.result()
    worker.submit(lambda _: "new", shown.append, key="image")
    drain(qtbot, worker)
    assert shown == ["new"]


def test_work_waits_for_its_prerequisite_but_can_be_cancelled_meanwhile(qtbot):
    prerequisite, done = Future(), []
    worker = Worker("test", prerequisite=lambda: prerequisite)
    first, _ = (worker.submit(lambda _: prerequisite.done(), done.append) for _ in range(2))
    qtbot.waitUntil(first.future.running)
    first.cancel()
    qtbot.waitUntil(lambda: first.outcome is Outcome.CANCELLED)
    prerequisite.set_result(None)
    drain(qtbot, worker)
    worker.stop()
    assert done == [True]


def test_stopping_ends_every_job_and_refuses_more(worker, gate):
    jobs = [worker.submit(gate.work) for _ in range(3)]
    gate.reached.wait()
    worker.stop()
    jobs.append(worker.submit(gate.work))
    assert {job.outcome for job in jobs} == {Outcome.CANCELLED}


def test_time_left_ignores_the_warm_up_and_restarts_with_each_stage():
    stage = None
    for now, done in [(0, 0), (30, 1), (31, 11), (32, 21)]:
        stage = advanced(stage, Status("Training", done, 101), now)
    assert stage.seconds_left() == pytest.approx(8)
    assert advanced(stage, Status("Testing", 30, 101), 33).seconds_left() is None
