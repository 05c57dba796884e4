"""The program as a process of its own."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from robustlab.errors import RobustLabError
from robustlab.study import list_runs, open_run
from ui.shell.display import check_display

ROOT = Path(__file__).parents[2]
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="Other systems always have a display"
)

# Runs main.py's entry point, and calls `script` with the window and its state when each is idle.
WATCHER = """
import sys
from PySide6.QtCore import QTimer
from ui import dialogs, entry
from ui.shell.window import MainWindow

def script(window, state):
{script}

def start(window, path, start=MainWindow.start):
    start(window, path)
    steps, timer = script(window, window.state), QTimer(window)
    waiting = [lambda: window.state.is_idle]
    def advance():
        if waiting[0]():
            waiting[0] = next(steps, None) or (lambda: window.state.is_idle)
    timer.timeout.connect(advance)
    timer.start(20)

MainWindow.start = start
entry.main()
"""


def python(*arguments, before=(), **variables):
    hidden = ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(
        [*before, sys.executable, *arguments],
        cwd=ROOT,
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_the_command_line_never_loads_qt():
    result = python("-X", "importtime", "main.py", "--help")
    assert result.returncode == 0 and "robustlab.cli" in result.stderr
    assert "PySide6" not in result.stderr


@linux_only
@pytest.mark.parametrize("variables", [{}, {"DISPLAY": "not a display"}])
def test_without_a_display_it_says_what_to_do(variables):
    result = python("main.py", **variables)
    assert result.returncode == 2
    assert "robustlab run" in result.stderr and "Traceback" not in result.stderr


@linux_only
def test_a_missing_system_library_is_named_with_its_remedy(monkeypatch):
    def refuse(_):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", "not a display")
    monkeypatch.setattr(ctypes, "CDLL", refuse)
    with pytest.raises(RobustLabError, match=r"libxcb-cursor.so.0.*apt install"):
        check_display()


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
def test_a_real_window_opens_on_the_example_without_tensorflow(home):
    script = """
    yield window.windowHandle().isExposed
    for page in ("data", "corrupt", "train", "inspect", "compare"):
        state.go_to(page)
        yield
    from PySide6.QtGui import QGuiApplication
    print(QGuiApplication.platformName(), state.runs.current.is_example, window.banner.message)
    print(sorted({"tensorflow", "keras"} & set(sys.modules)))
    window.close()
    """
    result = python("-c", WATCHER.format(script=script), before=("xvfb-run", "-a"))
    assert (result.returncode, result.stdout) == (0, "xcb True None\n[]\n"), result.stderr
    assert (home / "window.log").read_text() == ""


def test_closing_in_mid_training_asks_keeps_finished_models_and_exits_cleanly(home, shapes):
    script = """
    state.draft.edit(models=["naive-bayes", "clean"], training={"epochs": 10_000})
    window.menus.actions["Start training"].trigger()
    yield lambda: state.trainer.curves.get("clean")
    for agrees in (False, True):
        dialogs.confirm = lambda *_: agrees
        print(window.close())
    """
    code = WATCHER.format(script=script)
    result = python("-c", code, "open", str(shapes), QT_QPA_PLATFORM="offscreen")
    assert (result.returncode, result.stdout) == (0, "False\nTrue\n"), result.stderr
    run = open_run(list_runs()[0].folder)
    assert [model.name for model in run.models] == ["naive-bayes"] and not run.problems
    assert "Traceback" not in result.stderr + (home / "window.log").read_text()
