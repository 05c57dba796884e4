import csv
import html
import re
import shutil
import tomllib
from dataclasses import replace

import pytest
import typer
from pypdf import PdfReader
from statsmodels.stats.proportion import proportion_confint
from typer.testing import CliRunner

from robustlab.analysis import Results, verdict
from robustlab.cli import figures, report
from robustlab.corruptions import Condition
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Progress
from robustlab.report import (
    report_sections,
    save_report,
    summary_table,
    write_outputs,
    write_results,
)
from robustlab.report.document.sections import key_charts
from robustlab.report.document.study_listing import study_listing
from robustlab.report.outputs import by_stem
from robustlab.study import Study, example_folder, load_study, open_run
from tests.analysis.made_runs import AWKWARD_NAMES, made_images, made_run, scoring
from tests.report.every_chart import RUNS, charts_of, results_of


def command(*arguments):
    app = typer.Typer()
    app.command()(report.report)
    app.command()(figures.figures)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def text_of(path):
    if path.suffix == ".pdf":
        return "\n".join(page.extract_text() for page in PdfReader(path).pages)
    return html.unescape(re.sub("<[^>]*>", "", path.read_text("utf-8")))


@pytest.mark.parametrize("kind", RUNS)
def test_every_section_offered_has_something_in_it(kind):
    results = results_of(kind)
    sections = report_sections(results, made_images(len(results.run.test)))
    assert len({section.key for section in sections}) == len(sections) > 6
    assert all(section.charts or section.headline or section.paragraphs for section in sections)


def test_sections_follow_what_the_run_holds():
    everything, usual = (
        {s.key for s in report_sections(r)} for r in (results_of("everything"), Results(made_run()))
    )
    assert everything - usual == {
        "published",
        "sources",
        "profile",
        "noise-by-angle",
        "variance",
        "strings",
    }


@pytest.mark.parametrize("name", ["report.html", "report.PDF"])
def test_a_report_shows_names_as_typed_and_no_paths(tmp_path, name):
    markup = '#panic("run")'
    run = made_run(
        classes=(*AWKWARD_NAMES, markup),
        models=["clean"],
        tests=["clean"],
        data={"paths": ["/home/someone/cats"]},
    )
    results = Results(replace(run, manifest=run.manifest.model_copy(update={"title": "<i>y</i>"})))
    save_report(results, report_sections(results, made_images(400)), tmp_path / name, Progress())
    text = text_of((tmp_path / name).rename(tmp_path / name.lower()))
    assert all(each in text for each in (*AWKWARD_NAMES[:-1], markup, "<i>y</i>", "Wilson", "cats"))
    assert "someone" not in text


def test_the_study_in_a_report_is_the_one_that_ran():
    results = results_of("everything")
    assert (
        Study.model_validate(tomllib.loads(report_sections(results)[-1].code)) == results.run.study
    )


def test_a_study_with_many_published_figures_fits_a_page_and_reads_back():
    study = load_study("noise-and-rotation").changed(about={"remarks": ['a", "b', "c,\n\n[d]"]})
    listing = study_listing(study)
    assert listing.count("\n") < 50
    assert Study.model_validate(tomllib.loads(listing)) == study


def test_the_detailed_figures_show_where_a_fix_helps():
    results = scoring(
        {
            "clean": {"clean": 99, "rotate=90": 30, "fog@5": 10},
            "rotated": {"clean": 99, "rotate=90": 95, "fog@5": 11},
        }
    )
    assert "Errors per class · rotate=90" in [chart.title for chart in key_charts(results)]
    titles = [chart.title for section in report_sections(results) for chart in section.charts]
    assert [title for title in titles if "minus" in title] == [
        "Confusion · rotated minus clean under rotate=90"
    ]


def test_a_cancelled_report_leaves_no_file(tmp_path):
    results, progress = Results(made_run()), Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        save_report(results, report_sections(results), tmp_path / "report.html", progress)
    assert list(tmp_path.iterdir()) == []


def test_results_csv_has_a_row_for_each_model_seed_subset_and_condition(tmp_path):
    run = made_run(folder=tmp_path, sources=("mnist", "usps"), repeats=2)
    write_results(run)
    lines = (tmp_path / "results.csv").read_text("utf-8").splitlines()
    assert lines[0].startswith("model,seed,subset,condition,n,correct,accuracy,ci_low,ci_high")
    assert len(lines) - 1 == 4 * 2 * 3 * len(run.study.tests)
    (row,) = csv.reader(line for line in lines if line.startswith("mixed,1,usps,rotate=90,"))
    predicted = run.model("mixed", 1).predictions[Condition.parse("rotate=90")].predicted
    correct = (predicted == run.test.labels)[200:].sum()
    expected = (200, correct, correct / 200, *proportion_confint(correct, 200, method="wilson"), 0)
    assert tuple(map(float, row[4:])) == pytest.approx(expected)


@pytest.mark.draws_figures
def test_a_run_gets_its_figures_and_a_summary(tmp_path):
    run = made_run(folder=tmp_path)
    write_outputs(run, None, Progress())
    assert {"accuracy.png", "accuracy-against-rotation.png"} <= {
        p.name for p in (tmp_path / "figures").iterdir()
    }
    assert all(model.name in summary_table(run) for model in run.models)


def test_figures_of_an_earlier_state_of_the_run_go_and_the_users_own_stay(tmp_path):
    write_outputs(made_run(folder=tmp_path, models=["clean"]), None, Progress())
    figures = tmp_path / "figures"
    assert (figures / "accuracy-against-rotation.png").exists()
    for kept in (figures / "mine.png", tmp_path / "outside.png"):
        kept.touch()
    with (figures / ".drawn").open("a") as listing:
        listing.write("\n../outside.png")
    write_outputs(made_run(folder=tmp_path, models=["clean"], tests=["clean"]), None, Progress())
    assert not (figures / "accuracy-against-rotation.png").exists()
    assert (figures / "mine.png").exists() and (tmp_path / "outside.png").exists()


def test_the_summary_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    assert max(map(len, summary_table(made_run()).splitlines())) <= 70


@pytest.mark.draws_figures
def test_figures_never_follow_a_link_out_of_the_run(tmp_path):
    for name in ("run", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "run" / "figures").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(RobustLabError, match="leads out"):
        write_outputs(made_run(folder=tmp_path / "run"), None, Progress())


def test_charts_with_like_titles_get_files_of_their_own():
    chart = charts_of("everything")["models_table"]
    assert [*by_stem([chart, replace(chart, title="MODELS")])] == ["models", "models-2"]


def test_the_command_writes_one_self_contained_file_and_does_not_replace_it_unasked(tmp_path):
    arguments = ("report", example_folder(), "--out", tmp_path / "r.html", "--section", "mistakes")
    command(*arguments)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "data:image/png" in page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="([^"]*)', page)
    )
    with pytest.raises(RobustLabError, match="--force"):
        command(*arguments)
    assert command(*arguments, "--force").exit_code == 0


def test_a_report_does_without_data_that_has_gone(tmp_path):
    folder = shutil.copytree(example_folder(), tmp_path / "run")
    run = open_run(folder)
    moved = run.study.changed(data={"paths": [str(tmp_path / "gone")]})
    (folder / "manifest.json").write_text(
        run.manifest.model_copy(update={"study": moved}).model_dump_json()
    )
    result = command(
        "report", folder, example_folder(), "--out", tmp_path / "r.pdf", "--section", "differences"
    )
    assert "left out" in result.stderr
    assert "(run 2)" in text_of(tmp_path / "r.pdf")


def test_the_figures_command_checks_every_file_before_it_writes_one(tmp_path):
    arguments = ("figures", example_folder(), "--out", tmp_path, "--format", "tex", "--no-images")
    (tmp_path / "models.tex").write_text("mine")
    with pytest.raises(RobustLabError, match="already exists"):
        command(*arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["models.tex"]
    command(*arguments, "--force")
    assert "\\toprule" in (tmp_path / "accuracy.tex").read_text("utf-8")


@pytest.mark.parametrize("kind", ["everything", "2 classes, 20 models", "absent classes"])
def test_the_first_page_stands_alone(tmp_path, kind):
    results = results_of(kind)
    sections = report_sections(results, made_images(len(results.run.test)))
    save_report(results, [sections[0], sections[-1]], tmp_path / "report.pdf", Progress())
    first, second, *_ = (page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    assert all(words in first for words in ("Scorecard", "Guessing scores", "The hardest test"))
    assert ("Take care" in first) == bool(verdict(results).doubts)
    assert "The study" in second and "The study" not in first


def test_the_terminal_says_what_it_leaves_out_and_a_title_counts_its_models():
    assert "Not listed: 14 more conditions" in " ".join(summary_table(made_run()).split())
    manifest = made_run(name="four-models", models=["clean", "mixed"]).manifest
    titled = manifest.model_copy(update={"title": "Four models on cats"})
    assert titled.recounted().title == "2 models on cats"


def test_a_report_that_cannot_be_set_names_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    results = Results(made_run())
    with pytest.raises(RobustLabError, match=r"Cannot write .*report\.pdf"):
        save_report(results, report_sections(results)[-1:], tmp_path / "report.pdf", Progress())
