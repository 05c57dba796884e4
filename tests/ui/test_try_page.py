import threading
import time

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest

from robustlab.analysis.single_image import prepared
from robustlab.corruptions import Condition
from robustlab.data import match_spec, read_image
from robustlab.progress import Progress
from robustlab.study import example_folder, open_model, open_run
from tests.ui.driving import choose, click, drop, pick, saved_run, type_in, visit
from tests.ui.results import TWO_MODELS, opened
from ui import dialogs
from ui.pages.try_out.canvas import Canvas


@pytest.fixture
def run(shapes):
    return saved_run(shapes, models=TWO_MODELS, groups="none")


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


def test_any_condition_can_be_typed_or_chosen_and_a_slip_is_explained(page, run, shapes, settle):
    drop(page, shapes / "bar" / "0.png")
    field = page.input.condition
    type_in(field.text, "rotate=90")
    settle()
    assert predictions(page)[1] == "post" and not field.severity.isEnabled()
    for slip, advice in (("fgo@3", "fog"), ("attack=8", "Inspect")):
        type_in(field.text, slip)
        assert advice in field.problem.text() and str(field.condition) == "rotate=90"
    pick(field.choose.menu(), "Blur", "Gaussian")
    settle()
    milder = page.input.seen.image
    field.severity.setValue(5)
    settle()
    assert field.text.text() == "gaussian-blur@5" and field.problem.isHidden()
    assert page.input.seen.image.std() < milder.std()


def test_a_test_image_arrives_just_as_it_was_tested_and_gets_heat_maps(page, run, state, settle):
    state.run_data.request()
    settle()
    images, condition = state.run_data.test_images, Condition.parse("gaussian-noise@3")
    page.input.rotation.setValue(45)
    page.heat_maps.setChecked(True)
    state.comparison.try_image(images[4], condition, 4)
    settle()
    assert np.array_equal(page.input.seen.image, run.as_tested(images, condition, slice(None))[4])
    assert page.input.condition.condition == condition
    assert all(card.heat_map.image is not None for card in page.predictions.cards)
    click(page.input.clear)
    assert all(card.heat_map.image is None for card in page.predictions.cards)


def write_video(path, shapes, classes, rate):
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), rate, (64, 64))
    for name in classes:
        writer.write(cv2.resize(cv2.imread(shapes / name / "0.png"), (64, 64)))
    writer.release()
    return path


def test_a_video_drops_frames_and_stores_only_those_that_are_saved(
    page, state, shapes, tmp_path, qtbot, settle, monkeypatch
):
    video = write_video(tmp_path / "猫 1.avi", shapes, ["bar"] * 40 + ["post"], rate=200)
    before, release, read = set(tmp_path.rglob("*")), threading.Event(), []
    predict = page._models.predict
    monkeypatch.setattr(page._models, "predict", lambda *a: read.append(1) or predict(*a))
    state.keras.submit(lambda _: release.wait(60))
    drop(page, video)
    qtbot.waitUntil(lambda: not state.video.jobs and not state.previews.jobs)
    release.set()
    settle()
    assert len(read) == 1 and predictions(page)[1] == "post"
    assert set(tmp_path.rglob("*")) == before

    live = page.input.live
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path / "field")
    page.input.noise.setValue(100)
    choose(live.label, "post")
    click(live.save)
    click(live.save)
    settle()
    (saved,) = (tmp_path / "field").rglob("*.png")
    assert saved.parent.name == "post"
    assert np.array_equal(read_image(saved)[..., 0], page.input.canvas.image[..., 0])


def test_a_camera_is_open_only_from_the_asking_until_the_page_is_left(
    page, window, shapes, tmp_path, qtbot, settle, messages, monkeypatch
):
    events, frame = [], cv2.imread(shapes / "post" / "0.png")

    class Camera:
        def __init__(self, number):
            self.isOpened, self.get = lambda: number == 0, lambda _: 30
            self.release = lambda: events.append("released")
            events.append(number)

        def read(self):
            time.sleep(0.02)
            return True, frame

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    page.input.camera.menu().aboutToShow.emit()
    assert not events
    pick(page.input.camera.menu(), "Camera 2")
    settle()
    assert "Camera 2 was not found" in messages[-1].text and page.input.live.isHidden()
    pick(page.input.camera.menu(), "Camera 1")
    qtbot.waitUntil(lambda: predictions(page)[1] == "post")
    visit(window, "compare")
    settle()
    visit(window, "try")
    settle()
    assert events == [1, 0, "released"] and page.input.live.toggle.text() == "Play"


@pytest.mark.parametrize("size", [(720, 1280), (481, 641)])
def test_a_playing_frame_is_read_much_as_the_paused_one(size):
    run, frame = open_run(example_folder()), np.full((*size, 3), 225, np.uint8)
    cv2.polylines(frame, [np.array([(200, 100), (380, 100), (270, 400)])], False, (40, 40, 40), 4)
    paused, playing = (
        prepared(frame, run, Condition.parse("clean"), is_live=is_live).shown.ravel()
        for is_live in (False, True)
    )
    assert np.corrcoef(paused, playing)[0, 1] > 0.97


def test_a_damaged_video_gets_a_message(page, tmp_path, settle, messages):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    drop(page, tmp_path / "broken.mp4")
    settle()
    assert "broken.mp4" in messages[-1].text and page.input.live.isHidden()
