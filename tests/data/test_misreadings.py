"""Layouts that invite a wrong reading: each is read rightly or refused."""

import shutil

import pytest

from robustlab.data import NoClasses, Split
from robustlab.errors import RobustLabError
from robustlab.study.runs.run import DatasetRecord
from tests.data.dicom_files import dicom
from tests.data.making import noise, opened, put
from tests.data.test_label_files import images, labelled, said
from tests.data.test_tables import text

TREES = ["ash", "birch", "cedar"]
NUMBERED = {f"{n}.png": TREES[n % 3] for n in range(12)}
SHUFFLED = [[row, row * 5 % 12, TREES[row * 5 % 3]] for row in range(12)]


@pytest.mark.parametrize("header", ["Unnamed: 0,id,label", "index,id,label", ",leaf,label", ""])
def test_a_row_number_is_not_the_file_name(tmp_path, header):
    put(images(tmp_path, NUMBERED) / "l.csv", text([[header], *SHUFFLED]))
    assert labelled(opened(tmp_path)) == NUMBERED


def test_two_columns_that_name_different_files_are_refused(tmp_path):
    put(images(tmp_path, NUMBERED) / "l.csv", text([["tree,leaf,label"], *SHUFFLED]))
    with pytest.raises(RobustLabError, match='column "tree" and column "leaf"'):
        opened(tmp_path)


PETS = {f"{pet}.{n}.png": pet for pet in ("cat", "dog") for n in range(6)}


def test_a_guessed_column_is_named(tmp_path):
    rows = ([file, int(pet == "dog")] for file, pet in PETS.items())
    put(images(tmp_path, PETS) / "l.csv", text([["file,barks"], *rows]))
    assert 'column "barks" of l.csv' in said(opened(tmp_path))


def test_a_guessed_column_does_not_overrule_the_file_names(tmp_path):
    rows = zip(PETS, ["CC0", "CC-BY"] * 6, strict=True)
    table = put(images(tmp_path, PETS) / "credits.csv", text([["file,license"], *rows]))
    with pytest.raises(RobustLabError, match=r'cat.*file names.*CC0.*"license" of credits\.csv'):
        opened(tmp_path)
    assert set(opened(table).classes) == {"CC0", "CC-BY"}


@pytest.mark.parametrize("pattern", ["{c}_{n:03}", "{n}_{c}", "photo_{c}_{n}"])
@pytest.mark.parametrize(
    "classes",
    ["healthy stage_1 stage_2", "door screen_door window", "picture_frame door screen scan_error"],
)
def test_classes_in_file_names_are_not_merged(tmp_path, pattern, classes):
    truth = {pattern.format(c=c, n=n) + ".png": c for c in classes.split() for n in range(5)}
    assert labelled(opened(images(tmp_path, truth))) == truth


@pytest.mark.parametrize("pattern", ["{c}_{n}_{m}", "{c}_2024010{m}_{n}"])
def test_crops_and_dates_do_not_divide_a_class(tmp_path, pattern):
    each = ((c, n, m) for c in ("cat", "dog") for n in range(5) for m in range(2))
    truth = {pattern.format(c=c, n=n, m=m) + ".png": c for c, n, m in each}
    assert labelled(opened(images(tmp_path, truth))) == truth


def test_patients_in_the_names_of_dicom_files_are_no_classes(tmp_path):
    for n, image in enumerate(noise(12)):
        put(tmp_path / f"{('Doe_Jane', 'Roe_Tom')[n % 2]}_{n}.dcm", dicom(image))
    with pytest.raises(NoClasses, match="names of DICOM files") as error:
        opened(tmp_path)
    assert "Doe" not in str(error.value)


@pytest.mark.parametrize("folder", ["batch", "part_", "skin_images_part_"])
def test_file_names_outrank_batch_folders(tmp_path, folder):
    truth = {f"{folder}{n % 2}/{file}": pet for n, (file, pet) in enumerate(PETS.items())}
    assert labelled(opened(images(tmp_path, truth))) == truth


@pytest.mark.parametrize("folders", [("part1", "part2"), ("a", "b")])
def test_an_unheaded_column_of_metadata_outranks_parts_but_not_classes(tmp_path, folders):
    truth = {f"{folders[n // 6]}/{file}": tree for n, (file, tree) in enumerate(NUMBERED.items())}
    put(images(tmp_path, truth) / "metadata.csv", text([["file_name,tree_type"], *truth.items()]))
    by_folder = {file: file[0] for file in truth}
    assert labelled(opened(tmp_path)) == (by_folder if folders == ("a", "b") else truth)


def held_out(dataset):
    return {dataset.origin(index) for index in dataset.indices(Split.TEST)}


@pytest.mark.parametrize(
    ("title", "train", "test"),
    [("is_valid", False, True), ("is_test", 0, 1), ("is_train", "yes", "no")],
)
def test_a_flag_gives_the_split(tmp_path, title, train, test):
    rows = ([*pair, train if n < 6 else test] for n, pair in enumerate(NUMBERED.items()))
    put(images(tmp_path, NUMBERED) / "l.csv", text([["file,tree", title], *rows]))
    dataset = opened(tmp_path)
    assert (labelled(dataset), held_out(dataset)) == (NUMBERED, set(list(NUMBERED)[6:]))


def test_a_flag_is_the_label_if_nothing_else_is(tmp_path):
    put(tmp_path / "l.csv", text([["file,is_valid"], *zip(NUMBERED, [0, 1] * 6, strict=True)]))
    assert opened(images(tmp_path, NUMBERED)).classes == ("0", "1")


@pytest.mark.parametrize("joint", "/_", ids=["folders", "names"])
@pytest.mark.parametrize("form", ["splits.csv", "metadata.csv", "lists"])
def test_splits_without_labels(tmp_path, joint, form):
    truth = {f"images/{tree}{joint}{file}": tree for file, tree in NUMBERED.items()}
    splits = {"train": list(truth)[:6], "test": list(truth)[6:]}
    if form == "lists":
        for split, files in splits.items():
            put(tmp_path / f"meta/{split}.txt", text([file[7:-4]] for file in files))
    else:
        rows = ([file, split] for split, files in splits.items() for file in files)
        put(tmp_path / form, text([["file,split"], *rows]))
    dataset = opened(images(tmp_path, truth))
    assert (labelled(dataset), held_out(dataset)) == (truth, set(splits["test"]))
    assert "Not used" not in said(dataset)


def test_lists_that_contradict_each_other_are_named(tmp_path):
    files = [f"{tree}/{file}" for file, tree in NUMBERED.items()]
    for name in "train1.txt", "test2.txt":
        put(tmp_path / name, "\n".join(files[:6]))
    assert "The listed splits are not used" in said(opened(images(tmp_path, files)))


def test_a_run_records_conflicts_and_no_name_of_an_image(tmp_path):
    truth = {f"{'ab'[n % 2]}/Jane Doe {n}.png": "" for n in range(12)}
    images(tmp_path, truth)
    for file in truth:
        put((tmp_path / file).with_suffix(".txt"), "0 0.5 0.5 1 1")
    shutil.copy(tmp_path / "a/Jane Doe 0.png", tmp_path / "b/copy.png")
    record = DatasetRecord.of(dataset := opened(tmp_path))
    assert "Jane" in " ".join(dataset.notes) and "Jane" not in record.model_dump_json()
    assert record.conflicts == 2
