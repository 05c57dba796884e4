"""A report as plain values, which the HTML and the PDF template both set without computing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from robustlab import __version__
from robustlab.analysis import Results
from robustlab.analysis.wording import counted
from robustlab.progress import Progress
from robustlab.report.charts import SEEN_MARK, Bars, Cell, Chart, Curves, HeatMap, ImageGrid, Table
from robustlab.report.charts.labelling import images_note
from robustlab.report.charts.table_shapes import in_parts
from robustlab.report.document.sections import Section
from robustlab.report.render.figures import render, without_caption
from robustlab.report.render.lettering import printable
from robustlab.report.themes import PRINT, Marker

# Inches between the margins of an A4 page.
_FULL_WIDTH, _HALF_WIDTH = 6.7, 3.25
_SIGNS: dict[Marker | None, str] = {
    None: "",
    "circle": "●",
    "square": "■",
    "triangle": "▲",
    "diamond": "◆",
    "triangle-down": "▼",
    "plus": "✚",
    "star": "★",
}

Values = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Numbering:
    figures: Iterator[int]
    tables: Iterator[int]


def compose(results: Results, sections: Sequence[Section], progress: Progress) -> Values:
    """Each section has rows, and each row one table or one or two figures."""
    numbering = _Numbering(count(1), count(1))
    total, done = sum(len(section.charts) for section in sections), count()
    parts = []
    for section in sections:
        rows: list[list[Values]] = []
        for chart in section.charts:
            progress.update("Drawing the report", next(done), total)
            for item in _items(chart, numbering):
                if item["half"] and rows and [each["half"] for each in rows[-1]] == [True]:
                    rows[-1].append(item)
                else:
                    rows.append([item])
        words = {name: getattr(section, name) for name in _SECTION_TEXT}
        parts.append({**words, "rows": rows})
    facts = (
        counted(len(results.models), "model"),
        counted(len(results.conditions), "test"),
        counted(len(results.classes), "class", "classes"),
        images_note(results).removeprefix("n = "),
        f"{max(run.manifest.created for run in results.runs):%Y-%m-%d}",
    )
    return {
        "title": " and ".join(dict.fromkeys(run.title for run in results.runs)),
        "facts": " · ".join(facts),
        "maker": f"RobustLab {__version__}",
        "sections": parts,
    }


_SECTION_TEXT = ("key", "title", "headline", "doubts", "bullets", "paragraphs", "code")


def _items(chart: Chart, numbering: _Numbering) -> Iterator[Values]:
    caption = {"title": printable(chart.title), "note": _unbroken(printable(chart.note))}
    if isinstance(chart, Table):
        label = f"Table {next(numbering.tables)}"
        for number, part in enumerate(in_parts(chart)):
            yield caption | {
                "label": f"{label}, continued" if number else label,
                "note": "" if number else caption["note"],
                "half": False,
                "label_columns": part.label_columns,
                "stacked": _is_crowded(part),
                "header": [_cell(cell) for cell in part.header],
                "rows": [[_cell(cell) for cell in row] for row in part.rows],
            }
        return
    half = _fits_half(chart)
    svg = render(without_caption(chart), "svg", _HALF_WIDTH if half else _FULL_WIDTH, None, 200)
    drawing = svg[svg.index(b"<svg") :].decode()
    yield caption | {"label": f"Figure {next(numbering.figures)}", "half": half, "svg": drawing}


def _unbroken(note: str) -> str:
    """No line may end at "n =" or at the seen mark."""
    for words in (" = ", " < ", f"{SEEN_MARK} "):
        note = note.replace(words, words.replace(" ", "\N{NO-BREAK SPACE}"))
    return note


def _fits_half(chart: Curves | HeatMap | Bars | ImageGrid) -> bool:
    match chart:
        case HeatMap():
            longest = max(map(len, chart.rows), default=0)
            if chart.square:
                return len(chart.rows) <= 12 and longest <= 12
            if any(len(chart.text(*at)) > 8 for at in np.ndindex(chart.values.shape)):
                return False
            return len(chart.columns) <= 7 and longest <= 20 and max(map(len, chart.columns)) <= 4
        case Curves():
            return (
                not chart.polar
                and sum(len(curve.label) + 5 for curve in chart.curves if curve.label) <= 110
            )
    return False


def _is_crowded(table: Table) -> bool:
    """Whether details must go under their numbers, rather than beside them."""
    letters = (len(c.text) + 0.8 * len(c.detail) for row in table.rows for c in row if c.detail)
    return max(letters, default=0) * (len(table.header) - table.label_columns) > 72


def _cell(cell: Cell) -> Values:
    return {
        "text": printable(cell.text),
        "detail": cell.detail,
        "strong": cell.strong,
        "sign": _SIGNS[cell.style.marker] if cell.style else "",
        "colour": PRINT.colour(cell.style) if cell.style else PRINT.text,
        "fill": None if cell.shade is None else PRINT.tint(cell.shade),
    }
