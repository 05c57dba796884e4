import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest

from robustlab.data import match_spec, read_image
from robustlab.progress import Progress
from robustlab.study import open_model
from tests.ui.driving import click, drop, saved_run
from tests.ui.results import TWO_MODELS, opened
from ui.pages.try_out.canvas import Canvas


@pytest.fixture
def run(shapes):
    return saved_run(shapes, models=TWO_MODELS)


@pytest.fixture
def page(window, run, settle):
    return opened(window, run, "try", settle)


def predictions(page):
    return [card.figure.text() for card in page.predictions.cards]


def draw_across(canvas):
    middle = canvas.rect().center()
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=middle - QPoint(100, 0))
    QTest.mouseMove(canvas, middle + QPoint(100, 0))
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=middle + QPoint(100, 0))


def test_a_new_image_never_stands_beside_the_last_ones_predictions(page, settle):
    draw_across(page.input.canvas)
    settle()
    assert all(predictions(page))
    page.input.canvas.show_image(np.eye(16, dtype=np.uint8)[..., None] * 255)
    assert not any(predictions(page))
    settle()
    assert all(predictions(page))


def test_models_wait_for_a_drawing_and_then_follow_it(window, run, state, settle):
    asked = []
    state.keras.jobs_changed.connect(lambda: asked.append(True))
    page = opened(window, run, "try", settle)
    assert predictions(page) == ["", ""] and not asked

    draw_across(page.input.canvas)
    settle()
    assert predictions(page)[1] == "bar"
    upright = page.input.seen.image
    page.input.rotation.setValue(90)
    settle()
    assert predictions(page)[1] == "post"
    assert np.array_equal(page.input.seen.image, np.rot90(upright))

    click(page.input.clear)
    settle()
    assert predictions(page) == ["", ""] and page.input.seen.image is None


def test_a_dropped_image_gets_the_models_own_probabilities(page, run, shapes, settle):
    file = shapes / "dot" / "3.png"
    drop(page, file)
    settle()
    assert np.array_equal(page.input.seen.image, match_spec(read_image(file), run.dataset.spec))
    for sigma in range(1, 120):
        page.input.noise.setValue(sigma)
    settle()
    seen = page.input.seen.image
    assert seen[0].std() > 20
    for card, name in zip(page.predictions.cards, TWO_MODELS, strict=True):
        expected = open_model(run, name, None, Progress()).probabilities(seen[None], Progress())[0]
        chart = card.view.chart
        drawn = dict(zip(chart.categories, chart.series[0].values, strict=True))
        assert [drawn[c] for c in run.dataset.classes] == pytest.approx(100 * expected)


def test_paste_takes_an_image_and_explains_anything_else(page, shapes, settle, messages):
    clipboard = QGuiApplication.clipboard()
    clipboard.setText("7")
    click(page.input.paste)
    assert "no image on the clipboard" in messages[-1].text
    clipboard.setImage(QImage(str(shapes / "post" / "0.png")))
    click(page.input.paste)
    settle()
    clipboard.clear()
    assert predictions(page)[1] == "post"


def test_a_damaged_image_or_model_leaves_the_rest_working(page, run, tmp_path, settle, messages):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    drop(page, tmp_path / "broken.png")
    settle()
    assert "broken.png" in messages[-1].text
    (run.models[0].folder / "weights.npz").write_bytes(b"damaged")
    click(page.input.example)
    settle()
    damaged, sound = page.predictions.cards
    assert "weights.npz" in damaged.problem.text() and not damaged.figure.text()
    assert sound.figure.text() in run.dataset.classes


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_it_says_when_training_holds_the_models(page, state, qtbot, settle, is_cancelled):
    release = threading.Event()
    state.keras.submit(lambda _: release.wait(60), title="Training")
    draw_across(page.input.canvas)
    qtbot.waitUntil(lambda: page.waiting.isVisible() and not state.previews.jobs)
    assert "training" in page.waiting.label.text() and page.input.seen.image is not None
    if is_cancelled:
        state.keras.cancel_all()
    release.set()
    settle()
    assert predictions(page)[1] == "bar" and not page.waiting.isVisible()


def test_a_model_of_photos_asks_for_a_photo_and_not_a_drawing():
    canvas = Canvas()
    canvas.set_paper(None)
    assert "photo" in canvas.invitation
    canvas.set_paper((0,))
    assert "Draw" in canvas.invitation
