"""Tables of groups of mistakes, of attacks and of the worst case over a range."""

from collections.abc import Iterable
from dataclasses import replace

from robustlab.analysis import Results
from robustlab.analysis.groups.search import Group, weak_groups
from robustlab.analysis.groups.traits import Trait
from robustlab.analysis.metric import metric, metric_score
from robustlab.analysis.robustness import Sweep
from robustlab.analysis.wording import counted, hundredths, listed, p_value, percent
from robustlab.analysis.worst_case import level_ranges, worst_case
from robustlab.corruptions import Condition
from robustlab.report.charts import Cell, Selection, Table
from robustlab.report.charts.labelling import (
    EMPTY_CELL,
    condition_title,
    headings,
    images_note,
    interval_note,
    model_cell,
    pairing,
    proportion_cell,
    seed_note,
    sentences,
)
from robustlab.report.charts.table_shapes import upright
from robustlab.study.scoring.attacks import attack_record

UPPER_BOUND = "An upper bound: a stronger attack may leave less"


def group_table(
    results: Results, traits: tuple[Trait, ...], model: str, condition: Condition
) -> Table:
    groups, rows = weak_groups(results, traits, model, condition), []
    for group in groups.found:
        chosen = Selection(model, condition, among=tuple(group.images.tolist()))
        trait, words = group.trait, group_name(results, group)
        tip = (
            f"{words}: {percent(group.inside.value, 0)}, against {percent(group.outside.value, 0)}"
            f"\n{p_value(group.p)}, corrected"
        )
        cells = (
            Cell("All" if group.true_class is None else results.classes[group.true_class]),
            Cell(trait.adjective.capitalize(), trait.rule) if trait.adjective else Cell(trait.rule),
            Cell(f"{group.inside.n:,}", value=group.inside.n),
            proportion_cell(group.inside, shade=1 - group.inside.value),
            Cell(hundredths(group.outside.value), value=100 * group.outside.value),
        )
        rows.append(tuple(replace(cell, selection=chosen, tooltip=tip) for cell in cells))
    sample = "".join(f" on a sample of {n:,} images" for n in results.sample_sizes(condition)[:1])
    tried = f"{counted(groups.tried, 'group')} tried{sample}"
    note = sentences(
        "Others are the remaining images of that class, or of all",
        f"Each is significant by Fisher's test, corrected for the {tried}",
        "Statistics are in grey levels, before any corruption",
        seed_note(results),
    )
    return Table(
        title=f"Groups of mistakes · {pairing(model, condition)}",
        note=note if rows else f"No group does significantly worse than the rest, of the {tried}.",
        header=headings("Class", "In common", "Images", "Accuracy (%)", "Others (%)"),
        rows=tuple(rows),
        label_columns=2,
    )


def group_tables(
    results: Results, traits: tuple[Trait, ...], pairs: Iterable[tuple[str, Condition]]
) -> tuple[list[Table], tuple[str, ...]]:
    """For those models and conditions that have groups, and a sentence on any that have none."""
    tables = {pairing(*pair): group_table(results, traits, *pair) for pair in pairs}
    bare = [name for name, table in tables.items() if not table.rows]
    said = f"No group of images does significantly worse than the rest for {listed(bare)}."
    said += " Corrupted images were searched only as far as they were sampled." * bool(
        results.sample_sizes()
    )
    return [table for table in tables.values() if table.rows], (said,) if bare else ()


def group_name(results: Results, group: Group) -> str:
    trait, label = group.trait, group.true_class
    of_class = "" if label is None else f" of class {results.classes[label]}"
    if trait.adjective:
        return f"{trait.adjective.capitalize()} images{of_class} ({trait.rule})"
    return f"Images{of_class} with {trait.rule}"


def attack_table(results: Results) -> Table | None:
    rows = [_attack_row(results, m, each) for each in results.attacks for m in results.models]
    if not rows:
        return None
    return Table(
        title=f"Upper bounds on {metric(results)} under attack (%)",
        note=sentences(
            "attack=N moves no value by more than N of 255",
            "A stronger attack may leave less, above all where there were no gradients",
            interval_note(results, "Ranges"),
        ),
        header=headings("Model", "Test", "Method", "Images", "At most"),
        rows=tuple(row for row in rows if row),
        label_columns=3,
    )


def attack_method(results: Results, model: str, condition: Condition) -> str:
    """Of the first repeat."""
    record = attack_record(results.scored(model, condition)[0], condition)
    if record is None:
        return "Not recorded"
    if record.method != "gradients":
        return "Square, from scores" if record.method == "scores" else "Square, from labels alone"
    if record.overturned:
        return f"APGD; Square broke {record.overturned:,} of the {record.retried:,} that it left"
    return f"APGD; Square broke none of {record.retried:,} tried" if record.retried else "APGD"


def worst_case_table(results: Results) -> Table | None:
    if not (ranges := level_ranges(results)):
        return None
    table = Table(
        title=f"Worst-case {metric(results)} over a range (%)",
        note=sentences(
            "An image counts only if it is right at every level that was tested",
            images_note(results),
        ),
        header=(Cell("Range"), *(model_cell(results, model) for model in results.models)),
        rows=tuple((_range_cell(sweep), *_worst_cells(results, sweep)) for sweep in ranges),
    )
    return upright(table)


def _attack_row(results: Results, model: str, condition: Condition) -> tuple[Cell, ...]:
    if not (score := metric_score(results, model, condition)):
        return ()
    chosen, n = Selection(model, condition), int(results.covered(model, condition).sum())
    return (
        model_cell(results, model),
        Cell(condition_title(condition), selection=chosen),
        Cell(attack_method(results, model, condition)),
        Cell(f"{n:,}", value=n),
        proportion_cell(score, shade=1 - score.value, selection=chosen),
    )


def _range_cell(sweep: Sweep) -> Cell:
    low, *_, high = sweep.conditions
    title = f"{sweep.corruption.title}, {low:g} to {high:g}"
    return Cell(title, counted(len(sweep.conditions), "level"), tooltip=sweep.corruption.unit)


def _worst_cells(results: Results, sweep: Sweep) -> Iterable[Cell]:
    for model in results.models:
        if not (score := worst_case(results, model, sweep)):
            yield EMPTY_CELL
            continue
        tests = sweep.conditions.values()
        each = {test: s.value for test in tests if (s := metric_score(results, model, test))}
        hardest = min(each, key=each.__getitem__)
        cell = proportion_cell(score, shade=1 - score.value, selection=Selection(model, hardest))
        # The hardest level's own figure may be of a larger sample, and would not compare.
        is_sampled = any(map(results.sample_sizes, tests))
        beside = f"hardest level {hundredths(each[hardest])}"
        yield replace(cell, detail=f"{cell.detail}, n = {score.n:,}" if is_sampled else beside)
