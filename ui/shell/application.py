"""The process around the window: its log, its signals and its garbage."""

import gc
import signal
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from robustlab import __version__

from ..icons import app_icon
from ..state import AppState
from ..turns import limit_turns
from ..worker import explained
from .log import start_log
from .window import MainWindow

_FEW_MODULES = 20
_modules = 0


def run(path: Path | None) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("RobustLab")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("robustlab")
    application.setWindowIcon(app_icon())
    start_log()
    state = AppState()
    share_interpreter(state)
    # Later, since the error may have come in the middle of a layout or a painting.
    sys.excepthook = lambda _, error, __: QTimer.singleShot(
        0, state, partial(state.messages.error, explained(error))
    )
    window = MainWindow(state)
    window.start(path)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: application.exit(128 + number))
    try:
        return application.exec()
    finally:
        state.stop()


def share_interpreter(state: AppState) -> None:
    """Keep the workers from stalling the GUI thread, or destroying its objects."""
    # Each call from Qt into Python waits this long for a busy worker; the default is 5 ms.
    sys.setswitchinterval(0.0005)
    limit_turns()
    # Python collects on whichever thread allocates, and Qt objects must die on their own.
    gc.disable()
    # Little and often, since each collection stalls the window.
    gc.set_threshold(700)
    gc.freeze()
    timer = QTimer(state)
    timer.timeout.connect(_collect)
    timer.start(100)


def _collect() -> None:
    global _modules
    if len(sys.modules) > _modules + _FEW_MODULES:
        # A library's objects are there to stay, and TensorFlow's take half a second to walk.
        _modules = len(sys.modules)
        gc.freeze()
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if due := [age for age in range(3) if counts[age] > thresholds[age]]:
        gc.collect(due[-1])
