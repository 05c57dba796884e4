"""Doing to the window what a person would."""

import numpy as np
import PIL.Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress
from robustlab.study import Study, new_run_folder, run_study


def write_class_folders(folder, classes=("bar", "dot", "post"), each=20, seed=0):
    """Light 16x16 marks on black, whose shape depends on the class."""
    random = np.random.default_rng(seed)
    for label, name in enumerate(classes):
        (folder / name).mkdir(parents=True)
        height, width = [(2, 10), (4, 4), (10, 2)][label % 3]
        for number in range(each):
            image = np.zeros((16, 16), np.uint8)
            top, left = 7 - height // 2 + random.integers(3), 7 - width // 2 + random.integers(3)
            image[top : top + height, left : left + width] = random.integers(
                128, 256, (height, width)
            )
            PIL.Image.fromarray(image).save(folder / name / f"{number}.png")
    return folder


def saved_run(*data, models=("naive-bayes",), tests=("clean", "rotate=90"), **settings):
    """A run among the user's, made without the window or TensorFlow."""
    study = Study(
        data=DataRequest(paths=tuple(map(str, data)), **settings), models=models, tests=tests
    )
    return run_study(
        study, open_dataset(study.data, Progress()), new_run_folder("saved"), Progress()
    )


def click(widget, at=None):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())


def click_thumbnail(grid, place):
    grid.set_current(place)
    click(grid.viewport(), grid.cell(place).center())


def type_in(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def choose(choice, text):
    place = choice.findText(text)
    assert place >= 0, [choice.itemText(at) for at in range(choice.count())]
    choice.setCurrentIndex(place)
    choice.activated.emit(place)


def pick(menu, *texts):
    """Trigger the item reached through those whose texts start with `texts`."""
    menu.aboutToShow.emit()
    action = next(each for each in menu.actions() if each.text().startswith(texts[0]))
    assert action.isEnabled()
    if texts[1:]:
        pick(action.menu(), *texts[1:])
    else:
        action.trigger()


def visit(window, name):
    click(window.sidebar.buttons[name])
    return window.page


def drop(window, *paths):
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = (Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0))
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(9, 9), *how))
    QApplication.sendEvent(window, QDropEvent(QPointF(9, 9), *how))
