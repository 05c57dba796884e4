"""The longest that the real window leaves a 10 ms timer waiting, from its first painting on.

    xvfb-run -a python tests/benchmarks/stalls.py train [DATA]
    xvfb-run -a python tests/benchmarks/stalls.py test MODEL DATA
    xvfb-run -a python tests/benchmarks/stalls.py open RUN

The job starts two seconds later, and then every page is visited.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[2]))

FIRST_CLICK_SECONDS = 2


def train(window, data="digits"):
    from robustlab.data import DataRequest

    state = window.state
    state.draft.open_data(DataRequest(paths=tuple(data.split(","))))
    yield "opening the data", lambda: state.is_idle
    training = {"effort": "quick", "epochs": 1 if len(state.draft.dataset.labels) > 9999 else 5}
    state.draft.edit(models=["clean", "mixed"], tests=["clean", "fog@3"], training=training)
    window.menus.actions["Start training"].trigger()
    yield "loading TensorFlow", lambda: state.trainer.device
    yield "training", lambda: not state.trainer.is_busy
    yield "drawing figures", lambda: state.is_idle


def test(window, model, data):
    from ui.model_sheet.sheet import ModelSheet
    from ui.opening import open_paths

    state = window.state
    open_paths(window, state, [Path(model), Path(data)])
    sheet = window.findChild(ModelSheet)
    yield "checking the model and the data", lambda: sheet.dataset and state.is_idle
    sheet._start()
    yield "testing", lambda: not state.trainer.is_busy
    yield "drawing figures", lambda: state.is_idle


def open_run(window, folder):
    from ui.opening import open_paths

    open_paths(window, window.state, [Path(folder)])
    yield "opening the run", lambda: window.state.is_idle


def pause(window, seconds=0.3):
    end = perf_counter() + seconds
    return lambda: perf_counter() > end and window.state.is_idle


def journey(window, job, arguments):
    from ui.pages import PAGES

    yield "starting", pause(window, FIRST_CLICK_SECONDS)
    yield from job(window, *arguments)
    yield "settling", pause(window)
    for page in PAGES:
        window.state.go_to(page.name)
        yield f"visiting {page.title}", pause(window)


def watch(window, steps):
    from PySide6.QtCore import Qt, QTimer

    gaps, timer = defaultdict(list), QTimer(window, timerType=Qt.TimerType.PreciseTimer)
    (name, is_done), last = next(steps), None

    def tick():
        nonlocal name, is_done, last
        if last:
            gaps[name].append(1000 * (perf_counter() - last))
        last = perf_counter()
        if is_done():
            name, is_done = next(steps, (None, None))
        if name is None:
            for step, each in (*gaps.items(), ("the worst stall", map(max, gaps.values()))):
                print(f"{step:<60}{max(each):8.1f}", flush=True)
            timer.stop()
            window.close()

    def fail(message):
        if message and message.kind == "error":
            print(message.text, file=sys.stderr, flush=True)
            os._exit(1)

    window.state.messages.posted.connect(fail)
    timer.timeout.connect(tick)
    timer.start(10)


def main():
    jobs = {"train": train, "test": test, "open": open_run}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("arguments", nargs="*")
    given = parser.parse_args()
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "8")
    from PySide6.QtWidgets import QApplication

    from ui import entry
    from ui.shell.window import MainWindow

    def start(window, path, start=MainWindow.start):
        start(window, path)
        while not window.windowHandle().isExposed():
            QApplication.processEvents()
        window.repaint()
        watch(window, journey(window, jobs[given.job], given.arguments))

    MainWindow.start = start
    del sys.argv[1:]
    entry.main()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROBUSTLAB_HOME"] = home
        main()
