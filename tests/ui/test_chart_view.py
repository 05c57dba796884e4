"""One suite over every kind of chart, and what is particular to each."""

import csv
import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QPainter, QPicture, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from robustlab.corruptions import Condition
from robustlab.report import charts
from robustlab.report.charts import Selection
from robustlab.report.charts.axes import axis_over, bar_axis
from robustlab.report.themes import DARK, LIGHT, Scale, model_style
from tests.ui.driving import click, pick
from ui import dialogs
from ui.charts.axes import ChartAxis
from ui.charts.export import FigureSize
from ui.charts.view import ChartView
from ui.theme import theme
from ui.widgets.layout import column, panel

NAMES = ("<b>x</b>", "$5_$10", "a&b%")
ROTATION = Condition.parse("rotate=90")
CORNER = (1, 2)


def link(row, column):
    return Selection(NAMES[row], ROTATION, column)


def links(row):
    return {
        "tooltips": tuple(f"{NAMES[row]} {name}" for name in NAMES),
        "selections": tuple(link(row, at) for at in range(3)),
    }


def curves(polar=False):
    lines = tuple(
        charts.Curve(
            label=NAMES[row],
            style=model_style(row),
            x=np.array([0.0, 100, 200]),
            y=np.array([20.0, 30, 40]) * (1 + row),
            **links(row),
        )
        for row in range(2)
    )
    x, y = axis_over("Angle", (0, 360)), axis_over("Accuracy", (0, 100))
    return charts.Curves(title=NAMES[0], x=x, y=y, curves=lines, polar=polar)


def bars(horizontal=False):
    series = tuple(
        charts.BarSeries(
            label=NAMES[row], style=model_style(row), values=np.array([3.0, 5, 7]), **links(row)
        )
        for row in range(2)
    )
    return charts.Bars(
        title=NAMES[0],
        category_title="Class",
        categories=NAMES,
        axis=bar_axis("Errors", 7),
        series=series,
        horizontal=horizontal,
    )


def heat_map():
    values = np.arange(6).reshape(2, 3) / 5
    return charts.HeatMap(
        title=NAMES[0],
        row_title="Model",
        column_title="Class",
        rows=NAMES[:2],
        columns=NAMES,
        values=values,
        shades=values,
        scales=np.full((2, 3), Scale.WRONG, np.uint8),
        keys=(),
        text=lambda *_: "",
        tooltip=lambda row, column: f"{NAMES[row]} {NAMES[column]}",
        selection=link,
    )


def table():
    rows = tuple(
        tuple(charts.Cell(name, selection=link(row, at)) for at, name in enumerate(NAMES))
        for row in range(2)
    )
    return charts.Table(title=NAMES[0], header=tuple(map(charts.Cell, NAMES)), rows=rows)


def grid():
    tiles = tuple(
        charts.Tile(np.zeros((8, 8, 1), np.uint8), (charts.Caption(name),), name, link(1, at))
        for at, name in enumerate(NAMES)
    )
    return charts.ImageGrid(title=NAMES[0], tiles=tiles, caption_titles=("Class",))


PLOTS = {
    "curves": curves(),
    "polar": curves(polar=True),
    "bars": bars(),
    "horizontal bars": bars(horizontal=True),
    "heat map": heat_map(),
}
KINDS = PLOTS | {"table": table(), "grid": grid()}


def each(kinds):
    return pytest.mark.parametrize("chart", kinds.values(), ids=kinds)


@pytest.fixture
def view(state):
    made = ChartView()
    made.clicks = []
    made.clicked.connect(made.clicks.append)
    page = panel(column(made))
    page.state = state
    page.resize(600, 400)
    page.show()
    yield made
    QToolTip.hideText()
    page.hide()
    page.deleteLater()


def shown(view, chart):
    """The body, laid out."""
    view.set_chart(chart)
    QTest.qWait(1)
    return view.body


def middle_of(body, place):
    if isinstance(body.parent().chart, charts.ImageGrid):
        return body.cell(place[1]).center()
    return body.spot(place).box.center().toPoint()


def colour_at(body, point):
    return body.viewport().grab().toImage().pixelColor(point).name().upper()


@each(KINDS)
def test_a_click_gives_the_selection_that_is_drawn_there(view, chart):
    body = shown(view, chart)
    click(body.viewport(), middle_of(body, CORNER))
    assert view.clicks == [link(*CORNER)]


@each(KINDS)
def test_the_keyboard_reaches_the_same(view, chart):
    body = shown(view, chart)
    body.setFocus()
    keys = [Qt.Key.Key_Down, Qt.Key.Key_Right, Qt.Key.Key_Right]
    if getattr(chart, "horizontal", False):
        keys = [Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Down]
    for key in [*keys, Qt.Key.Key_Return]:
        QTest.keyClick(body, key)
    assert view.clicks == [link(*CORNER)]


@each(PLOTS)
def test_pointing_explains_in_the_users_own_words(view, chart):
    body = shown(view, chart)
    QTest.mouseMove(body.viewport(), middle_of(body, CORNER))
    QTest.mouseMove(body.viewport(), middle_of(body, (0, 2)))
    read = QTextDocument()
    read.setHtml(QToolTip.text())
    assert read.toPlainText() == "<b>x</b> a&b%"


@each({name: chart for name, chart in PLOTS.items() if name != "heat map"})
def test_each_series_is_painted_in_its_colour_where_it_is_clicked(view, chart):
    body = shown(view, chart)
    for row in range(2):
        assert colour_at(body, middle_of(body, (row, 1))) == LIGHT.colour(model_style(row))


def test_a_heat_map_is_not_transposed_and_follows_the_theme(view):
    chart = heat_map()
    body = shown(view, chart)
    for mode, colours in (("light", LIGHT), ("dark", DARK)):
        theme().set_mode(mode)
        expected = colours.paint(chart.shades, chart.scales)
        for place in np.ndindex(2, 3):
            assert (
                colour_at(body, middle_of(body, place))
                == f"#{bytes(expected[place]).hex().upper()}"
            )
        assert colour_at(body, QPoint(0, 0)) == colours.background
    assert middle_of(body, (0, 0)).y() < middle_of(body, (1, 0)).y()


def axes_of(body):
    """The one below, then the one on the left, as they were last painted."""
    body.grab()
    axes = [item for item in body.scene().items() if isinstance(item, ChartAxis)]
    return sorted(axes, key=lambda axis: axis.orientation)


def labels_of(axis):
    """The box and the text of each label that pyqtgraph draws."""
    picture = QPicture()
    with QPainter(picture) as painter:
        *_, labels = axis.generateDrawSpecs(painter)
    return [(axis.mapRectToScene(box), text) for box, _, text in labels]


def test_axes_show_the_users_own_words_and_follow_the_chart_and_the_theme(view):
    body = shown(view, replace(heat_map(), column_title=NAMES[0], row_title=NAMES[2]))
    below, left = axes_of(body)
    assert [axis.label.toPlainText().strip() for axis in (below, left)] == [NAMES[0], NAMES[2]]
    assert tuple(text for _, text in labels_of(below)) == NAMES
    for row, (box, text) in enumerate(labels_of(left)):
        assert text == NAMES[row] and abs(box.center().y() - middle_of(body, (row, 0)).y()) <= 1
    _, left = axes_of(shown(view, bars()))
    assert [text for _, text in labels_of(left)] == [tick.label for tick in bars().axis.ticks]
    theme().set_mode("dark")
    assert {axis.textPen().color().name().upper() for axis in axes_of(body)} == {DARK.muted}


def test_a_hundred_long_names_are_thinned_out_and_shortened_to_fit(view):
    names, zeros = tuple(f"{'long name ' * 6}{at}" for at in range(100)), np.zeros((100, 100))
    arrays = {"values": zeros, "shades": zeros, "scales": zeros.astype(np.uint8)}
    body = shown(view, replace(heat_map(), rows=names, columns=names, **arrays))
    below, left = axes_of(body)
    boxes = [box for box, _ in labels_of(left)]
    assert len(boxes) > 10 and min(box.left() for box in boxes) > 0
    assert not any(above.intersects(under) for above, under in pairwise(boxes))
    assert len({text for _, text in labels_of(below)}) == len(labels_of(below)) > 10
    assert body.drawing.area.width() > 0.7 * body.width()


def test_live_updates_and_changes_of_kind_leave_nothing_behind(view):
    body = shown(view, curves())
    body.grab()
    before = len(body.scene().items())
    for _ in range(20):
        shown(view, curves()).grab()
    assert len(body.scene().items()) == before
    empty = [replace(curves(), curves=()), replace(bars(), series=()), replace(table(), rows=())]
    for chart in [*KINDS.values(), *empty, replace(grid(), tiles=()), heat_map()]:
        shown(view, chart).grab()
    click(view.body.viewport(), middle_of(view.body, CORNER))
    assert view.clicks == [link(*CORNER)]


def test_a_wide_table_keeps_its_first_column_in_reach(view):
    wide = table()
    wide = replace(wide, header=wide.header * 12, rows=tuple(row * 12 for row in wide.rows))
    body = shown(view, wide)
    bar = body.horizontalScrollBar()
    bar.setValue(bar.maximum() - 70)
    assert bar.value() > 0
    click(body.viewport(), QPoint(4, 4))
    assert view.clicks == [link(0, 0)]


@each({"table": table(), "heat map": heat_map()})
def test_only_a_weak_cell_offers_training(view, chart):
    asked = []
    view.is_weak = lambda chosen: chosen == link(*CORNER)
    view.train_requested.connect(asked.append)
    body = shown(view, chart)
    QTest.mouseMove(body.viewport(), middle_of(body, (0, 1)))
    assert not view.train_button.isVisible()
    QTest.mouseMove(body.viewport(), middle_of(body, CORNER))
    click(view.train_button)
    assert asked == [ROTATION] and not view.clicks


@each(KINDS)
def test_data_is_saved_as_typed(view, chart, tmp_path, monkeypatch, settle):
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / name)
    shown(view, chart)
    pick(view.menu(), "Save data as CSV")
    settle()
    (saved,) = tmp_path.iterdir()
    cells = {cell for row in csv.reader(io.StringIO(saved.read_text("utf-8"))) for cell in row}
    assert saved.suffix == ".csv" and cells >= set(NAMES[:2])


@pytest.mark.parametrize(
    ("item", "sign"),
    [("SVG", b"<svg"), ("PDF", b"%PDF"), ("Markdown", b"| "), ("LaTeX", b"\\begin{tabular")],
)
def test_each_format_is_what_its_item_says(view, item, sign, tmp_path, monkeypatch, settle):
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / name)
    shown(view, table())
    pick(view.menu(), f"Save as {item}")
    settle()
    assert sign in next(tmp_path.iterdir()).read_bytes()


def test_a_png_has_the_chosen_size_and_the_print_theme(view, tmp_path, monkeypatch, settle):
    monkeypatch.setattr(dialogs, "save_file", lambda *_: tmp_path / "figure.png")
    monkeypatch.setattr(FigureSize, "_last", FigureSize._last)
    theme().set_mode("dark")
    shown(view, curves())
    pick(view.menu(), "Save as PNG")
    question = view.window().findChild(FigureSize)
    for box, value in ((question.across, 5), (question.down, 3), (question.dpi, 100)):
        box.setValue(value)
    QTest.keyClick(question, Qt.Key.Key_Return)
    settle()
    with PIL.Image.open(tmp_path / "figure.png") as saved:
        assert saved.size == (500, 300) and saved.convert("L").getpixel((0, 0)) == 255


@each({"table": table(), "bars": bars(), "grid": grid()})
def test_ctrl_c_copies_the_figure(view, chart, settle):
    QGuiApplication.clipboard().clear()
    QTest.keyClick(shown(view, chart), Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert QGuiApplication.clipboard().image().width() > 500
    QGuiApplication.clipboard().clear()


def test_a_file_that_cannot_be_written_is_a_message(view, tmp_path, monkeypatch, settle, messages):
    (tmp_path / "file").touch()
    monkeypatch.setattr(dialogs, "save_file", lambda *_: tmp_path / "file" / "data.csv")
    shown(view, table())
    pick(view.menu(), "Save data")
    settle()
    assert [m.kind for m in messages] == ["error"] and "Cannot write" in messages[0].text


def test_an_empty_table_gives_its_note_the_room(view):
    shown(view, replace(table(), rows=(), note="There is no such pair."))
    assert view.body.isHidden() and view.note.height() > view.height() / 2
    shown(view, table())
    assert view.body.isVisible()
