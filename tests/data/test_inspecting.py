import json

import pytest
import typer
from typer.testing import CliRunner

from robustlab.cli.inspect import inspect
from robustlab.data import summarise
from tests.data.making import fill, opened, put

app = typer.Typer()
app.command()(inspect)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def folder(tmp_path):
    put(tmp_path / "set" / "[red]x" / "bad.png", b"")
    return fill(tmp_path / "set", "[red]x", "猫", count=10)


def test_json(folder):
    printed = json.loads(run(folder, "--json", "--size", "16x10").stdout)
    assert (printed["classes"], printed["shape"]) == (["[red]x", "猫"], [10, 16, 1])
    assert printed["counts"] == {
        split: {"[red]x": count, "猫": count}
        for split, count in [("train", 7), ("validation", 1), ("test", 2)]
    }
    assert printed["skipped"] == [{"path": "[red]x/bad.png", "reason": "the file is empty"}]


def test_the_text_has_every_sentence_and_keeps_names_as_text(folder):
    printed = run(folder).stdout
    assert all(sentence in printed for sentence in summarise(opened(folder)).sentences)
    assert printed.count("[red]x") == 2


def test_saving_never_overwrites_unasked(folder, tmp_path):
    file = put(tmp_path / "d.npz", "mine")
    assert "already exists" in str(run(folder, "--save", file).exception)
    assert file.read_text() == "mine"
    run(folder, "--save", file, "--force")
    assert opened(file).fingerprint == opened(folder).fingerprint


def test_images_without_classes_are_described_with_a_hint(tmp_path):
    put(fill(tmp_path, ".", count=4, shape=(10, 12)) / "bad.png", b"")
    result = run(tmp_path, "--size", 16)
    assert result.exit_code == 0
    assert "4 images of 12×10, which would be used at 16×16 in grey." in result.stdout
    assert "bad.png: the file is empty" in result.stdout
    assert "Put each class in a folder of its own" in result.stdout
    assert "no classes" in str(run(tmp_path, "--json").exception)
