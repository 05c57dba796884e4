"""A report as one HTML file, one PDF or a folder of charts. The caller asks before replacing."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robustlab.analysis import Results
from robustlab.errors import RobustLabError
from robustlab.files import writing
from robustlab.folders import shipped_folder
from robustlab.progress import Progress
from robustlab.report.charts import Chart
from robustlab.report.document.sections import Section
from robustlab.report.outputs import by_stem
from robustlab.report.render.export import DEFAULT_DPI, Size, formats_for, save_chart

REPORT_FORMATS = ("html", "pdf")


def save_report(
    results: Results, sections: Sequence[Section], path: Path, progress: Progress
) -> None:
    """`sections` are any of `report_sections(results)`; the suffix picks the format."""
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in REPORT_FORMATS:
        raise RobustLabError(f"A report's name must end in .html or .pdf, unlike '{path.name}'.")
    from robustlab.report.document.content import compose

    document = compose(results, sections, progress)
    progress.update("Setting the pages")
    # Setting a PDF needs room on the disk too, and a failure there is one to write this file.
    with writing(path) as partial:
        content = _html(document) if file_format == "html" else _pdf(document)
        progress.check()
        partial.write_bytes(content)


def chart_files(sections: Sequence[Section], folder: Path, file_format: str) -> dict[Path, Chart]:
    """Where each chart that has this format would go."""
    charts = by_stem(chart for section in sections for chart in section.charts)
    return {
        folder / f"{stem}.{file_format}": chart
        for stem, chart in charts.items()
        if file_format in formats_for(chart)
    }


def save_charts(
    files: dict[Path, Chart], progress: Progress, size: Size | None = None, dpi: float = DEFAULT_DPI
) -> None:
    for done, (path, chart) in enumerate(files.items()):
        progress.update("Saving charts", done, len(files))
        save_chart(chart, path, size, dpi)


def _html(document: dict[str, Any]) -> bytes:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped_folder("resources") / "report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(document).encode()


def _pdf(document: dict[str, Any]) -> bytes:
    """Typst reads the document as JSON, so no name in it can act as markup."""
    import matplotlib
    import typst

    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    with tempfile.TemporaryDirectory() as folder:
        template = shutil.copy(shipped_folder("resources") / "report" / "report.typ", folder)
        Path(folder, "document.json").write_text(json.dumps(document), encoding="utf-8")
        return typst.compile(template, font_paths=[str(fonts)], format="pdf")
