"""Charts built from results, and the figures, tables and reports made of them."""

from robustlab.report.export import chart_png, chart_stem, formats_for, save_chart
from robustlab.report.outputs import summary_table, write_outputs, write_results
from robustlab.report.reports import chart_files, save_charts, save_report
from robustlab.report.sections import Section, report_sections

__all__ = [
    "Section",
    "chart_files",
    "chart_png",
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
