"""Layouts that invite a wrong reading: each is read rightly or refused."""

import pytest

from robustlab.data import NoClasses
from robustlab.errors import RobustLabError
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


def test_the_only_other_column_of_metadata_is_the_label_unless_it_holds_captions(tmp_path):
    truth = {f"{'ab'[n // 6]}/{file}": tree for n, (file, tree) in enumerate(NUMBERED.items())}
    put(images(tmp_path, truth) / "metadata.csv", text([["file_name,tree_type"], *truth.items()]))
    assert labelled(opened(tmp_path)) == truth
    captions = ([file, f"view {n}"] for n, file in enumerate(truth))
    put(tmp_path / "metadata.csv", text([["file_name,text"], *captions]))
    assert opened(tmp_path).classes == ("a", "b")
