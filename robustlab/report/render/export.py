"""One chart into one file. The caller asks before it replaces one."""

import re
from pathlib import Path

from robustlab.errors import RobustLabError
from robustlab.files import file_name, writing
from robustlab.report.charts import Chart, Table
from robustlab.report.render.chart_data import chart_csv
from robustlab.report.render.text_tables import latex, markdown

FIGURE_FORMATS = ("png", "svg", "pdf")
TABLE_FORMATS = ("csv", "md", "tex")
DEFAULT_DPI = 200
DEFAULT_WIDTH = 6.5

_INCHES = (1, 100)
_DPI = (20, 2400)
_MOST_PIXELS = 200_000_000

Size = tuple[float, float | None]
"""Width and height in inches. With no height, the chart takes what it needs."""


def formats_for(chart: Chart) -> tuple[str, ...]:
    return FIGURE_FORMATS + (TABLE_FORMATS if isinstance(chart, Table) else ("csv",))


def chart_stem(chart: Chart) -> str:
    """A file name, without suffix, made from the title."""
    words = re.sub(r"[·,']| \([^)]*\)$", "", chart.title)
    return file_name("-".join(words.lower().split()))


def save_chart(
    chart: Chart, path: Path, size: Size | None = None, dpi: float = DEFAULT_DPI
) -> None:
    """In the format that the suffix names, which must be among `formats_for(chart)`."""
    content = chart_bytes(chart, path.suffix.lower().removeprefix("."), size, dpi)
    with writing(path) as partial:
        partial.write_bytes(content)


def chart_bytes(
    chart: Chart, file_format: str, size: Size | None = None, dpi: float = DEFAULT_DPI
) -> bytes:
    if file_format not in formats_for(chart):
        endings = ", ".join(f".{each}" for each in formats_for(chart))
        raise RobustLabError(f"The name of the file must end in one of {endings}.")
    if file_format == "csv":
        text = chart_csv(chart)
        # Excel takes a file for UTF-8 only if it starts with a byte order mark.
        return text.encode("utf-8" if text.isascii() else "utf-8-sig")
    if isinstance(chart, Table) and file_format in TABLE_FORMATS:
        return (markdown if file_format == "md" else latex)(chart).encode()
    width, height = size or (DEFAULT_WIDTH, None)
    check_size((width, height), dpi)
    from robustlab.report.render.figures import render

    return render(chart, file_format, width, height, dpi)


def check_size(size: Size, dpi: float) -> None:
    width, height = size[0], size[0] if size[1] is None else size[1]
    if not all(_INCHES[0] <= side <= _INCHES[1] for side in (width, height)):
        raise RobustLabError("Each side of a figure must be from {} to {} inches.".format(*_INCHES))
    if not _DPI[0] <= dpi <= _DPI[1]:
        raise RobustLabError("The resolution must be from {} to {} DPI.".format(*_DPI))
    if width * height * dpi**2 > _MOST_PIXELS:
        raise RobustLabError(
            f"That figure would have over {_MOST_PIXELS // 10**6} million pixels. "
            "Lower its size or its DPI."
        )
