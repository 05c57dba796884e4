import threading

import pytest
from PySide6.QtWidgets import QToolButton

from robustlab.study import list_runs, load_study, open_run, presets
from tests.ui.driving import click, click_thumbnail, drop, pick, saved_run, type_in, visit
from ui import dialogs


@pytest.fixture
def page(window, shapes, settle):
    drop(window, shapes)
    settle()
    page = visit(window, "train")
    settle()
    return page


@pytest.fixture
def held(state):
    """Keeps the training queue waiting until it is set."""
    release = threading.Event()
    state.keras.submit(lambda _: release.wait())
    yield release
    release.set()


def own_runs():
    return [listed for listed in list_runs() if not listed.is_example]


def test_the_controls_edit_the_study_and_the_saved_file_holds_it(
    page, window, state, tmp_path, settle, monkeypatch
):
    models = page.tabs["Models"]
    click(models.cards["rotated-mixed"])
    click(models.cards["clean"])
    click(page.effort.buttons["quick"])
    click(models.advanced.toggle)
    models.settings.repeats.setValue(3)
    type_in(models.settings.learning_rate, "2e-3")
    pick(models.tests.sets.menu(), "Only clean")
    type_in(models.tests.new_test, "fog@3")
    settle()
    click_thumbnail(models.tests.grid, 0)
    click(models.tests.remove)
    monkeypatch.setattr(dialogs, "save_file", lambda *_: tmp_path / "mine.toml")
    window.menus.actions["Save study as…"].trigger()
    study = load_study(tmp_path / "mine.toml")
    assert study == state.draft.study
    assert [r.name for r in study.models] == ["mixed", "rotated", "pca-denoised", "rotated-mixed"]
    assert (study.training.effort, study.training.learning_rate) == ("quick", 0.002)
    assert (study.repeats, list(map(str, study.tests))) == (3, ["fog@3"])
    assert models.advanced.summary.text() == "learning rate 0.002, repeats 3"


def test_what_is_typed_but_not_entered_counts_when_train_is_clicked(
    page, window, state, qtbot, monkeypatch
):
    started, models = [], page.tabs["Models"]
    monkeypatch.setattr(state.trainer, "start", lambda study, _: started.append(study))
    click(models.advanced.toggle)
    window.activateWindow()
    models.settings.seed.setFocus()
    qtbot.waitUntil(models.settings.seed.hasFocus)
    models.settings.seed.selectAll()
    qtbot.keyClicks(models.settings.seed, "42")
    click(page.train)
    assert started[0].seed == 42


def test_a_bad_setting_is_explained_and_undone(page, state, messages):
    settings = page.tabs["Models"].settings
    type_in(settings.learning_rate, "fast")
    assert "learning_rate" in messages[-1].text
    assert settings.learning_rate.text() == "" and state.draft.study.training.learning_rate is None


def test_the_last_model_cannot_be_unticked(page, state, settle):
    cards = page.tabs["Models"].cards
    for recipe in state.draft.study.models:
        click(cards[recipe.name])
    settle()
    assert [name for name, card in cards.items() if card.tick.isChecked()] == ["pca-denoised"]


def test_studies_queue_and_a_waiting_one_can_be_cancelled(page, state, held, qtbot, settle):
    for model in ("naive-bayes", "mlp", "nearest-neighbours"):
        state.draft.edit(models=[model])
        click(page.train)
    qtbot.waitUntil(page.activity.queue.isVisible)
    page.activity.queue.findChildren(QToolButton)[1].click()
    held.set()
    settle()
    trained = {listed.manifest.study.models[0].name for listed in own_runs()}
    assert trained == {"naive-bayes", "nearest-neighbours"}
    assert state.runs.current.models[0].name == "nearest-neighbours"
    assert not page.activity.queue.isVisible()


def test_every_preset_has_a_card_that_starts_it_on_the_open_data(
    page, state, shapes, qtbot, monkeypatch
):
    started = []
    monkeypatch.setattr(state.trainer, "start", lambda *what: started.append(what))
    cards = page.show_tab("Ready-made studies").cards
    assert list(cards) == list(presets())
    for name, card in cards.items():
        card.on_open_data.click()
        qtbot.waitUntil(lambda: bool(started))
        study, dataset = started.pop()
        assert study.models == load_study(name).models
        assert (study.data.paths, dataset.name) == ((str(shapes),), "shapes")


def test_a_study_that_needs_a_download_asks_first(
    page, window, state, tmp_path, settle, monkeypatch
):
    questions = []
    monkeypatch.setattr(dialogs, "confirm", lambda *asked: questions.append(asked[2]))
    (tmp_path / "far.toml").write_text('[data]\npaths = ["cifar-10"]')
    drop(window, tmp_path / "far.toml")
    settle()
    assert "CIFAR-10 (170 MB)" in questions[0] and state.draft.dataset.name == "shapes"


@pytest.fixture
def past(page, state, shapes, settle):
    saved_run(shapes, models=("naive-bayes", "nearest-neighbours"))
    state.runs.relist()
    tab = page.show_tab("Past runs")
    settle()
    return tab


def test_a_past_run_is_renamed_extended_and_opened(past, window, state, settle, monkeypatch):
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "<i>Mine</i> & yours")
    click(past.rename)
    settle()
    assert past.list.topLevelItem(0).text(0) == "<i>Mine</i> & yours"
    pick(past.extend.menu(), "Test under more", "Noise and rotation")
    settle()
    click(past.open)
    settle()
    assert window.sidebar.buttons["compare"].isChecked()
    assert window.windowTitle().startswith("<i>Mine</i> & yours")
    assert state.runs.current.is_complete and len(state.runs.current.study.tests) > 10


def test_an_unfinished_run_offers_to_resume(past, state, settle):
    assert not past.resume.isVisible()
    folder = past.run.folder
    (past.run.models[1].folder / "predictions.npz").unlink()
    state.runs.relist()
    settle()
    assert "1 of 2 models" in past.about.text()
    click(past.resume)
    settle()
    assert open_run(folder).is_complete and not past.resume.isVisible()


def test_deleting_asks_and_goes_to_the_trash(past, state, tmp_path, settle, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    state.runs.show(run := past.run)
    for answer in (False, True):
        assert run.folder.exists()
        monkeypatch.setattr(dialogs, "confirm", lambda *_, answer=answer: answer)
        click(past.delete)
        settle()
    assert not own_runs() and state.runs.current.is_example
    assert open_run(tmp_path / "Trash" / "files" / run.folder.name).is_complete
    assert past.run.is_example and not past.delete.isEnabled()


def test_a_damaged_run_is_listed_with_its_problem(past, state, settle):
    (past.run.folder / "manifest.json").write_text("{")
    state.runs.relist()
    settle()
    assert "manifest.json" in past.about.text()
    assert past.delete.isEnabled() and not past.open.isEnabled()


def test_the_list_of_runs_follows_a_run_that_has_just_trained(past, state, settle):
    state.trainer.start(state.draft.study.changed(models=["naive-bayes"]), state.draft.dataset)
    before = past.run.folder
    settle()
    assert before != past.run.folder == state.runs.current.folder
