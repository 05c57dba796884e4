"""Keeping wide tables readable."""

import math
from dataclasses import replace

from robustlab.report.charts import Cell, Table

MOST_ABREAST = 6


def upright(table: Table) -> Table:
    """One column for each model, transposed if the models are many and its rows fewer."""
    if len(table.header) - 1 <= max(MOST_ABREAST, len(table.rows)):
        return table
    header, *rows = zip((Cell("Model"), *table.header[1:]), *table.rows, strict=True)
    return replace(table, header=header, rows=tuple(rows))


def in_parts(table: Table, most: int = MOST_ABREAST) -> list[Table]:
    """Each with the label columns and at most so many others."""
    labels = table.label_columns
    numbers = max(len(table.header) - labels, 1)
    step = math.ceil(numbers / math.ceil(numbers / most))
    parts = []
    for start in range(labels, labels + numbers, step):
        header, *rows = (
            row[:labels] + row[start : start + step] for row in (table.header, *table.rows)
        )
        parts.append(replace(table, header=header, rows=tuple(rows)))
    return parts
