import gc
import sys
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from robustlab.data import named
from tests.ui.driving import write_class_folders
from ui import dialogs
from ui.shell.window import MainWindow
from ui.state import AppState
from ui.theme import theme


@pytest.fixture(autouse=True)
def nothing_leaks(qapp):
    """Fails a test that leaves a thread running or a window open."""
    theme().set_mode("light")
    threads = set(threading.enumerate())
    # As in the app: a collection on a worker would destroy Qt objects on that thread.
    gc.disable()
    # As in the app too, or one busy worker makes the others wait 5 ms after each NumPy call.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    yield
    sys.setswitchinterval(interval)
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()
    left_open = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    for widget in left_open:
        widget.hide()
    assert not left_open
    assert not [t for t in set(threading.enumerate()) - threads if not t.daemon]


@pytest.fixture(autouse=True)
def no_dialog_blocks(monkeypatch):
    """A test answers the dialogs that it expects by patching `ui.dialogs`."""
    for name in ("save_file", "open_file", "open_folder", "choose", "confirm", "ask_text"):
        monkeypatch.setattr(dialogs, name, lambda *_, name=name: pytest.fail(f"{name} was shown"))


@pytest.fixture(autouse=True)
def downloads_stay_local(monkeypatch):
    fetch = named.fetch

    def local_fetch(title, downloads, *rest):
        assert all(download.url.startswith("http://127.0.0.1:") for download in downloads)
        fetch(title, downloads, *rest)

    monkeypatch.setattr(named, "fetch", local_fetch)


@pytest.fixture
def state(nothing_leaks):
    made = AppState()
    yield made
    made.stop()
    made.deleteLater()


@pytest.fixture
def messages(state):
    """Every `Message` that the state posts."""
    posted = []
    state.messages.posted.connect(lambda message: message and posted.append(message))
    return posted


@pytest.fixture
def settle(qtbot, state):
    """Call it to wait until no work is left, including what that work sets off."""

    def wait(timeout_s=120):
        for _ in range(3):
            qtbot.wait(1)
            qtbot.waitUntil(lambda: state.is_idle, timeout=timeout_s * 1000)

    return wait


@pytest.fixture
def window(state):
    """The real window, shown but on no page and no run yet."""
    made = MainWindow(state)
    made.resize(1280, 720)
    made.show()
    yield made
    state.stop()
    made.hide()
    made.deleteLater()


@pytest.fixture
def shapes(tmp_path):
    """A folder of PNGs in three classes."""
    return write_class_folders(tmp_path / "shapes")
