"""Frames a second through Try, with the example run's four compact models.

python tests/benchmarks/live.py [RUN] [--condition fog@3]     (needs a display, or xvfb-run)

The video has 1280x720 pixels and 30 frames a second. A frame counts once every model's prediction
for it is on its card. Lag is from the frame's arrival in the window to then.
"""

import argparse
import gc
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

RATE, SECONDS = 30, 8


def write_video(path):
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), RATE, (1280, 720))
    for number in range(RATE * SECONDS):
        frame = np.full((720, 1280, 3), 225, np.uint8)
        place, font = (300 + 2 * number, 520), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(frame, str(number // 6 % 10), place, font, 14, (30, 30, 30), 30)
        writer.write(frame)
    writer.release()


def wait_until(is_done):
    loop, timer = QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(lambda: is_done() and loop.quit())
    timer.start()
    loop.exec()


def main(scratch):
    os.environ["ROBUSTLAB_HOME"] = str(scratch)
    from robustlab.corruptions import Condition
    from robustlab.study import example_folder
    from ui.pages.try_out import page as try_page
    from ui.shell.window import MainWindow
    from ui.state import AppState

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", type=Path, default=example_folder())
    parser.add_argument("--condition", type=Condition.parse, default="clean")
    options = parser.parse_args()
    write_video(video := scratch / "digits.mp4")
    gc.disable()
    window = MainWindow(state := AppState())
    window.resize(1280, 720)
    window.show()
    state.runs.open(options.run)
    state.go_to("try")
    page = window.page
    wait_until(lambda: state.is_idle and page.results)
    page.input.condition.set_condition(options.condition)
    page.input.live.open_source(video)
    wait_until(lambda: page.predictions.cards[0].prediction)
    page.input.canvas.clear()
    wait_until(lambda: state.is_idle)

    arrived, born, lags = {}, {}, []
    prepare, predict = try_page.prepared, page._models.predict

    def stamped(image, *rest, **named):
        made = prepare(image, *rest, **named)
        born[id(made)] = arrived[id(image)]
        return made

    def timed(results, image, progress):
        predictions = predict(results, image, progress)
        born[id(predictions)] = born[id(image)]
        return predictions

    def shown(results, predictions, show=page._show_predictions):
        show(results, predictions)
        if predictions:
            lags.append(time.perf_counter() - born[id(predictions)])

    live = page.input.live
    live.frame_ready.disconnect()
    live.frame_ready.connect(lambda frame: arrived.update({id(frame): time.perf_counter()}))
    live.frame_ready.connect(page.input.canvas.show_frame)
    try_page.prepared, page._models.predict, page._show_predictions = stamped, timed, shown
    started, cpu = time.perf_counter(), time.process_time()
    live.open_source(video)
    wait_until(lambda: state.is_idle)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(
        f"{len(page.results.models)} models under {options.condition}: "
        f"{len(lags) / seconds:.1f} frames a second of {RATE}; "
        f"lag {1000 * np.median(lags):.0f} ms, "
        f"at most {1000 * max(lags):.0f}; {1000 * cpu / len(lags):.0f} ms of CPU a frame; "
        f"{SECONDS} s of video took {seconds:.1f} s"
    )
    state.stop()


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
