"""Makes docs/images/field.png: the real window, taken through the loop on drawn parts.

xvfb-run -a -s "-screen 0 1400x1100x24" python tests/benchmarks/field_picture.py WORK FILE.png
"""

import gc
import sys
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab.progress import Progress
from robustlab.study import Study, open_data_for, run_study
from tests.fixing.parts import at_night, write_parts
from ui.shell.window import MainWindow
from ui.state import AppState


def main(work, picture):
    if not (work / "run").exists():
        write_parts(work / "night shift", 80, seed=1, camera=at_night, side=64)
        study = Study().changed(
            data={"paths": [str(write_parts(work / "bench", 200, seed=0, side=64))], "size": 32},
            about={"title": "Parts"},
            training={"network": "compact"},
            models=[{"name": "sorter"}],
            tests=["clean"],
        )
        run_study(study, open_data_for(study, Progress()), work / "run", Progress())
    app, state = QApplication([]), AppState()
    gc.disable()

    def settle():
        for _ in range(4):
            started = time.monotonic()
            while not state.is_idle or time.monotonic() - started < 0.3:
                app.processEvents()
                time.sleep(0.01)

    window = MainWindow(state)
    window.resize(1280, 912)
    window.show()
    state.runs.open(work / "run")
    state.go_to("compare")
    settle()
    tab = window.pages["compare"].show_tab("Field")
    if not state.runs.current.fields:
        state.trainer.add_fields(state.runs.current, [work / "night shift"])
        settle()
        tab.fix.click()
    settle()
    state.messages.clear()
    settle()
    window.grab().save(str(picture))
    state.stop()


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
