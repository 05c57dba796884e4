"""How long the window keeps people waiting.

    xvfb-run -a python tests/benchmarks/window.py [DATA ...]

With no DATA it measures the start, and the embedded digits. Each DATA is a path or a dataset's
name; join several with commas to combine them. Large data is trained on for one epoch only,
since it is the window that is measured.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from robustlab.data import DataRequest, Split  # noqa: E402
from robustlab.report.charts import Selection  # noqa: E402
from ui.charts.plot import Plot  # noqa: E402
from ui.pages import PAGES  # noqa: E402
from ui.shell.application import share_interpreter  # noqa: E402
from ui.shell.window import MainWindow  # noqa: E402
from ui.state import AppState  # noqa: E402
from ui.turns import Steps  # noqa: E402

IMAGES_TRAINED_ON = 15_000
TESTS = ("clean", "gaussian-noise=50", "gaussian-noise=100", "rotate=90", "rotate=180")
SET_UP, RESULTS = PAGES[:4], PAGES[4:]

EMPTY_WINDOW = """
import os, pyqtgraph
application = pyqtgraph.mkQApp()
window = pyqtgraph.PlotWidget()
window.resize(1280, 720)
window.show()
while not window.windowHandle().isExposed():
    application.processEvents()
window.repaint()
os._exit(0)
"""
# The real entry point, until the example run has been loaded.
OUR_WINDOW = """
import gc, os, time
from ui import entry
gc.disable()  # As the entry point does before it imports the window.
from PySide6.QtWidgets import QApplication
from ui.shell import window
def start(self, path, start=window.MainWindow.start):
    start(self, path)
    while not (self.windowHandle().isExposed() and self.state.comparison.results):
        QApplication.processEvents()
        time.sleep(0.002)
    QApplication.processEvents()
    self.repaint()
    os._exit(0)
window.MainWindow.start = start
entry.main()
"""


def report(what, seconds, target=""):
    median, p99, worst = 1000 * np.percentile(seconds, [50, 99, 100])
    print(f"{what:<44}{median:8.1f}{p99:8.1f}{worst:8.1f}   {target}", flush=True)


def timed(act):
    start = perf_counter()
    act()
    return perf_counter() - start


def measure_start():
    commands = {
        "empty PySide6 + pyqtgraph window": ["-c", EMPTY_WINDOW],
        "first window, with the example loaded": ["-c", OUR_WINDOW],
        "robustlab --help": ["main.py", "--help"],
    }
    run = partial(subprocess.run, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    times = np.array(
        [[timed(partial(run, [sys.executable, *c])) for c in commands.values()] for _ in range(6)]
    )[1:].T
    ratio = np.median(times[1] / times[0])
    targets = ("", f"{ratio:.1f}x the empty one; at most 3x", "under 500")
    for name, seconds, target in zip(commands, times, targets, strict=True):
        report(name, seconds, target)


def measure_stalls(data):
    """In a new process, in which TensorFlow has yet to load."""
    command = [sys.executable, Path(__file__).with_name("stalls.py"), "train", data]
    lines = subprocess.check_output(command, text=True).splitlines()[:-1]
    stalls = {line[:60].strip(): float(line[60:]) / 1000 for line in lines}
    worst = max(stalls, key=stalls.get)
    report("stalls while TensorFlow loads", [stalls["loading TensorFlow"]], "under 150")
    report("stalls from launch, by stage", [*stalls.values()], f"under 150; the worst is {worst}")


class Session:
    def __init__(self):
        self.state = AppState()
        share_interpreter(self.state)
        self.window = MainWindow(self.state)
        self.window.resize(1280, 720)
        self.window.start()
        self.state.messages.posted.connect(self.fail_on_error)
        self.settle()

    def fail_on_error(self, message):
        if message and message.kind == "error":
            print(message.text, file=sys.stderr, flush=True)
            os._exit(1)

    def until(self, is_done):
        loop, poll = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer)
        poll.timeout.connect(lambda: is_done() and loop.quit())
        poll.start(1)
        loop.exec()

    def settle(self):
        for _ in range(3):
            self.until(lambda: self.state.is_idle)

    def pause(self, seconds):
        end = perf_counter() + seconds
        self.until(lambda: perf_counter() > end)
        self.settle()

    def shown(self, act):
        """Seconds from `act` until its previews have arrived and the window is painted."""
        start = perf_counter()
        act()
        self.until(lambda: not self.state.previews.jobs)
        QApplication.processEvents()
        self.until(self.is_drawn)
        seconds = perf_counter() - start
        self.settle()
        return seconds

    def is_drawn(self):
        """Long drawing is spread over several turns of the event loop."""
        page = self.window.page
        plots = [plot for plot in page.findChildren(Plot) if plot._picture is None]
        is_painted = all(plot.viewport().visibleRegion().isEmpty() for plot in plots)
        return is_painted and not any(steps.isActive() for steps in page.findChildren(Steps))

    def tour(self, pages=PAGES):
        return [self.shown(partial(self.state.go_to, page.name)) for page in pages]

    def measure_visits(self, what, pages):
        seconds = self.tour(pages)
        report(what, seconds, f"under 100; the worst is {pages[np.argmax(seconds)].title}")

    def gaps_until(self, signal):
        ticks, timer, loop = [], QTimer(timerType=Qt.TimerType.PreciseTimer), QEventLoop()
        timer.timeout.connect(lambda: ticks.append(perf_counter()))
        timer.start(10)
        signal.connect(loop.quit)
        loop.exec()
        timer.stop()
        return np.diff(ticks)

    def measure_browsing(self):
        self.state.go_to("data")
        self.settle()
        grid = self.window.page.browser.grid
        bar = grid.verticalScrollBar()

        def scroll(position):
            bar.setValue(position)
            grid.viewport().repaint()

        positions = np.linspace(0, bar.maximum(), 200, dtype=int).tolist()
        frames = [timed(partial(scroll, position)) for position in positions]
        report(f"a frame of scrolling {grid.count:,} images", frames, "under 17")
        self.state.go_to("corrupt")
        self.settle()
        slider = self.window.page.chain.editors[-1].slider
        moves = [self.shown(partial(slider.setValue, level)) for level in range(1, 101)]
        report("a slider's preview", moves, "under 33")

    def measure_training(self):
        state, strip = self.state, self.window.strip
        epochs = max(1, IMAGES_TRAINED_ON // len(state.draft.dataset.indices(Split.TRAIN)))
        training = {"effort": "quick", "epochs": epochs}
        state.draft.edit(models=["clean", "mixed"], tests=TESTS, training=training)
        self.window.menus.actions["Start training"].trigger()
        self.until(lambda: state.trainer.device)
        gaps = self.gaps_until(state.trainer.finished)
        report("a 10 ms timer while training", gaps, "99% under 25, all under 150")
        self.settle()
        state.draft.edit(training={"epochs": 1000})
        self.window.menus.actions["Start training"].trigger()
        self.until(lambda: strip.left.text() and "epoch" in strip.stage.text())
        state.keras.cancel_all()
        report(
            "cancelling", [timed(lambda: self.until(lambda: not state.keras.jobs))], "under 1000"
        )
        self.settle()

    def measure_switching(self):
        self.measure_visits("the first visit with a new run", RESULTS)
        self.tour(SET_UP)
        report("switching page", self.tour() + self.tour(), "under 100")
        run = self.state.runs.current
        self.shown(partial(self.state.go_to, "inspect"))
        focuses = [Selection(m.name, test) for test in run.study.tests for m in run.models]
        switches = [self.shown(partial(self.state.inspect, focus)) for focus in focuses]
        report("switching model or condition", switches, "under 100")


def main(datasets):
    print(f"{'milliseconds':<44}{'median':>8}{'99%':>8}{'worst':>8}   target")
    if not datasets:
        measure_start()
    session = Session()
    session.until(lambda: len(session.window.pages) == len(PAGES))
    session.pause(2)
    session.measure_visits("the first visit to a page", PAGES)
    for data in datasets or ["digits"]:
        print(f"\n{data}")
        measure_stalls(data)
        session.state.go_to("compare")
        session.state.draft.open_data(DataRequest(paths=tuple(data.split(","))))
        session.settle()
        session.measure_visits("the first visit with new data", SET_UP)
        session.measure_browsing()
        session.measure_training()
        session.measure_switching()
    session.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROBUSTLAB_HOME"] = home
        application = QApplication([])
        main(sys.argv[1:])
