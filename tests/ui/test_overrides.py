import importlib
import inspect
import pkgutil

from PySide6.QtWidgets import QLabel

import ui
from ui.overrides import guarded, qt_overrides
from ui.widgets.layout import column, panel


def test_every_override_of_a_qt_method_is_guarded():
    modules = [importlib.import_module(m.name) for m in pkgutil.walk_packages(ui.__path__, "ui.")]
    overrides = [
        vars(cls)[name]
        for module in modules
        for _, cls in inspect.getmembers(module, inspect.isclass)
        if cls.__module__ == module.__name__
        for name in qt_overrides(cls)
    ]
    assert len(overrides) > 50
    assert [each.__qualname__ for each in overrides if not hasattr(each, "__wrapped__")] == []


def test_a_failing_override_is_reported_and_qt_answers_in_its_place(qtbot):
    @guarded
    class Broken(QLabel):
        def sizeHint(self):
            raise ValueError("no size")

    with qtbot.captureExceptions() as caught:
        broken = panel(column(Broken("text"), Broken("more text")))
        size = broken.sizeHint()
    assert size == panel(column(QLabel("text"), QLabel("more text"))).sizeHint()
    assert {str(error) for _, error, _ in caught} == {"no size"}
