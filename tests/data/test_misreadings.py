"""Layouts that invite a wrong reading: each is read rightly or refused."""

import pytest

from robustlab.errors import RobustLabError
from tests.data.making import opened, put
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
