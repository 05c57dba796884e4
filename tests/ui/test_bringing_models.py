import numpy as np
import PIL.Image

from robustlab.data import DataRequest
from robustlab.study import example_folder, open_run
from tests.ui.driving import click, drop, pick, visit
from ui import dialogs
from ui.exporting import ExportDialog


def test_a_network_is_exported_from_the_menu(
    window, state, tmp_path, settle, messages, monkeypatch
):
    state.runs.show(open_run(example_folder()))
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / name)
    pick(window.menus.models, "mixed")
    dialog = window.findChild(ExportDialog)
    click(dialog.format.buttons[".keras"])
    assert not dialog.int8.isEnabled()
    click(dialog.start)
    settle()
    assert "720 of 720" in messages[-1].text
    assert messages[-1].kind == "info" and (tmp_path / "mixed.keras").stat().st_size > 10_000


def test_photos_get_the_camera_study_and_a_question_before_downloading(
    window, state, tmp_path, settle, monkeypatch
):
    random = np.random.default_rng(0)
    for number in range(20):
        (folder := tmp_path / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        photo = random.integers(0, 256, (40, 40, 3), np.uint8)
        PIL.Image.fromarray(photo).save(folder / f"{number}.png")
    drop(window, tmp_path / "photos")
    settle()
    page, started = visit(window, "train"), []
    monkeypatch.setattr(state.trainer, "start", lambda study, _: started.append(study))
    state.draft.edit(training={"backbone": "nobody/not-cached"})
    settle()
    assert state.draft.study.models[-1].name == "camera"
    assert "cheap-webcam" in map(str, state.draft.study.tests)
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path)
    for answer in (None, "Use a folder…"):
        monkeypatch.setattr(dialogs, "choose", lambda *_, answer=answer: answer)
        click(page.train)
    state.draft.edit(training={"backbone": "nobody/not-cached"})
    monkeypatch.setattr(dialogs, "choose", lambda *_: "Train from scratch")
    click(page.train)
    own_weights, scratch = (study.training for study in started)
    assert (own_weights.backbone, own_weights.network) == (str(tmp_path), "auto")
    assert scratch.network == "compact"
    state.draft.open_data(DataRequest())
    settle()
    assert len(state.draft.study.models) == 4
