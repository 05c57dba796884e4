"""Retakes the manual's pictures in the real window, on the built-in digits and on drawn parts.

xvfb-run -a -s "-screen 0 1400x1100x24" python tests/benchmarks/manual_pictures.py WORK docs/images
"""

import gc
import os
import sys
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab.cli import app as command
from robustlab.corruptions import Condition
from robustlab.progress import Progress
from robustlab.report.charts import Selection
from robustlab.study import Study, example_folder, open_data_for, run_study
from tests.fixing.parts import at_night, write_parts
from ui.model_sheet.sheet import ModelSheet
from ui.shell.window import MainWindow
from ui.state import AppState
from ui.theme import theme


def prepare(work):
    write_parts(work / "night shift", 80, seed=1, camera=at_night, side=64)
    write_parts(work / "photos", 40, seed=2, side=64)
    study = Study().changed(
        data={"paths": [str(write_parts(work / "bench", 200, seed=0, side=64))], "size": 32},
        about={"title": "Parts"},
        training={"network": "compact"},
        models=[{"name": "sorter"}],
        tests=["clean"],
    )
    run_study(study, open_data_for(study, Progress()), work / "run", Progress())


def main(work, pictures):
    os.environ["ROBUSTLAB_HOME"] = str(work / "home")
    model = work / "models" / "sorter.onnx"
    if not (work / "run").exists():
        prepare(work)
    if not model.exists():
        export = ["export", str(work / "run"), "--model", "sorter", "--out", str(model)]
        command(export, standalone_mode=False)
    app, state = QApplication([]), AppState()
    gc.disable()

    def settle():
        for _ in range(4):
            started = time.monotonic()
            while not state.is_idle or time.monotonic() - started < 0.3:
                app.processEvents()
                time.sleep(0.01)

    def take(name, widget):
        settle()
        state.messages.clear()
        settle()
        widget.grab().save(str(pictures / f"{name}.png"))

    window = MainWindow(state)
    theme().set_mode("light")
    window.resize(1280, 720)
    window.show()
    state.runs.open(example_folder())
    for page in "compare", "corrupt", "train":
        state.go_to(page)
        take(page, window)
    theme().set_mode("dark")
    state.inspect(Selection("clean", Condition.parse("rotate=180"), true_class=6, predicted=9))
    take("inspect", window)
    theme().set_mode("light")

    sheet = ModelSheet(window, state)
    sheet.take([model, work / "photos"])
    sheet.resize(864, 480)
    sheet.open()
    take("test-my-model", sheet)
    sheet.reject()

    state.runs.open(work / "run")
    state.go_to("compare")
    settle()
    tab = window.pages["compare"].show_tab("Field")
    if not state.runs.current.fields:
        state.trainer.add_fields(state.runs.current, [work / "night shift"])
        settle()
        tab.fix.click()
    take("field", window)
    state.stop()


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
