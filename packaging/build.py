"""Build the app for this system, try it, and pack it into dist/. Needs only uv."""

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "app"
DIST = ROOT / "dist"
APP = DIST / ("RobustLab.app" if sys.platform == "darwin" else "RobustLab")
PYTHON = WORK / "environment" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

PYTHON_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
PINS = "packaging/requirements.txt"
MOST_BYTES = 1_350_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pin", action="store_true", help=f"only renew {PINS}")
    if parser.parse_args().pin:
        pin()
        return
    version = install()
    freeze()
    run(PYTHON, "-m", "tests.packaging.smoke", APP)
    size = unpacked_size(APP)
    # On Windows, TensorFlow alone is one library of 1.1 GB that cannot be stripped.
    if size > MOST_BYTES and sys.platform != "win32":
        sys.exit(f"{APP} takes {size / 1e6:.0f} MB, and the limit is {MOST_BYTES / 1e6:.0f} MB.")
    archive = pack(APP, version)
    print(f"{APP}: {size / 1e6:.0f} MB\n{archive}: {archive.stat().st_size / 1e6:.0f} MB")


def pin() -> None:
    additions = "packaging/requirements.in"
    run(
        *("uv", "pip", "compile", "pyproject.toml", additions, "--overrides", additions),
        *("--universal", "--python-version", PYTHON_VERSION, "--fork-strategy", "fewest"),
        *("--no-annotate", "--custom-compile-command", "python packaging/build.py --pin"),
        *("--upgrade", "--quiet", "--output-file", PINS),
    )


def install() -> str:
    """Make an environment of the pinned libraries and the wheel. Returns the wheel's version."""
    wheels = WORK / "wheels"
    run("uv", "venv", "--clear", "--python", PYTHON_VERSION, PYTHON.parents[1])
    add = ("uv", "pip", "install", "--python", PYTHON, "--no-deps", "--no-compile-bytecode")
    run(*add, "--requirements", PINS)
    run("uv", "build", "--quiet", "--clear", "--build-constraints", PINS, "--out-dir", wheels)
    (wheel,) = wheels.glob("*.whl")
    run(*add, wheel)
    return wheel.name.split("-")[1]


def freeze() -> None:
    run(
        *(PYTHON, "-P", "-m", "PyInstaller", "packaging/robustlab.spec", "--noconfirm"),
        *("--workpath", WORK, "--distpath", DIST),
    )


def unpacked_size(app: Path) -> int:
    return sum(path.lstat().st_size for path in app.rglob("*"))


def pack(app: Path, version: str) -> Path:
    system = platform.system().replace("Darwin", "macOS")
    stem = app.with_name(f"RobustLab-{version}-{system}-{platform.machine()}".lower())
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(stem), "zip", app.parent, app.name))
    # Unlike zip, tar keeps the links between the libraries.
    path = Path(f"{stem}.tar.gz")
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(app, app.name, filter=_without_owner)
    return path


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def run(*command: str | Path) -> None:
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(f"Failed with status {status}: {' '.join(map(str, command))}")


if __name__ == "__main__":
    main()
