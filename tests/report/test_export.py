import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib import rc_context
from PIL import Image

from robustlab.analysis import Results, confusion
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.report import chart_stem, save_chart
from robustlab.report.charts import Cell, ImageGrid, Table, Tile
from robustlab.report.charts.accuracy_curves import accuracy_curves
from robustlab.report.charts.image_grids import image_grid
from robustlab.report.charts.score_tables import accuracy_table
from robustlab.report.charts.training_curves import History, training_curves
from robustlab.report.class_maps import confusion_map, confusion_maps
from robustlab.report.render.export import chart_bytes
from robustlab.report.render.lettering import FONT, families
from robustlab.report.themes import Style
from tests.analysis.made_runs import AWKWARD_NAMES, made_images, made_run, scoring
from tests.report.every_chart import charts_of

SHORT_NAMES = AWKWARD_NAMES[:-1]


def table_of(*names):
    return Table(title="Names", header=(Cell("Name"),), rows=tuple((Cell(name),) for name in names))


def rows_of(chart):
    return list(csv.reader(io.StringIO(chart_bytes(chart, "csv").decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("kind", "builder"),
    [
        ("everything", "confusion_map"),
        ("everything", "class_table"),
        ("2 classes, 20 models", "accuracy_curves"),
    ],
)
def test_names_stay_as_typed_in_an_svg(kind, builder):
    svg = ElementTree.fromstring(chart_bytes(charts_of(kind)[builder], "svg"))
    assert set(SHORT_NAMES) <= {text.text for text in svg.findall(".//{*}text")}


def test_an_installed_font_draws_what_the_default_lacks():
    if families("猫") == families("a"):
        pytest.skip("no font for Chinese is installed")
    assert families("a猫")[0] == FONT
    assert chart_bytes(table_of("猫"), "png") != chart_bytes(table_of("狗"), "png")


def test_control_characters_leave_an_svg_valid():
    assert "a b" in ElementTree.fromstring(chart_bytes(table_of("a\x01b"), "svg")).itertext()


def test_formulas_are_defused_and_numbers_are_not():
    names = ("=1+1", "@x", " +cmd", "-a", "-1", "a,b", "猫")
    assert [row[0] for row in rows_of(table_of(*names))[1:]] == [
        "'=1+1",
        "'@x",
        "' +cmd",
        "'-a",
        "-1",
        "a,b",
        "猫",
    ]


def test_markdown_shows_names_as_typed():
    names = (*SHORT_NAMES, "a|b", "*c*", "[d](e)", "&amp;", "f\\")
    html = MarkdownIt().enable("table").render(chart_bytes(table_of(*names), "md").decode())
    cells = ElementTree.fromstring(f"<div>{html}</div>").findall(".//td")
    assert tuple(cell.text for cell in cells) == names


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("$5_$10", r"\$5\_\$10"),
        ("a&b%", r"a\&b\%"),
        ("<b>", r"\textless{}b\textgreater{}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]--*", "{[}1{]}-{}-{*}"),
    ],
)
def test_latex_escapes_names(name, written):
    assert f"    {written} \\\\\n" in chart_bytes(table_of(name), "tex").decode()


def test_saved_data_are_the_numbers_shown():
    results = scoring({"mixed": {"clean": 99, "gaussian-noise=50": 80}})
    assert rows_of(accuracy_curves(results, "gaussian-noise"))[2][:3] == ["mixed", "50", "80"]
    _, accuracy, low, high, note = rows_of(accuracy_table(results))[2]
    assert (accuracy, low[:5], high[:5], note) == ("80", "71.11", "86.66", "seen in training")
    counts = [row[1:] for row in rows_of(confusion_map(results, "mixed", CLEAN))[1:]]
    np.testing.assert_array_equal(np.array(counts, int), confusion(results, "mixed", CLEAN))


def test_confusion_maps_use_one_scale():
    maps = confusion_maps(scoring({"clean": {"clean": 60}, "mixed": {"clean": 90}}), CLEAN)
    assert (maps["clean"].shades[0, 1], maps["mixed"].shades[0, 1]) == (1, 0.5)


def test_a_grid_shows_images_as_the_model_saw_them():
    run, noisy = made_run(), Condition.parse("gaussian-noise=50")
    tested = run.as_tested(made_images(400), noisy, slice(None))
    tiles = image_grid(Results(run), made_images(400), "clean", noisy, mistakes_only=True).tiles
    assert len(tiles) == 60
    for tile in tiles:
        np.testing.assert_array_equal(tile.image, tested[tile.selection.image])
        assert tile.captions[1].tone == "wrong"


def test_pictures_are_the_right_way_up():
    image = np.full((16, 16, 3), (0, 0, 255), np.uint8)
    image[:4, :4] = (255, 0, 0)
    png = chart_bytes(ImageGrid(title="", tiles=(Tile(image),)), "png")
    drawn = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
    corner, rest = (np.argwhere((drawn == image[at, at]).all(axis=2)).mean(axis=0) for at in (0, 8))
    assert (corner < rest).all()


@pytest.mark.parametrize("builder", ["polar_curves", "confusion_map", "class_table"])
def test_the_smallest_size_allowed_can_be_drawn(builder):
    png = chart_bytes(charts_of("everything")[builder], "png", (1, 1), dpi=20)
    assert Image.open(io.BytesIO(png)).size == (20, 20)


def test_a_narrow_map_of_many_rows_keeps_labels_that_fit_whole():
    chart, rows = charts_of("everything")["profile_map"], ("JPEG compression",) * 30
    cells = {name: getattr(chart, name)[[0] * 30] for name in ("shades", "scales")}
    chart = replace(chart, rows=rows, text=lambda row, column: "", **cells)
    assert chart_bytes(chart, "svg", (3.25, None)).count(b">JPEG compression<") == 30


def test_curves_can_be_drawn_before_training_has_a_point():
    chart = training_curves([History("clean", Style(), ())], "loss")
    assert chart.x.high >= 1
    assert chart_bytes(chart, "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_files_do_not_depend_on_the_time_or_on_matplotlib_settings(ending):
    chart = charts_of("everything")["accuracy_curves"]
    plain = chart_bytes(chart, ending)
    with rc_context({"savefig.bbox": "tight", "savefig.facecolor": "black", "text.usetex": True}):
        assert chart_bytes(chart, ending) == plain


@pytest.mark.parametrize(
    ("name", "size", "dpi", "cause"),
    [
        ("chart.jpg", None, 200, r"\.png, \.svg"),
        ("chart.png", (0, 4), 200, "inches"),
        ("chart.png", None, 0, "DPI"),
        ("chart.png", (90, 90), 600, "million pixels"),
    ],
)
def test_a_bad_request_names_its_cause_and_keeps_the_old_file(tmp_path, name, size, dpi, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(RobustLabError, match=cause):
        save_chart(table_of("a"), tmp_path / name, size, dpi)
    assert (tmp_path / name).read_text() == "old"


def test_a_title_gives_one_legal_file_name():
    assert not set(chart_stem(Table(title="../<b>x</b>", header=(), rows=()))) & set("/<>")
