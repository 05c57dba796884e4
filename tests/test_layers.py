"""Each import contract must notice the violation that it exists to stop."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

VIOLATIONS = {
    "robustlab/data/dataset.py": "import PySide6",
    "robustlab/models/pca.py": "import robustlab.study",
    "robustlab/study/runs/run.py": "import keras",
    "ui/worker.py": "import cv2",
    "ui/pages/data/page.py": "from .. import train",
}


def test_every_contract_can_fail(tmp_path):
    for name in ("robustlab", "ui"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, line in VIOLATIONS.items():
        with (tmp_path / name).open("a", encoding="utf-8") as file:
            file.write(f"\n{line}\n")
    linter = Path(sys.executable).with_name("lint-imports")
    output = subprocess.run([linter], cwd=tmp_path, capture_output=True, text=True).stdout
    assert f"0 kept, {len(PROJECT['tool']['importlinter']['contracts'])} broken" in output


def test_the_wheel_lists_every_package():
    found = {
        ".".join(file.parent.relative_to(ROOT).parts).replace("ui", "robustlab.ui", top == "ui")
        for top in ("robustlab", "ui")
        for file in (ROOT / top).rglob("__init__.py")
    }
    assert found <= set(PROJECT["tool"]["setuptools"]["packages"])
