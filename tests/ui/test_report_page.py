import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.ui.driving import click, pick, saved_run
from tests.ui.results import TWO_MODELS, opened, painted
from ui import dialogs
from ui.charts.view import ChartView


@pytest.fixture
def page(window, shapes, settle):
    return opened(window, saved_run(shapes, models=TWO_MODELS), "report", settle)


def item(page, title):
    (found,) = page.list.findItems(title, Qt.MatchFlag.MatchExactly)
    return found


def tick_only(page, *titles):
    click(page.tick_none)
    for title in titles:
        item(page, title).setCheckState(Qt.CheckState.Checked)


def test_a_section_is_built_when_it_is_gone_to(page, window, settle):
    place = page.list.row(item(page, "Mistakes"))
    part = page.preview.parts[place]
    assert not part.findChildren(ChartView)
    page.list.setCurrentRow(place)
    painted(window, settle)
    assert [view.chart for view in part.findChildren(ChartView)] == list(part.section.charts) != []
    assert part.visibleRegion().boundingRect().top() == 0 and not part.visibleRegion().isEmpty()


def test_the_export_and_the_preview_hold_only_what_is_ticked(page, tmp_path, monkeypatch, settle):
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / "out" / name)
    click(page.tick_none)
    assert not page.pdf.isEnabled()
    tick_only(page, "Verdict", "Paired tests")
    assert [p.section.key for p in page.preview.parts if p.isVisible()] == [
        "findings",
        "differences",
    ]
    click(page.html)
    click(page.pdf)
    settle()
    html, pdf = sorted((tmp_path / "out").iterdir())
    text = html.read_text("utf-8")
    assert "Paired tests" in text and "Methods" not in text
    assert pdf.read_bytes().startswith(b"%PDF")


def test_saving_each_chart_replaces_nothing_unasked(page, tmp_path, monkeypatch, settle):
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path / "out")
    tick_only(page, "Paired tests")
    pick(page.files.menu(), "Tables as LaTeX")
    settle()
    (saved,) = (tmp_path / "out").iterdir()
    saved.write_text("mine")
    for agrees in (False, True):
        monkeypatch.setattr(dialogs, "confirm", lambda *_, agrees=agrees: agrees)
        pick(page.files.menu(), "Tables as LaTeX")
        settle()
        assert ("tabular" in saved.read_text("utf-8")) == agrees


def test_without_its_data_a_report_says_so_and_still_exports(window, shapes, tmp_path, settle):
    run = saved_run(shapes)
    shapes.rename(tmp_path / "elsewhere")
    page = opened(window, run, "report", settle)
    assert page.missing.button.isVisible() and page.pdf.isEnabled()
    assert "mistakes" not in [section.key for section in page.chosen]


def test_the_study_is_shown_when_it_is_gone_to(page, window, settle):
    place = page.list.row(item(page, "The study"))
    page.list.setCurrentRow(place)
    painted(window, settle)
    texts = [label.text() for label in page.preview.parts[place].findChildren(QLabel)]
    assert any("naive-bayes" in text for text in texts)
