"""The time that the Map takes for a frame, with 60,000 dots in ten clusters.

python tests/benchmarks/audit/map.py
"""

import sys
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

sys.path.insert(0, str(Path(__file__).parents[3]))

from robustlab.report.map_figure import by_class
from tests.shapes import make_shapes
from ui.pages.data.map.canvas import MapCanvas
from ui.pages.data.map.painting import Scene

application = QApplication([])
random = np.random.default_rng(0)
dataset = make_shapes(6000, classes=tuple("abcdefghij"))
points = random.uniform(0.15, 0.85, (10, 2))[dataset.labels] + random.normal(0, 0.05, (60_000, 2))
points, canvas = points.astype(np.float32), MapCanvas()


def show(selected):
    canvas.show_scene(Scene(dataset, points, by_class(dataset), selected, None))


def measure(name, steps):
    walls, cpus = [], []
    for step in steps:
        wall, cpu = time.perf_counter(), time.process_time()
        step()
        canvas.repaint()
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    print(
        f"{name}: median {np.median(walls):.1f} ms, worst {max(walls):.1f} ms (CPU {max(cpus):.1f})"
    )


canvas.resize(900, 600)
canvas.lassoed.connect(show)
show(np.arange(0))
canvas.show()
QTest.qWaitForWindowExposed(canvas)
circle = [
    QPoint(int(450 + 200 * np.cos(a)), int(300 + 200 * np.sin(a))) for a in np.arange(63) / 10
]
moves = [lambda at=at: QTest.mouseMove(canvas, at) for at in circle]
arrows = [Qt.Key.Key_Left, Qt.Key.Key_Right] * 30
measure("Moving", [lambda key=key: QTest.keyClick(canvas, key) for key in arrows])
measure(
    "Zooming", [lambda key=key: QTest.keyClick(canvas, key) for key in ("+" * 10 + "-" * 10) * 3]
)
measure("Hovering", moves)
QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=circle[0])
measure("Drawing a lasso", moves)
measure(
    "Selecting", [lambda: QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=circle[-1])]
)
