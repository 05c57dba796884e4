"""Label and pixel tables as spreadsheets save them."""

import tracemalloc

import numpy as np
import pytest

from robustlab.data import Split
from robustlab.data.readers.files.parts import compact
from robustlab.errors import RobustLabError
from tests.data.making import encoded, fill, labels_of, noise, opened, put

NAMES = [f"{index:03}.png" for index in range(12)]
LABELS = ["cat", "dog", "émeu"] * 4
X = noise(12, (8, 8))


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


SPREADSHEETS = {
    "semicolons and BOM": lambda rows: "\ufeff" + text(rows, ";", "\r\n"),
    "Excel on Windows": lambda rows: text(rows, ";", "\r\n").encode("cp1252"),
    "Unicode text": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "tabs": lambda rows: text(rows, "\t"),
    "old Mac line ends": lambda rows: text(rows, end="\r"),
    "spaces after commas": lambda rows: text(rows, ", "),
    "all quoted": lambda rows: text([[f'"{cell}"' for cell in row] for row in rows]),
    "sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "title": lambda rows: text([["My images", *[""] * (len(rows[0]) - 1)], [], *rows]),
    "empty rows": lambda rows: text([*rows[:3], [""] * len(rows[0]), *rows[3:], [], []]),
    "empty columns": lambda rows: text([["", *row, "", ""] for row in rows]),
    "upper-case header": lambda rows: text([[cell.upper() for cell in rows[0]], *rows[1:]]),
    "no header": lambda rows: text(rows[1:]),
    "repeated header": lambda rows: text([*rows[:5], rows[0], *rows[5:]]),
    "pandas index": lambda rows: text([[n - 1 if n else "", *row] for n, row in enumerate(rows)]),
    "columns reversed": lambda rows: text([row[::-1] for row in rows]),
    "rows reversed": lambda rows: text([rows[0], *rows[:0:-1]]),
}
LABEL_ROWS = [["file", "label"], *map(list, zip(NAMES, LABELS, strict=True))]
PIXEL_ROWS = [["label", *(f"pixel{n}" for n in range(64))]]
PIXEL_ROWS += [[label, *image.ravel()] for label, image in zip(LABELS, X, strict=True)]


@pytest.fixture
def flat(tmp_path):
    for name, image in zip(NAMES, X, strict=True):
        put(tmp_path / "images" / name, encoded(image))
    return tmp_path


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    file = tmp_path_factory.mktemp("clean") / "d.npz"
    np.savez(file, x=X, y=LABELS)
    return opened(file).fingerprint


@pytest.mark.parametrize("save", SPREADSHEETS.values(), ids=SPREADSHEETS)
def test_label_table_as_saved(flat, save, clean):
    table = put(flat / "labels.csv", save(LABEL_ROWS))
    assert opened(flat).fingerprint == opened(table).fingerprint == clean
    assert not opened(flat).skipped


@pytest.mark.parametrize("save", SPREADSHEETS.values(), ids=SPREADSHEETS)
def test_pixel_table_as_saved(tmp_path, save, clean):
    assert opened(put(tmp_path / "pixels.csv", save(PIXEL_ROWS))).fingerprint == clean


@pytest.mark.parametrize(
    "spell",
    [
        "images/{}".format,
        ".\\images\\{}".format,
        "C:\\Users\\me\\old place\\{}".format,
        str.upper,
        lambda name: name[:-4],
        lambda name: int(name[:-4]),
    ],
)
def test_file_names_as_typed(flat, spell, clean):
    put(flat / "l.csv", text([["id", "class"], *([spell(f), c] for f, c in LABEL_ROWS[1:])]))
    assert opened(flat).fingerprint == clean


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("names", [("café", "5€"), ("maçã", "½"), ("Æble", "œuf")])
def test_accents_in_a_short_table(flat, names, encoding):
    put(flat / "l.csv", text(zip(NAMES, names * 6, strict=True)).encode(encoding))
    dataset = opened(flat)
    assert set(dataset.classes) == set(names)
    assert any("read as cp1252" in note for note in dataset.notes) == (encoding == "cp1252")


def test_labels_as_typed_are_one_class(flat, clean):
    put(flat / "l.csv", text([["000.png", " Cat "], *LABEL_ROWS[2:], LABEL_ROWS[3]]))
    assert opened(flat).fingerprint == clean


def test_any_space_within_a_label_is_the_same(flat):
    put(flat / "l.csv", text(zip(NAMES, ["a b", "c", "a\xa0b", "a b"] * 3, strict=True)))
    assert opened(flat).classes == ("a b", "c")


def test_a_remark_may_run_over_two_lines(flat, clean):
    put(flat / "l.csv", text(['"a remark\nin two lines"', *row] for row in LABEL_ROWS))
    dataset = opened(flat)
    assert (dataset.fingerprint, dataset.skipped) == (clean, ())


@pytest.mark.parametrize("spell", ["{}.0", "{},00", "{:.0E}", "{:.18e}"])
def test_labels_saved_as_floats_are_whole_numbers(flat, spell):
    put(flat / "l.csv", text(([name, spell.format(n % 2)] for n, name in enumerate(NAMES)), ";"))
    assert opened(flat).classes == ("0", "1")


def test_one_hot_columns(flat, clean):
    rows = [[name, *(int(label == each) for each in LABELS[:3])] for name, label in LABEL_ROWS[1:]]
    put(flat / "_classes.csv", text([["filename", *LABELS[:3]], *rows]))
    assert opened(flat).fingerprint == clean


def test_a_split_column(flat):
    splits = ["Set", *["train"] * 9, *["TEST"] * 3]
    put(flat / "l.csv", text([*row, split] for row, split in zip(LABEL_ROWS, splits, strict=True)))
    assert opened(flat).indices(Split.TEST).tolist() == [9, 10, 11]


def test_what_the_table_and_the_folder_do_not_share_is_listed(flat):
    put(flat / "l.csv", text([*LABEL_ROWS[:-2], ["010.png", ""], ["gone.png", "cat"]]))
    put(flat / "sample_submission.csv", "file,label\n011.png,cat\n")
    assert {file.path: file.reason for file in opened(flat).skipped} == {
        "images/010.png": "it has no label (l.csv, line 12)",
        "images/011.png": "no table gives it a label",
        "gone.png": "there is no such file (l.csv, line 13)",
    }


def test_a_table_outranks_folders_that_are_not_classes(tmp_path):
    fill(tmp_path, "part_1", "part_2", count=4)
    rows = [[f"part_{part}/{n}.png", "ab"[n % 2]] for part in (1, 2) for n in range(4)]
    put(tmp_path / "l.csv", text([["file", "label"], *rows]))
    assert labels_of(opened(tmp_path)) == list("abababab")


@pytest.mark.parametrize("header", ["file,label", "file,camera"])
def test_class_folders_keep_their_names_beside_a_table(tmp_path, header):
    fill(tmp_path, "cat", "dog", count=4)
    rows = [
        [f"{name}/{n}.png", len(set(name) & {"c"})] for name in ("cat", "dog") for n in range(4)
    ]
    put(tmp_path / "l.csv", text([[header], *rows]))
    assert opened(tmp_path).classes == ("cat", "dog")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text([*LABEL_ROWS, ["000.png", "dog"]]), r'both "cat" \(l.csv, line 2\) and "dog"'),
        (text([*LABEL_ROWS[:-1], ["011.png", "cat", " wild"]]), "line 13 has more values"),
        (text([*LABEL_ROWS[:5], ["004.png", '"dog'], *LABEL_ROWS[6:]]), "unclosed quote"),
        ("file,label\n", "no classes"),
        (text([["f", "a", "b"], *([*row, row[1]] for row in LABEL_ROWS[1:])]), "which column"),
    ],
)
def test_an_ambiguous_label_table_names_the_cause(flat, content, cause):
    put(flat / "l.csv", content)
    with pytest.raises(RobustLabError, match=cause):
        opened(flat)


def test_a_name_that_fits_two_files_is_refused(flat):
    put(flat / "more" / "000.png", encoded(X[1]))
    with pytest.raises(RobustLabError, match="could be"):
        opened(put(flat / "l.csv", text(LABEL_ROWS)))


@pytest.mark.parametrize("delimiter", [";", ","])
def test_decimal_commas(tmp_path, delimiter, clean):
    quote = '"' if delimiter == "," else ""
    rows = [
        [label, *(f"{quote}{value / 255:.4f}{quote}".replace(".", ",") for value in pixels)]
        for label, *pixels in PIXEL_ROWS[1:]
    ]
    assert opened(put(tmp_path / "p.csv", text(rows, delimiter))).fingerprint == clean


@pytest.mark.parametrize("header", [[], [range(65)]], ids=["bare", "pandas"])
@pytest.mark.parametrize("shift", [0, -1], ids=["first", "last"])
def test_an_unheaded_label_is_told_from_a_busy_corner_pixel(tmp_path, header, shift):
    x, y = noise(60, (8, 8)), np.arange(60) % 3
    rows = np.roll(np.column_stack([y, x.reshape(60, -1)]), shift, axis=1)
    dataset = opened(put(tmp_path / "p.csv", text([*header, *rows])))
    assert np.array_equal(dataset.images[..., 0], x)
    assert np.array_equal(dataset.labels, y)


def test_an_unlabelled_test_table_is_left_out(tmp_path, clean):
    put(tmp_path / "train.csv", text(PIXEL_ROWS))
    put(tmp_path / "test.csv", text(row[1:] for row in PIXEL_ROWS))
    put(tmp_path / "sample_submission.csv", "ImageId,Label\n1,0\n")
    dataset = opened(tmp_path)
    assert dataset.fingerprint == clean
    assert [(file.path, file.reason) for file in dataset.skipped] == [
        ("test.csv", "it has no labels")
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row[1:] for row in PIXEL_ROWS], "no labels"),
        ([row[1:] for row in PIXEL_ROWS[1:]], "no labels"),
        ([row[:-3] for row in PIXEL_ROWS], "not a square image"),
        ([*PIXEL_ROWS, PIXEL_ROWS[1][:-1]], "line 14 does not have the 65 values"),
        ([*PIXEL_ROWS, [*PIXEL_ROWS[1][:-1], "#N/A"]], 'line 14 has "#N/A" in column 65'),
        ([*PIXEL_ROWS, ["", *PIXEL_ROWS[1][1:]]], "image 13 has no label"),
        ([[n % 2, *[9] * 63, n // 2 % 2] for n in range(12)], "first or the last column"),
    ],
)
def test_a_bad_pixel_table_names_the_cause(tmp_path, rows, cause):
    with pytest.raises(RobustLabError, match=cause):
        opened(put(tmp_path / "p.csv", text(rows)))


def test_the_column_headed_as_files_outranks_a_row_number(flat, clean):
    rows = ([11 - n, n, label] for n, label in enumerate(LABELS))
    put(flat / "l.csv", text([["id", "image", "label"], *rows]))
    assert opened(flat).fingerprint == clean


def test_a_constant_column_or_a_position_is_not_the_label(flat, clean):
    put(flat / "l.csv", text([["file", "animal", "width"], *([*r, 8] for r in LABEL_ROWS[1:])]))
    assert opened(flat).fingerprint == clean
    rows = ([*row, n % 2, n % 4] for n, row in enumerate(LABEL_ROWS[1:]))
    put(flat / "l.csv", text([["file", "animal", "x", "y"], *rows]))
    with pytest.raises(RobustLabError, match="which column"):
        opened(flat)


@pytest.mark.parametrize(
    ("name", "header", "cell", "count"),
    [
        ("test.csv", [["file", "width"]], 8, 9),
        ("sample_solution.csv", [["file", "label"]], "cat", 9),
        ("test.csv", [], "cat", 12),
    ],
)
def test_a_second_table_counts_only_if_it_holds_labels(flat, name, header, cell, count):
    table = put(flat / "train.csv", text(LABEL_ROWS[:10]))
    put(flat / name, text([*header, *([file, cell] for file in NAMES[9:])]))
    assert len(opened(flat)) == len(opened(table)) == count


def test_a_headed_split_column_is_never_ignored(flat):
    def with_last(word):
        splits = ["Usage", *["Training"] * 9, *[word] * 3]
        return put(flat / "l.csv", text([*r, s] for r, s in zip(LABEL_ROWS, splits, strict=True)))

    assert opened(with_last("PublicTest")).indices(Split.TEST).tolist() == [9, 10, 11]
    with pytest.raises(RobustLabError, match='"Usage" says "tset"'):
        opened(with_last("tset"))


@pytest.mark.parametrize("quote", ["", '"'])
def test_all_pixels_in_one_cell(tmp_path, quote, clean):
    rows = ([label, quote + " ".join(map(str, row)) + quote] for label, *row in PIXEL_ROWS[1:])
    assert (
        opened(put(tmp_path / "p.csv", text([["emotion", "pixels"], *rows]))).fingerprint == clean
    )


@pytest.mark.parametrize("rows", [LABEL_ROWS, PIXEL_ROWS], ids=["labels", "pixels"])
def test_naming_both_files_of_a_set_opens_it_once(flat, rows):
    train = put(flat / "train.csv", text(rows[:10]))
    test = put(flat / "test.csv", text([rows[0], *rows[10:]]))
    assert opened(train, test).fingerprint == opened(train).fingerprint


def test_decimal_pixels_wait_in_a_byte_each():
    values = (noise(1000, (100,)) / 255).astype(np.float32)
    tracemalloc.start()
    kept = compact(values.copy())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 2 * values.size
    assert np.array_equal(kept(), values)


@pytest.mark.parametrize("form", ["{label},{cells}", "{label} {pairs}"], ids=["csv", "libsvm"])
def test_deep_pixels_late_in_a_table_count_towards_its_range(tmp_path, monkeypatch, form):
    monkeypatch.setattr("robustlab.data.readers.files.parts.CHUNK_VALUES", 1000)
    lines = ["label," + ",".join(f"pixel{n}" for n in range(64))] * ("," in form)
    for number in range(300):
        row = [200 if number < 290 else 4095] * 62 + [number % 100, number // 100 + 1]
        pairs = " ".join(f"{at}:{value}" for at, value in enumerate(row, 1))
        lines.append(form.format(label=number % 2, cells=",".join(map(str, row)), pairs=pairs))
    dataset = opened(put(tmp_path / "deep.txt", "\n".join(lines)))
    assert dataset.images[[0, -1], 0, 0, 0].tolist() == [12, 255]


def test_decimals_count_for_the_memory_that_reading_them_takes(tmp_path, monkeypatch):
    def table(name, spelling):
        rows = (",".join([str(n % 2), *map(spelling, row)]) for n, row in enumerate(pixels))
        return put(tmp_path / name, "\n".join(rows))

    pixels = noise(20, (64,)).tolist()
    monkeypatch.setattr("robustlab.data.limits.MOST_MEMORY", 3 * 20 * 65)
    assert len(opened(table("whole.csv", str))) == 20
    with pytest.raises(RobustLabError, match="of memory"):
        opened(table("decimal.csv", lambda value: f"{value / 255:.4f}"))
