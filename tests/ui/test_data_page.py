import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from robustlab.data import NAMED_DATASETS, DataRequest, Split
from robustlab.data.downloads import Download
from robustlab.papers.published import published_for
from robustlab.study import Study
from tests.analysis.made_runs import run_on
from tests.ui.driving import choose, click, click_thumbnail, drop, pick, visit, write_class_folders
from ui import dialogs
from ui.widgets.text import Label
from ui.widgets.thumbnails import Thumbnails


@pytest.fixture
def page(window, shapes, settle):
    drop(window, shapes)
    settle()
    return window.page


def test_the_page_opens_on_the_embedded_digits(window, settle):
    page = visit(window, "data")
    settle()
    assert page.summary.headline.text() == "1,797 images in 10 classes"
    assert [name for name, tile in page.named.tiles.items() if tile.isChecked()] == ["digits"]


def test_filters_leave_exactly_the_matching_images(page, state):
    dataset = state.draft.dataset
    assert dataset.labels[page.browser.shown[:3]].tolist() == [0, 1, 2]
    choose(page.browser.classes, "dot")
    choose(page.browser.splits, "Test")
    expected = np.flatnonzero((dataset.labels == 1) & (dataset.splits == Split.TEST))
    assert page.browser.shown.tolist() == expected.tolist() != []
    assert page.browser.grid.count == len(expected)


def test_a_new_size_and_colour_change_what_models_see_but_not_what_is_stored(page, state, settle):
    choose(page.summary.sizes, "32×32")
    settle()
    choose(page.summary.colours, "Colour")
    settle()
    click_thumbnail(page.browser.grid, 4)
    settle()
    close_up = page.browser.close_up
    assert close_up.stored.image.shape == (16, 16, 1)
    assert close_up.seen.image.shape == (32, 32, 3)
    assert np.array_equal(close_up.seen.image, state.draft.dataset.images[page.browser.shown[4]])
    assert state.draft.study.data.size == (32, 32)


def test_skipped_files_are_listed_with_their_reason(window, shapes, settle):
    (shapes / "dot" / "torn.png").write_bytes((shapes / "dot" / "0.png").read_bytes()[:40])
    drop(window, shapes)
    settle()
    browser = window.page.browser
    click(browser.view.buttons[1])
    entry = browser.skipped.topLevelItem(0)
    assert browser.skipped.isVisible() and entry.text(0).endswith("torn.png") and entry.text(1)
    said = [label.text() for label in window.page.summary.findChildren(Label) if label.isVisible()]
    assert "1 file has been skipped." in said


def test_a_second_set_can_be_combined_and_left_out_again(
    page, state, tmp_path, settle, monkeypatch
):
    other = write_class_folders(tmp_path / "other", each=10, seed=1)
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: other)
    pick(page.summary.combine.menu(), "A folder")
    settle()
    choose(page.browser.sources, "other")
    assert (state.draft.dataset.name, page.browser.grid.count) == ("shapes + other", 30)
    pick(page.summary.combine.menu(), "Leave out shapes")
    settle()
    assert state.draft.study.data.paths == (str(other),)


def test_data_that_cannot_be_opened_gives_a_message_and_loses_nothing(
    page, window, tmp_path, settle
):
    (tmp_path / "empty").mkdir()
    drop(window, tmp_path / "empty")
    settle()
    assert window.banner.isVisible() and "empty" in window.banner.label.text()
    assert page.summary.name.text() == window.state.draft.dataset.name == "shapes"


def test_class_folders_dropped_together_open_as_one_dataset(window, shapes, settle, messages):
    drop(window, shapes / "bar", shapes / "dot")
    settle()
    assert "folder that holds all the classes" in messages[-1].text
    drop(window, *shapes.iterdir())
    settle()
    assert window.state.draft.dataset.classes == ("bar", "dot", "post")


@pytest.fixture
def local_mnist(tmp_path, monkeypatch):
    """Stands a small file on a loopback server in for MNIST."""
    file = tmp_path / "served" / "mnist.npz"
    file.parent.mkdir()
    images = np.random.default_rng(0).integers(0, 256, (40, 28, 28), np.uint8)
    np.savez(file, x=images, y=np.arange(40) % 2)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent))
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    checksum = f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}"
    download = Download(f"http://127.0.0.1:{server.server_port}/mnist.npz", checksum)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(
        NAMED_DATASETS, "mnist", replace(NAMED_DATASETS["mnist"], downloads=(download,))
    )
    yield file
    server.shutdown()
    server.server_close()
    thread.join()


def test_a_named_dataset_downloads_with_one_click(local_mnist, page, state, settle):
    click(page.named.tiles["mnist"])
    settle()
    assert (state.draft.dataset.name, len(state.draft.dataset)) == ("MNIST", 40)
    assert "Downloaded" in [label.text() for label in page.named.tiles["mnist"].findChildren(Label)]


def test_a_failed_download_says_what_to_fetch_by_hand(local_mnist, page, settle, messages):
    local_mnist.unlink()
    click(page.named.tiles["mnist"])
    settle()
    assert "mnist.npz by hand" in messages[-1].text
    assert not page.named.tiles["mnist"].isChecked()


def test_the_grid_looks_only_at_the_images_in_view(qtbot):
    grid, asked = Thumbnails("Images"), set()

    def image(place):
        asked.add(place)
        return np.zeros((8, 8, 1), np.uint8)

    grid.resize(600, 400)
    grid.show_images(100_000, image, str, str)
    grid.grab()
    for _ in range(2):
        QTest.keyClick(grid, Qt.Key.Key_End)
    grid.grab()
    assert grid.current == 99_999 and {0, 99_999} <= asked and len(asked) < 200


@pytest.mark.parametrize("subset", ["all", "shapes"])
def test_published_figures_leave_with_their_data_and_come_back(state, shapes, settle, subset):
    figure = {"model": "clean", "subset": subset, "accuracy": 90}
    own = DataRequest(paths=(str(shapes),))
    state.draft.open_study(Study(data=own, published=[figure]))
    settle()
    for request, count in ((DataRequest(paths=("digits-8x8",)), 0), (own, 1)):
        state.draft.open_data(request)
        settle()
        assert len(published_for(run_on(state.draft.study, state.draft.dataset))) == count
