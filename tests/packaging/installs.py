"""Installs the wheel, and then the last commit by its git URL, and gives each the smoke test.

    python -m tests.packaging.installs [wheel] [git]

Each goes into a fresh environment, with the newest libraries that pyproject.toml allows. Needs uv.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def built_wheel(scratch):
    subprocess.run(["uv", "build", "--quiet", "--out-dir", scratch / "dist"], cwd=ROOT, check=True)
    return next(scratch.glob("dist/*.whl"))


def git_url(_):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True)
    return f"git+{ROOT.as_uri()}@{commit.strip()}"


def try_install(source, scratch):
    home = scratch / "environment"
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    # The smoke test fails on any change inside the installation, compiled modules included.
    variables = os.environ | {"PYTHONPYCACHEPREFIX": str(scratch / "compiled")}
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        variables.pop(name, None)
    for command, folder in (
        (["uv", "venv", "--quiet", "--clear", "--python", sys.executable, home], scratch),
        # Away from the checkout, whose settings for uv a user would not have.
        (["uv", "pip", "install", "--quiet", "--python", python, source], scratch),
        ([python, "-m", "tests.packaging.smoke", home], ROOT),
    ):
        subprocess.run(command, cwd=folder, env=variables, check=True)


if __name__ == "__main__":
    sources = {"wheel": built_wheel, "git": git_url}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or sources:
            print(source := sources[name](Path(folder)), flush=True)
            try_install(source, Path(folder))
