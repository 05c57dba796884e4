"""The numbers behind any chart, as CSV."""

from collections.abc import Iterable, Iterator
from typing import Any

from robustlab.analysis.wording import NO_VALUE
from robustlab.files import Row, csv_text
from robustlab.report.charts import SEEN_MARK, Bars, Cell, Chart, Curves, HeatMap, ImageGrid, Table

__all__ = ["Row", "chart_csv", "csv_text"]


def chart_csv(chart: Chart) -> str:
    match chart:
        case Curves():
            lines = [(c.name or c.label, c.x, c.y, c.band) for c in chart.curves]
            return csv_text(_series_rows(chart.x.title, chart.y.title, lines))
        case Bars():
            bars = [(s.label, chart.categories, s.values, s.whiskers) for s in chart.series]
            return csv_text(_series_rows(chart.category_title, chart.axis.title, bars))
        case HeatMap():
            header: Row = [f"{chart.row_title} \\ {chart.column_title}", *chart.columns]
            rows = zip(chart.rows, chart.values.tolist(), strict=True)
            return csv_text([header, *([name, *values] for name, values in rows)])
        case ImageGrid():
            return csv_text(_tile_rows(chart))
        case Table():
            columns = [_columns(*cells) for cells in zip(chart.header, *chart.rows, strict=True)]
            return csv_text(map(list, zip(*(each for c in columns for each in c), strict=True)))


def _series_rows(x_title: str, y_title: str, series: Iterable[tuple[Any, ...]]) -> Iterator[Row]:
    yield ["Series", x_title, y_title, "Low", "High"]
    for name, xs, ys, ends in series:
        for at, (x, y) in enumerate(zip(xs, ys, strict=True)):
            yield [name, x, y, *([end[at] for end in ends] if ends else [None, None])]


def _tile_rows(chart: ImageGrid) -> Iterator[Row]:
    yield ["Test image", *chart.caption_titles]
    for tile in chart.tiles:
        captions = (caption.text.removeprefix("→ ") for caption in tile.captions)
        yield [tile.selection.image if tile.selection else None, *captions]


def _columns(heading: Cell, *cells: Cell) -> Iterator[Row]:
    """One column of a table becomes its numbers, and their intervals and remarks if it has any."""
    values = (c.text if c.value is None else c.value for c in cells)
    yield [heading.text, *(None if value == NO_VALUE else value for value in values)]
    if any(cell.interval for cell in cells):
        for end, name in enumerate(("low", "high")):
            yield [
                f"{heading.text} {name}",
                *(c.interval[end] if c.interval else None for c in cells),
            ]
    if any(remarks := [_remark(cell) for cell in cells]):
        yield [f"{heading.text} note", *remarks]


def _remark(cell: Cell) -> str:
    if not cell.interval:
        return cell.detail
    return cell.text.lstrip("0123456789.").replace(SEEN_MARK, " seen in training").strip()
