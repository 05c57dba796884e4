"""Charts built from results, and the figures, tables and reports made of them."""

from robustlab.report.document.reports import chart_files, save_charts, save_report
from robustlab.report.document.sections import Section, report_sections
from robustlab.report.outputs import summary_table, write_outputs, write_results
from robustlab.report.render.export import chart_stem, formats_for, save_chart

__all__ = [
    "Section",
    "chart_files",
    "chart_stem",
    "formats_for",
    "report_sections",
    "save_chart",
    "save_charts",
    "save_report",
    "summary_table",
    "write_outputs",
    "write_results",
]
