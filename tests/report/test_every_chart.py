"""One suite over every builder and every format."""

import csv
import inspect
import io
import re
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from robustlab.report import class_maps, formats_for, save_chart
from robustlab.report.charts import (
    Bars,
    Curves,
    HeatMap,
    ImageGrid,
    Table,
    class_scores,
    image_grids,
    previews,
)
from robustlab.report.render.export import FIGURE_FORMATS
from robustlab.report.render.figures import draw, drawing
from tests.report.every_chart import MODULES, RUNS, charts_of, results_of, two_versions

BUILDERS = sorted(
    name
    for module in MODULES
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__
    and not name.startswith("_")
    and re.search("Curves|HeatMap|Bars|ImageGrid|Table", str(function.__annotations__["return"]))
)


def selections(chart):
    match chart:
        case Curves():
            found = [each for curve in chart.curves for each in curve.selections]
        case Bars():
            found = [each for series in chart.series for each in series.selections]
        case HeatMap():
            found = [chart.selection(*at) for at in np.ndindex(chart.values.shape)]
        case ImageGrid():
            found = [tile.selection for tile in chart.tiles]
        case Table():
            found = [cell.selection for row in chart.rows for cell in row]
    return filter(None, found)


def assert_well_formed(chart):
    assert chart.title
    match chart:
        case Curves():
            assert chart.x.title and chart.y.title and chart.x.ticks and chart.y.ticks
            for curve in chart.curves:
                assert len(curve.x) == len(curve.y) == len(curve.tooltips)
                assert chart.y.low <= curve.y.min() <= curve.y.max() <= chart.y.high
                assert chart.polar or chart.x.low <= curve.x.min() <= curve.x.max() <= chart.x.high
        case Bars():
            assert chart.axis.title and (chart.category_title or "Probabilities" in chart.title)
            for series in chart.series:
                assert len(series.values) == len(series.texts) == len(chart.categories)
                assert np.nanmax(series.whiskers or series.values) <= chart.axis.high
        case HeatMap():
            assert chart.row_title and chart.column_title and chart.keys
            assert chart.shades.shape == (len(chart.rows), len(chart.columns))
            assert not ((chart.shades < 0) | (chart.shades > 1)).any()
            assert all("nan" not in chart.tooltip(*at) for at in np.ndindex(chart.shades.shape))
        case ImageGrid():
            assert all(len(tile.captions) == len(chart.caption_titles) for tile in chart.tiles)
        case Table():
            assert all(len(row) == len(chart.header) for row in chart.rows)
            assert all("nan" not in cell.text for row in chart.rows for cell in row)


def drawn_text(chart, *size):
    """The figure, and each text that matplotlib really draws with its box in pixels."""
    with drawing(), patch.object(Text, "draw", autospec=True) as draw_text:
        figure = draw(chart, *size)
        figure.draw_without_rendering()
        drawn = dict.fromkeys(call.args[0] for call in draw_text.call_args_list)
        texts = [each for each in drawn if each.get_visible() and each.get_text()]
        return figure, texts, np.array([each.get_window_extent().extents for each in texts])


def misplaced_text(chart, *size):
    """Text that leaves the figure or runs into other text, as matplotlib itself measures it."""
    figure, texts, boxes = drawn_text(chart, *size)
    outside = (boxes[:, :2] < 0).any(axis=1) | (boxes[:, 2:] > figure.bbox.size).any(axis=1)
    # A text's box includes the blank room above and below its letters.
    slack = 0.15 * (boxes[:, 2:] - boxes[:, :2]).min(axis=1, keepdims=True)
    starts, ends = boxes[:, :2] + slack, boxes[:, 2:] - slack
    touching = ((starts[:, None] < ends) & (starts < ends[:, None])).all(axis=2).sum(axis=1) > 1
    return [texts[at].get_text() for at in np.flatnonzero(outside | touching)]


@pytest.mark.parametrize("kind", RUNS)
def test_charts_are_whole_and_clicks_lead_to_what_exists(kind):
    charts = {name: chart for name, chart in charts_of(kind).items() if chart}
    for name, chart in charts.items():
        results = two_versions() if name == "version_tables" else results_of(kind)
        assert_well_formed(chart)
        for selection in selections(chart):
            assert selection.model in (None, *results.models)
            assert selection.condition in (None, *results.conditions)


@pytest.mark.parametrize(
    ("kind", "size"),
    [
        ("everything", (6.5, None)),
        ("everything", (3, 2)),
        ("2 classes, 20 models", (6.5, 4)),
        ("100 classes", (6.5, None)),
    ],
)
def test_no_text_is_clipped_or_overlaps(kind, size):
    charts = {name: chart for name, chart in charts_of(kind).items() if chart}
    if kind == "100 classes":
        # This run is here for the charts that list classes.
        modules = class_maps, class_scores, image_grids, previews
        charts = {n: chart for n, chart in charts.items() if any(hasattr(m, n) for m in modules)}
    faults = {name: misplaced_text(chart, *size) for name, chart in charts.items()}
    assert {name: texts[:4] for name, texts in faults.items() if texts} == {}


@pytest.mark.parametrize("builder", BUILDERS)
def test_every_format_holds_the_chart(builder, tmp_path):
    """A figure is laid out alike in each format, so only the first of its kind gets all three."""
    charts = charts_of("everything")
    chart = charts[builder]
    alike = [each for each in BUILDERS if type(charts[each]) is type(chart)]
    turn = alike.index(builder)
    skipped = set(FIGURE_FORMATS) - {FIGURE_FORMATS[turn % 3]} if turn else set()
    files = {e: tmp_path / f"chart.{e}" for e in formats_for(chart) if e not in skipped}
    for path in files.values():
        save_chart(chart, path, (8, 5), dpi=50)
    word = chart.title.split()[0]
    if "png" in files:
        with Image.open(files["png"]) as picture:
            assert picture.size == (400, 250)
            assert np.asarray(picture.convert("L")).min() < 128
    if "svg" in files:
        assert word in "".join(ElementTree.parse(files["svg"]).getroot().itertext())
    if "pdf" in files:
        assert word in PdfReader(files["pdf"]).pages[0].extract_text()
    rows = list(csv.reader(io.StringIO(files["csv"].read_text("utf-8-sig"))))
    assert len({len(row) for row in rows}) == 1
    assert not any(field.startswith("=") for row in rows for field in row)
    if isinstance(chart, Table):
        assert len(rows) == len(chart.rows) + 1
        assert files["md"].read_text("utf-8").count("\n| ") == len(rows) + 1
        assert files["tex"].read_text("utf-8").count(" \\\\\n") == len(rows)
