import gc
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from ui import dialogs
from ui.state import AppState
from ui.theme import theme


@pytest.fixture(autouse=True)
def nothing_leaks(qapp):
    """Fails a test that leaves a thread running or a window open."""
    theme().set_mode("light")
    threads = set(threading.enumerate())
    # As in the app: a collection on a worker would destroy Qt objects on that thread.
    gc.disable()
    yield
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
    for name in ("save_file", "open_file", "open_folder", "confirm", "ask_text"):
        monkeypatch.setattr(dialogs, name, lambda *_, name=name: pytest.fail(f"{name} was shown"))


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
