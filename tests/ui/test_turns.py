"""Drawing that is spread over turns of the event loop ends as drawing done at once does."""

from itertools import cycle

from PySide6.QtCore import QObject

from ui import turns
from ui.charts import plot
from ui.charts.view import ChartView


def test_steps_wait_for_the_next_turn_and_newer_ones_replace_them(qtbot, monkeypatch):
    monkeypatch.setattr(turns, "is_turn_spent", lambda: True)
    owner, done = QObject(), []
    steps = turns.Steps(owner)
    steps.run(map(done.append, "abc"))
    steps.run(map(done.append, "xyz"))
    assert done == ["a", "x"]
    qtbot.waitUntil(lambda: not steps.isActive())
    assert done == ["a", "x", "y", "z"]


def test_compare_has_the_same_charts_in_many_turns(window, state, settle, qtbot, monkeypatch):
    def charts(page):
        settle()
        qtbot.waitUntil(lambda: not any(s.isActive() for s in page.findChildren(turns.Steps)))
        qtbot.wait(50)
        return [view.accessibleName() for view in page.findChildren(ChartView) if view.isVisible()]

    state.runs.open_last()
    settle()
    with monkeypatch.context() as patch:
        patch.setattr(turns, "is_turn_spent", lambda: True)
        patch.setattr(plot, "is_turn_spent", cycle([True, True, False]).__next__)
        state.go_to("compare")
        window.show()
        stepped = charts(window.page)
        plots = window.page.findChildren(plot.Plot)
        plots = [each for each in plots if not each.viewport().visibleRegion().isEmpty()]
        qtbot.waitUntil(lambda: bool(plots) and all(each._picture is not None for each in plots))
    del window.pages["compare"]
    state.go_to("compare")
    assert len(stepped) > 5 and sorted(stepped) == sorted(charts(window.page))
