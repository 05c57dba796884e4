"""Tables as Markdown, LaTeX and aligned plain text. Users' words stay words in each."""

import re
import textwrap
from collections.abc import Callable

from robustlab.report.charts import Cell, Table
from robustlab.report.charts.table_shapes import in_parts

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|$&~#!]")
_LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "†": r"\textsuperscript{\dag}",
        "−": "$-$",
    }
)


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))

    header, *rows = _texts(table, escape, "**{}**", "{} ({})")
    rule = [":--" if at < table.label_columns else "--:" for at in range(len(header))]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return f"**{escape(table.title)}**\n\n{lines}\n\n{escape(table.note)}".rstrip() + "\n"


def latex(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX_SIGNS))

    header, *rows = (
        f"    {' & '.join(row)} \\\\"
        for row in _texts(table, escape, r"\textbf{{{}}}", r"{} {{\scriptsize ({})}}")
    )
    columns = ("l" * table.label_columns).ljust(len(table.header), "r")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}. Other scripts than Latin need XeLaTeX.",
        r"\begin{table}",
        r"  \centering\small",
        rf"  \caption{{{escape(table.title)}. {escape(table.note)}}}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{{columns}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def plain_text(table: Table, width: int) -> str:
    """Aligned for a terminal, in several parts if one would be wider than `width`."""
    for most in range(max(len(table.header), 1), 0, -1):
        parts = [_aligned(part) for part in in_parts(table, most)]
        if all(len(rule) <= width for _, rule, *_ in parts):
            break
    body = "\n\n".join("\n".join(lines) for lines in parts)
    return "\n".join([table.title, body, textwrap.fill(table.note, width)])


def _aligned(table: Table) -> list[str]:
    from rich.cells import cell_len

    def pad(text: str, at: int) -> str:
        spaces = " " * (widths[at] - cell_len(text))
        return text + spaces if at < table.label_columns else spaces + text

    header, *rows = _texts(table, _one_line, "{}", "{} ({})")
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * each for each in widths]
    return ["  ".join(pad(text, at) for at, text in enumerate(r)) for r in (header, rule, *rows)]


def _texts(
    table: Table, escape: Callable[[str], str], strong: str, detailed: str
) -> list[list[str]]:
    def written(cell: Cell) -> str:
        text = strong.format(escape(cell.text)) if cell.strong else escape(cell.text)
        return detailed.format(text, escape(cell.detail)) if cell.detail else text

    return [[written(cell) for cell in row] for row in (table.header, *table.rows)]


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
