"""What a finished run leaves beside its models, and what the terminal shows of it."""

import json
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from robustlab.analysis import Results, verdict
from robustlab.analysis.field import on_field
from robustlab.analysis.robustness import landmarks
from robustlab.analysis.statistics import Proportion
from robustlab.analysis.wording import counted
from robustlab.data import Dataset
from robustlab.files import Row, csv_text, write_text
from robustlab.papers.findings import study_findings
from robustlab.progress import Progress
from robustlab.report.charts import Chart, Table
from robustlab.report.charts.disagreement import version_tables
from robustlab.report.charts.field import field_charts
from robustlab.report.charts.labelling import sentences
from robustlab.report.charts.papers import published_table
from robustlab.report.charts.score_tables import overview_table
from robustlab.report.charts.scorecards import scorecard
from robustlab.report.document.sections import key_charts
from robustlab.report.explaining.tables import attack_table
from robustlab.report.render.export import chart_stem, save_chart
from robustlab.report.render.text_tables import plain_text
from robustlab.study.runs.run import Run
from robustlab.study.runs.run_folder import inside

_COLUMNS = "model,seed,subset,condition,n,correct,accuracy,ci_low,ci_high,seen"
_TERMINAL_ROWS = 6
_LISTING = ".drawn"


def write_outputs(run: Run, dataset: Dataset | None, progress: Progress) -> None:
    """results.csv, verdict.json, and the main charts in figures/."""
    write_results(run)
    images = None if dataset is None else run.test_photos(dataset)
    charts = by_stem(key_charts(Results(run), images))
    _replace_listing(run.folder, [f"{stem}.png" for stem in charts])
    for done, (stem, chart) in enumerate(charts.items()):
        progress.update("Drawing figures", done, len(charts))
        save_chart(chart, inside(run.folder, "figures", f"{stem}.png"), dpi=150)


def write_results(run: Run) -> None:
    results = Results(run)
    write_text(inside(run.folder, "results.csv"), csv_text(_result_rows(results)))
    write_text(
        inside(run.folder, "verdict.json"), json.dumps(verdict(results).as_json(), indent=2) + "\n"
    )


def summary_table(run: Run) -> str:
    """The main scores and the verdict, as plain text."""
    results = Results(run)
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    found = study_findings(results)
    tables = (
        _overview(results),
        published_table(results),
        scorecard(results),
        attack_table(results),
        *version_tables(results, _TERMINAL_ROWS),
        *reversed(field_charts(results)),
    )

    def wrapped(sentence: str, sign: str) -> str:
        return textwrap.fill(
            sentence, width, initial_indent=sign, subsequent_indent="  ", break_on_hyphens=False
        )

    doubts = (wrapped(doubt.text, "! ") for doubt in found.doubts)
    bullets = (wrapped(sentence, "- ") for sentence in (*found.reasons, *found.remarks))
    said = "\n".join([textwrap.fill(found.headline, width), *doubts, *bullets])
    return "\n\n".join([*(plain_text(table, width) for table in tables if table), said]) + "\n"


def _overview(results: Results) -> Table | None:
    """Among unbalanced classes, plain accuracy would point at the wrong model."""
    if verdict(results).metric != "accuracy":
        return None
    table, left_out = overview_table(results), len(results.conditions) - len(landmarks(results))
    rest = f"Not listed: {counted(left_out, 'more condition')}, which results.csv has"
    return replace(table, note=sentences(table.note, rest if left_out else ""))


def by_stem(charts: Iterable[Chart]) -> dict[str, Chart]:
    """Under file names that differ, even where letter case is ignored."""
    named: dict[str, Chart] = {}
    for chart in charts:
        stem, copy = chart_stem(chart), 1
        while stem.casefold() in map(str.casefold, named):
            copy += 1
            stem = f"{chart_stem(chart)}-{copy}"
        named[stem] = chart
    return named


def _replace_listing(folder: Path, names: list[str]) -> None:
    """Remove the figures drawn before that are not among `names`, and none of the user's files."""
    listing = inside(folder, "figures", _LISTING)
    with suppress(OSError):
        stale = set(listing.read_text("utf-8", "replace").splitlines()) - set(names)
        for file in inside(folder, "figures").glob("*.png"):
            if file.name in stale:
                file.unlink()
    write_text(listing, "\n".join(names))


def _result_rows(results: Results) -> Iterator[Row]:
    yield [*_COLUMNS.split(",")]
    fields = [on_field(results, f.name) for f in results.run.fields if f.record.is_labelled]
    parts = [*map(results.within, results.subsets), *fields]
    for name in results.models:
        for seed in (repeat.seed for repeat in results.model(name).repeats):
            for part in (each for each in parts if name in each.models):
                yield from _rows_of(part, name, seed)


def _rows_of(part: Results, name: str, seed: int) -> Iterator[Row]:
    for condition in part.run.study.tests:
        if (correct := part.correct(name, condition).get(seed)) is not None:
            whole = part.score(name, condition)
            assert whole
            score = Proportion.of(correct, whole.n, whole.efficiency)
            yield [
                *(name, seed, part.subset, str(condition), score.n, correct),
                *(score.value, score.low, score.high, int(part.seen(name, condition))),
            ]
