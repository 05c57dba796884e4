"""Labels as tools export them, beside folders, and in the names of files."""

import json

import pytest

from robustlab.data import NoClasses, Split, limits
from robustlab.errors import RobustLabError
from tests.data.making import arrow_table, encoded, fill, labels_of, noise, opened, put, workbook

NAMES = [f"batch{n // 6}/p {n}.png" for n in range(12)]
LABELS = ["ash", "birch", "érable"] * 4
PAIRS = list(zip(NAMES, LABELS, strict=True))
NUMBERS = [0, 1, 2] * 4


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def upload(name):
    return "/data/upload/1/0a1b2c3d-" + name.partition("/")[2].replace(" ", "_")


def choice(*labels):
    return {"result": [{"type": "choices", "value": {"choices": labels}}]}


def task(name, *labels):
    annotations = [choice(*labels), {**choice("oak"), "was_cancelled": True}]
    data = {"image": upload(name)}
    return {"id": 1, "annotations": annotations, "predictions": [choice("elm")], "data": data}


DOCUMENTS = {
    "records": [{"image": name, "class": label} for name, label in PAIRS],
    "pairs": {"labels": PAIRS},
    "by name": dict(PAIRS),
    "by label": {label: NAMES[n::3] for n, label in enumerate(LABELS[:3])},
    "columns": {"file": NAMES, "label": LABELS},
    "pandas columns": {"file": dict(enumerate(NAMES)), "label": dict(enumerate(LABELS))},
    "pandas index": {n: {"file": name, "label": label} for n, (name, label) in enumerate(PAIRS)},
    "pandas split": {"columns": ["file", "label"], "data": PAIRS},
    "Label Studio": [task(name, label) for name, label in PAIRS],
    "Label Studio, short": [
        {"image": f"/data/local-files/?d={name.replace(' ', '%20')}", "choice": label, "id": n}
        for n, (name, label) in enumerate(PAIRS)
    ],
    "FiftyOne": {"classes": LABELS[:3], "labels": {f"p {n}": n % 3 for n in range(12)}},
    "COCO": {
        "images": [{"id": 50 - n, "file_name": name} for n, name in enumerate(NAMES)],
        "annotations": [{"image_id": 50 - n, "category_id": n % 3} for n in range(12)],
        "categories": [{"id": n, "name": label} for n, label in enumerate(LABELS[:3])],
    },
}
CVAT = "".join(f'<image name="{name}"><tag label="{label}"/></image>' for name, label in PAIRS)
WRITERS = {
    **{
        kind: lambda root, content=content: put(root / "labels.json", json.dumps(content))
        for kind, content in DOCUMENTS.items()
    },
    "JSON Lines": lambda root: put(root / "metadata.jsonl", lines(DOCUMENTS["records"])),
    "not JSON Lines": lambda root: put(root / "l.jsonl", json.dumps(DOCUMENTS["records"])),
    "Vertex AI": lambda root: put(
        root / "export.jsonl",
        lines(
            {"imageGcsUri": f"gs://b/{name}", "classificationAnnotation": {"displayName": label}}
            for name, label in PAIRS
        ),
    ),
    "CVAT": lambda root: put(root / "annotations.xml", f"<annotations>{CVAT}</annotations>"),
    "Excel": lambda root: workbook(
        root / "l.xlsx", notes=[["a", 1]], all=[["File", "Class"], *PAIRS]
    ),
    "Parquet": lambda root: arrow_table(
        root / "metadata.parquet", {"label": LABELS[:3]}, file_name=NAMES, label=NUMBERS
    ),
}
ONE_OF_EACH_FORMAT = ["records", "JSON Lines", "CVAT", "Excel", "Parquet"]


def images(root, names):
    for name, image in zip(names, noise(len(names)), strict=True):
        put(root / name, encoded(image))
    return root


def labelled(dataset):
    return {dataset.origin(index): label for index, label in enumerate(labels_of(dataset))}


def said(dataset):
    return " ".join(dataset.notes)


@pytest.fixture
def root(tmp_path):
    return images(tmp_path, NAMES)


@pytest.mark.parametrize("kind", WRITERS)
def test_each_export_gives_the_same_labels(root, kind):
    table = WRITERS[kind](root)
    for dataset in opened(root), opened(table):
        assert (labelled(dataset), dataset.skipped) == (dict(PAIRS), ())


@pytest.mark.parametrize("kind", ONE_OF_EACH_FORMAT)
def test_a_cut_or_oversized_table_is_refused_by_name(root, kind, monkeypatch):
    table = WRITERS[kind](root)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MOST_TABLE", 100)
        with pytest.raises(RobustLabError, match=f"{table.name} holds more than"):
            opened(root)
    table.write_bytes(table.read_bytes()[:-20])
    for path in root, table:
        with pytest.raises(RobustLabError, match=f"{table.name}: it is damaged or cut short"):
            opened(path)


def test_several_labels_for_an_image_are_refused(root):
    put(root / "labels.json", json.dumps([task(NAMES[0], "ash", "oak"), task(NAMES[1], "ash")]))
    with pytest.raises(RobustLabError, match="entry 1 has several labels: ash, oak"):
        opened(root)


def test_a_long_line_of_json_is_no_row_of_pixels(root):
    records = [{"file": name, "label": label, "vector": [1] * 500} for name, label in PAIRS]
    assert labelled(opened(put(root / "l.json", json.dumps(records)))) == dict(PAIRS)


def test_sheets_may_be_the_splits(root):
    workbook(root / "l.xlsx", train=PAIRS[:9], test=PAIRS[9:])
    assert opened(root).indices(Split.TEST).tolist() == [9, 10, 11]


def test_a_partly_labelled_batch_is_no_class(root):
    put(root / "metadata.jsonl", lines({"file_name": NAMES[n], "label": n % 2} for n in range(4)))
    dataset = opened(root)
    assert (dataset.classes, len(dataset.skipped)) == (("0", "1"), 8)


@pytest.mark.parametrize(
    ("by_folder", "by_table", "header", "extra"),
    [
        ("train/", "test/", "file,label\n", ""),
        ("test/", "train/", "file,label\n", ""),
        ("train/", "val/images/", "", ",{}"),
        ("train/", "test/monday/", "file,tree\n", ""),
        ("", "test/", "file,label\n", ""),
    ],
)
def test_a_table_labels_one_split_and_folders_another(tmp_path, by_folder, by_table, header, extra):
    truth = {f"{by_folder}{label}/a{n}.png": label for n, label in enumerate(LABELS)}
    listed = {f"{by_table}b{n}.png": label for n, label in enumerate(LABELS[:9])}
    rows = (
        f"{name},{label}{extra.format(n % 4)}\n" for n, (name, label) in enumerate(listed.items())
    )
    put(images(tmp_path, [*truth, *listed]) / "list.txt", header + "".join(rows))
    dataset = opened(tmp_path)
    assert (labelled(dataset), dataset.skipped) == (truth | listed, ())
    assert not any("train" in dataset.origin(index) for index in dataset.indices(Split.TEST))
    assert len(dataset.indices(Split.TEST)) == len(listed if "train" not in by_table else truth)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("labels.csv", "file,label\ncat/0.png,a\ncat/1.png,b\n", "under half of the images"),
        ("labels.csv", "file,label\nx.png,a\n", "no column of these images' names"),
        ("train.txt", "cat/0.png 0\ncat/1.png 0\ndog/0.png 1\n", 'no column headed "label"'),
        ("export.json", '[{"file": "cat/0', "damaged or cut short"),
        ("labels.csv", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("annotations.pkl", "", "not in a format"),
        ("sample_submission.csv", "id,label\n", "made up"),
    ],
)
def test_a_file_that_looks_like_labels_is_named_with_the_reason(tmp_path, name, content, reason):
    plain = opened(fill(tmp_path, "cat", "dog"))
    put(tmp_path / name, content)
    put(tmp_path / "settings.json", "{}")
    dataset = opened(tmp_path)
    (note,) = set(dataset.notes) - set(plain.notes)
    assert name in note and reason in note
    assert dataset.fingerprint == plain.fingerprint


def test_a_file_of_labels_for_each_image_is_pointed_out(root):
    for name in NAMES:
        put((root / name).with_suffix(".json"), "{}")
    assert "labels must be in a table. 12 are left out, such as" in said(opened(root))


def test_of_two_tables_of_the_same_images_the_csv_is_used(root):
    put(root / "l.csv", "file,label\n" + "".join(f"{name},{label}\n" for name, label in PAIRS))
    put(root / "old.json", json.dumps(dict(zip(NAMES, LABELS[::-1], strict=True))))
    dataset = opened(root)
    assert labelled(dataset) == dict(PAIRS)
    assert "old.json. l.csv labels the same images" in said(dataset)


def test_every_one_of_many_tables_is_read(tmp_path):
    images(tmp_path, [f"{n}-{m}.png" for n in range(40) for m in "ab"])
    for n in range(40):
        put(tmp_path / f"GT{n}.csv", f"file,label\n{n}-a.png,a\n{n}-b.png,b\n")
    assert len(opened(tmp_path)) == 80


def test_a_message_never_asks_for_a_table_that_is_there(tmp_path):
    put(fill(tmp_path, ".") / "labels.csv", "name,label\nx,a\n")
    with pytest.raises(NoClasses, match=r"labels\.csv\. It has no column") as error:
        opened(tmp_path)
    assert "add a CSV" not in str(error.value)


@pytest.mark.parametrize(
    "pattern",
    [
        "{c}.{n}",
        "train/{c}_{n}",
        "photos/{c}{n}",
        "{c} ({n})",
        "{n}-{c}",
        "IMG_{n}_{c}",
        "{c}_{n}_jpg.rf.0f",
    ],
)
@pytest.mark.parametrize("classes", [("cat", "great_dane"), ("car", "train")])
def test_classes_in_file_names(tmp_path, pattern, classes):
    truth = {pattern.format(c=c, n=n) + ".png": c for c in classes for n in range(5)}
    dataset = opened(images(tmp_path, truth))
    assert labelled(dataset) == truth
    assert "taken from the file names" in said(dataset)


def test_file_names_may_give_numbered_classes_and_splits(tmp_path):
    names = [f"{split}_{c}_{n}.png" for split in ("test", "train") for c in "01" for n in range(3)]
    dataset = opened(images(tmp_path, names))
    assert labels_of(dataset) == list("000111000111")
    assert dataset.indices(Split.TEST).tolist() == list(range(6))


@pytest.mark.parametrize(
    "patterns", ["IMG_{} DSC{}", "train_{} test_{}", "20240101_{} 20240102_{}", "a{0}x b{0}x"]
)
def test_names_that_give_no_classes(tmp_path, patterns):
    images(tmp_path, [each.format(n) + ".png" for each in patterns.split() for n in range(5)])
    with pytest.raises(NoClasses):
        opened(tmp_path)


def test_one_class_to_be_combined_is_not_divided_by_its_file_names(tmp_path):
    images(tmp_path / "more", [f"a/{side}_{n}.png" for side in ("left", "right") for n in range(4)])
    assert opened(tmp_path / "more", fill(tmp_path / "set", "a", "b", seed=1)).classes == ("a", "b")
