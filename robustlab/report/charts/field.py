"""Models on field sets, and fixes against their originals."""

from robustlab.analysis import Results, Score
from robustlab.analysis.field import Change, FieldGap, FixOutcome, field_gaps, fix_outcomes
from robustlab.analysis.wording import called, counted, hundredths, p_value, signed
from robustlab.report.charts import Cell, Table
from robustlab.report.charts.labelling import (
    EMPTY_CELL,
    headings,
    model_cell,
    proportion_cell,
    sentences,
)
from robustlab.study.fields.records import FieldRecord


def field_charts(results: Results) -> list[Table]:
    """The newest fix first, and then each field set."""
    fixes = [fix_table(results, fix) for fix in reversed(fix_outcomes(results))]
    fields = (field_table(results, field.record) for field in results.run.fields)
    return [*fixes, *filter(None, fields)]


def field_table(results: Results, field: FieldRecord) -> Table | None:
    if not (gaps := [each for each in field_gaps(results) if each.field == field.name]):
        return None
    return (_scores_table if field.is_labelled else _shifts_table)(results, field, gaps)


def _scores_table(results: Results, field: FieldRecord, gaps: list[FieldGap]) -> Table:
    is_diagnosed = bool(field.condition.steps)
    rows = tuple(
        (
            model_cell(results, gap.model),
            _score(gap.home),
            proportion_cell(gap.score, strong=True),
            EMPTY_CELL if gap.gap is None else Cell(signed(-100 * gap.gap), value=-100 * gap.gap),
            *[_score(gap.simulated), _number(gap.explained, 0)] * is_diagnosed,
            Cell(f"{gap.images:,}", value=gap.images),
        )
        for gap in gaps
    )
    diagnosed = ["Simulated", "Gap explained"] * is_diagnosed
    return Table(
        title=f"In the field: {field.name}, {gaps[0].metric or 'accuracy'} (%)",
        note=sentences(
            "Beside a score in the field stands its 95% interval",
            f"Simulated: the test images under “{field.condition}”" * is_diagnosed,
            "A fix is not scored on the images that shaped it, so only its own table compares it"
            * any(each.images < field.count for each in gaps),
            *field.notes,
        ),
        header=headings("Model", "Home", "Field", "Gap", *diagnosed, "Images"),
        rows=rows,
    )


def _shifts_table(results: Results, field: FieldRecord, gaps: list[FieldGap]) -> Table:
    return Table(
        title=f"In the field: {field.name}, without labels (%)",
        note=sentences(
            "Accuracy is unknown, and a confident model can be wrong",
            "The class is the one whose share of the predictions grows most",
            f"n = {counted(field.count, 'image')}",
            *field.notes,
        ),
        header=headings(
            "Model", "Class", "Share at home", "In the field", "Confidence at home", "In the field"
        ),
        rows=tuple(
            (
                model_cell(results, gap.model),
                Cell(gap.favourite),
                *map(_number, (gap.favourite_share.home, gap.favourite_share.field)),
                *map(_number, (gap.confidence.home, gap.confidence.field)),
            )
            for gap in gaps
        ),
        label_columns=2,
    )


def fix_table(results: Results, fix: FixOutcome) -> Table:
    places = [(f"Field: {each.field}", each) for each in fix.fields]
    others = {
        "What it trained on": fix.trained,
        "Corruptions it never saw": fix.unseen,
        "All corrupted tests": fix.corrupted,
        "Clean images": fix.clean,
    }
    places += [(title, change) for title, change in others.items() if change]
    record = fix.record
    return Table(
        title=f"The fix of {called(record.original)} (%)",
        note=sentences(record.basis, "Field images that shaped it are left out" * bool(fix.fields)),
        header=(
            Cell("Tested on"),
            *(model_cell(results, model) for model in (record.original, record.model)),
            *headings("Change", "Errors"),
        ),
        rows=tuple(_change_row(title, change) for title, change in places),
    )


def _change_row(title: str, change: Change) -> tuple[Cell, ...]:
    found, is_mean = change.difference, len(change.tests) > 1
    size = counted(len(change.tests), "test") if is_mean else counted(change.images, "image")
    sureness = p_value(found.p) if found.is_significant else found.doubt
    errors = -100 * found.gain / (1 - change.before) if change.before < 1 - 1e-9 else None
    return (
        Cell(title, size),
        _number(change.before),
        _number(change.after),
        Cell(signed(100 * found.gain), sureness, found.is_significant, value=100 * found.gain),
        EMPTY_CELL if errors is None else Cell(f"{signed(errors, 0)}%", value=errors),
    )


def _score(score: Score | None) -> Cell:
    return _number(score.value if score else None)


def _number(fraction: float | None, decimals: int = 1) -> Cell:
    return (
        EMPTY_CELL
        if fraction is None
        else Cell(hundredths(fraction, decimals), value=100 * fraction)
    )
