"""When something is damaged, full or read-only, the window says so and loses nothing else."""

import errno
import json
import os
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from robustlab.study import example_folder, open_run
from robustlab.study.runs.run_folder import locked
from tests.ui.driving import choose, click, drop, pick, saved_run, visit
from tests.ui.results import TWO_MODELS, opened
from ui import dialogs
from ui.dialogs import save_file
from ui.preferences import Preferences
from ui.theme import theme


def from_a_newer_version(run):
    manifest = run.folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format": 999}))
    return "newer RobustLab"


def with_a_damaged_test_set(run):
    (run.folder / "test.npz").write_bytes(b"PK")
    return "test.npz"


def refuse_writing(monkeypatch, code):
    """Permissions would not stop root, and no test can fill a disk."""

    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)


@pytest.mark.parametrize(
    "content",
    [
        b"\x00\xff[[[=\n" * 99,
        b"[General]\ngeometry=@ByteArray(x)\ntheme=a,b\nrun=/no/run\nfolder=@Size(1 2)",
    ],
)
def test_damaged_settings_give_the_defaults(home, content, request, state, settle, messages):
    (home / "window.ini").write_bytes(content)
    request.getfixturevalue("window").start()
    settle()
    assert state.runs.current.is_example and theme().mode == "system" and not messages
    Preferences().theme = "dark"
    assert b"theme=dark" in (home / "window.ini").read_bytes()


def test_without_a_writable_user_folder_the_example_opens_and_training_explains(
    tmp_path, request, state, settle, messages, monkeypatch
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ROBUSTLAB_HOME", str(tmp_path / "file" / "home"))
    window = request.getfixturevalue("window")
    window.start()
    train = visit(window, "train")
    settle()
    assert state.runs.current.is_example and not messages
    click(train.train)
    settle()
    assert "Cannot create" in messages[-1].text and not state.trainer.is_busy
    assert window.close()


@pytest.mark.parametrize("spoil", [from_a_newer_version, with_a_damaged_test_set])
def test_a_run_that_cannot_be_opened_is_explained_and_the_page_keeps_its_own(
    window, state, shapes, settle, messages, spoil
):
    spoilt = saved_run(shapes)
    page = opened(window, open_run(example_folder()), "compare", settle)
    cause = spoil(spoilt)
    choose(page.run, page.run.itemText(0))
    settle()
    assert page.run.value == state.runs.current.folder == example_folder()
    drop(window, spoilt.folder)
    settle()
    assert [cause in message.text for message in messages] == [True, True]


@pytest.mark.parametrize("spoil", [from_a_newer_version, with_a_damaged_test_set])
def test_a_last_run_that_cannot_be_opened_is_explained_at_the_start(
    window, state, shapes, settle, spoil
):
    run = saved_run(shapes)
    cause, Preferences().last_run = spoil(run), run.folder
    window.start()
    settle()
    assert state.runs.current.is_example and cause in window.banner.label.text()


def test_a_damaged_model_is_named_and_never_scored(window, shapes, settle):
    run = saved_run(shapes, models=TWO_MODELS)
    (run.models[0].folder / "predictions.npz").write_bytes(b"PK")
    Preferences().last_run = run.folder
    window.start()
    settle()
    assert window.page.results.models == TWO_MODELS[1:]
    assert TWO_MODELS[0] in window.banner.label.text()


def test_a_full_disk_stops_training_and_the_run_resumes_later(
    window, state, shapes, settle, messages, monkeypatch
):
    state.runs.show(run := saved_run(shapes, models=TWO_MODELS))
    (run.models[1].folder / "predictions.npz").unlink()
    with monkeypatch.context() as patch:
        refuse_writing(patch, errno.ENOSPC)
        state.extend()
        settle()
    assert os.strerror(errno.ENOSPC) in window.banner.label.text()
    assert [model.name for model in state.runs.current.models] == [TWO_MODELS[0]]
    state.extend()
    settle()
    assert state.runs.current.is_complete


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_an_export_that_fails_says_why_and_keeps_the_old_file(
    window, shapes, tmp_path, settle, messages, monkeypatch, code
):
    page = opened(window, saved_run(shapes), "report", settle)
    click(page.tick_none)
    page.list.item(0).setCheckState(Qt.CheckState.Checked)
    (folder := tmp_path / "out").mkdir()

    def over_an_old_file(_, __, name, ___):
        (folder / name).write_text("mine")
        return folder / name

    monkeypatch.setattr(dialogs, "save_file", over_an_old_file)
    refuse_writing(monkeypatch, code)
    click(page.html)
    window.menus.actions["Save study as…"].trigger()
    pick(visit(window, "inspect").confusion.menu(), "Save data")
    settle()
    assert [os.strerror(code) in message.text for message in messages] == [True] * 3
    assert [file.read_text() for file in folder.iterdir()] == ["mine"] * 3


@pytest.mark.parametrize("answer", ["Yes", "No"])
def test_the_save_dialog_asks_before_replacing_a_file(window, tmp_path, answer):
    (tmp_path / "chart.svg").touch()
    Preferences().folder = tmp_path

    def answer_question():
        box = QApplication.activeModalWidget()
        if answer == "No":
            QTimer.singleShot(0, box.parent().reject)
        box.button(box.StandardButton[answer]).click()

    def press_save():
        QTimer.singleShot(0, answer_question)
        QApplication.activeModalWidget().accept()

    QTimer.singleShot(0, press_save)
    path = save_file(window, "Save", "chart.svg", {".svg": "Drawing"})
    assert path == (tmp_path / "chart.svg" if answer == "Yes" else None)


@pytest.mark.parametrize("agrees", [False, True])
def test_a_suffix_added_to_a_name_never_replaces_a_file_unasked(
    window, tmp_path, monkeypatch, agrees
):
    (tmp_path / "chart.svg").touch()
    typed = (str(tmp_path / "chart"), "Drawing (*.svg)")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: typed)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: agrees)
    path = save_file(window, "Save", "chart.png", {".png": "Image", ".svg": "Drawing"})
    assert path == (tmp_path / "chart.svg" if agrees else None)


def test_without_a_trash_a_run_is_kept(state, shapes, messages, monkeypatch):
    monkeypatch.setattr("ui.state.runs.QFile", lambda _: SimpleNamespace(moveToTrash=lambda: False))
    state.runs.delete((run := saved_run(shapes)).folder)
    assert "no trash" in messages[-1].text and open_run(run.folder).is_complete


def test_a_run_that_another_writer_holds_is_neither_deleted_nor_extended(
    state, shapes, settle, messages
):
    state.runs.show(run := saved_run(shapes))
    with locked(run.folder):
        state.runs.delete(run.folder)
        state.extend(tests=["fog@1"])
        settle()
    assert ["already working" in message.text for message in messages] == [True, True]
    assert open_run(run.folder).study == run.study
