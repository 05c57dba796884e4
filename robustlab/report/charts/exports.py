"""How an export did beside the model that it came from."""

from robustlab.analysis.wording import counted, hundredths, signed
from robustlab.models.export.checking import Check, Tally
from robustlab.models.export.exporting import Export, format_of
from robustlab.report.charts import Cell, Table
from robustlab.report.charts.labelling import EMPTY_CELL, headings, sentences


def export_summary(export: Export) -> str:
    checks, form = export.checks, format_of(export.path)
    same, images = sum(each.same for each in checks), sum(each.images for each in checks)
    kind = "clean and corrupted test images" if checks[0].export else checks[0].name
    threshold, last = export.description.threshold, export.description.classes[-1]
    facts = ", ".join(filter(None, [f"{export.size / 1e6:,.2f} MB", export.scheme]))
    return sentences(
        f"Saved {export.path.name} ({facts})",
        f"In {form.runtime} it gives the original's label for {same:,} of {images:,} {kind}",
        "" if threshold is None else f"Below a confidence of {threshold:.4g} it gives “{last}”",
        f"{export.script.name} shows how to use it",
    )


def export_table(export: Export) -> Table | None:
    """None if it was checked on images that have no labels."""
    abstains = export.description.threshold is not None
    rows = [
        _row(check, check.original, check.export, abstains=abstains)
        for check in export.checks
        if check.original and check.export
    ]
    if not rows:
        return None
    header = ("Condition", "Original", "Export", "Change", "Same label")
    return Table(
        title=f"Accuracy{' of the answers' * abstains} (%) · {export.path.name}",
        note=sentences(f"n = {counted(export.checks[0].images, 'test image')}"),
        header=headings(*header, *("Original answers", "Export answers") * abstains),
        rows=tuple(rows),
    )


def _row(check: Check, before: Tally, after: Tally, *, abstains: bool) -> tuple[Cell, ...]:
    old, new = (_cell(each.right, each.answered) for each in (before, after))
    change = EMPTY_CELL
    if old.value is not None and new.value is not None:
        change = Cell(signed(new.value - old.value), value=new.value - old.value)
    answered = (_cell(each.answered, check.images) for each in (before, after) if abstains)
    return Cell(check.name), old, new, change, _cell(check.same, check.images), *answered


def _cell(count: int, total: int) -> Cell:
    return Cell(hundredths(count / total), value=100 * count / total) if total else EMPTY_CELL
