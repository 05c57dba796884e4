"""What can be checked without freezing. smoke.py tries the frozen app."""

import configparser
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
from importlib import metadata
from pathlib import Path
from runpy import run_path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PACKAGING = ROOT / "packaging"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux does this")


def requirements(name):
    lines = (PACKAGING / name).read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def test_the_pins_are_exact_and_satisfy_the_project():
    pins = {}
    for pin in requirements("requirements.txt"):
        (specifier,) = pin.specifier
        assert specifier.operator == "=="
        pins[pin.name] = specifier.version
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for wanted in (*map(Requirement, project["dependencies"]), *requirements("requirements.in")):
        is_met = wanted.name in pins and pins[wanted.name] in wanted.specifier
        assert is_met, f"{wanted} is not pinned. Run: python packaging/build.py --pin"
    assert pins["tensorflow"] == pins["tensorflow-cpu"]


def test_licences_cover_what_is_included_and_nothing_else():
    licence_text = run_path(str(PACKAGING / "licences.py"))["licence_text"]
    included = {"pyside6-essentials": "PySide6/QtSvg.pyi", "rich": "rich/table.py"}
    text = licence_text(
        str(metadata.distribution(name).locate_file(file)) for name, file in included.items()
    )
    listed = text.split("\n\n")[1].splitlines()
    assert [line.split()[0] for line in listed] == ["Python", "pyside6_essentials", "rich"]
    for words in ("PYTHON SOFTWARE FOUNDATION", "GNU LESSER GENERAL", "Will McGugan"):
        assert words in text


def test_tensorflow_imports_nothing_that_is_left_out():
    code = (
        "import sys, launch; launch.stand_in_for_left_out_modules(); import tensorflow;"
        "loaded = (getattr(module, '__file__', '') for module in list(sys.modules.values()));"
        "print(*loaded, sep='\\n')"
    )
    files = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=PACKAGING, text=True)
    files = files.replace(os.sep, "/")
    assert "tensorflow/python/profiler/profiler_client.py" in files
    assert not re.search(r"tensorflow/lite/.*\.(so|pyd)$", files, re.MULTILINE)
    assert "_pywrap_profiler_plugin" not in files


def test_charts_draw_without_opengl():
    code = """
import sys, launch
launch.stand_in_for_left_out_modules()
import pyqtgraph
pyqtgraph.mkQApp()
assert not pyqtgraph.plot([1, 3, 2]).grab().isNull()
assert not hasattr(sys.modules["PySide6.QtOpenGL"], "__file__")
"""
    subprocess.run([sys.executable, "-B", "-c", code], cwd=PACKAGING, check=True)


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("ld"),
    reason="only there is OpenBLAS shared, with binutils",
)
def test_opencv_computes_with_scipys_blas(tmp_path):
    libraries = Path(sysconfig.get_path("platlib"))
    (tmp_path / "scipy.libs").symlink_to(libraries / "scipy.libs")
    files = [*libraries.glob("*.libs/*"), *libraries.glob("cv2/*.so")]
    before = [(str(file.relative_to(libraries)), str(file), "BINARY") for file in files]
    after = run_path(str(PACKAGING / "one_blas.py"))["with_one_blas"](before, tmp_path / "made")
    ((_, ours, _),) = set(after) - set(before)
    gone = [source for _, source, _ in set(before) - set(after)]
    assert sum(Path(source).stat().st_size for source in gone) > 30e6
    code = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
import cv2, numpy as np
a = np.random.default_rng(0).random((300, 300))
assert np.allclose(cv2.gemm(a, a, 1, None, 0), a @ a)
assert np.allclose(cv2.SVDecomp(a)[0].ravel(), np.linalg.svd(a)[1])
assert np.allclose(cv2.invert(a)[1], np.linalg.inv(a))
assert not any(file in open("/proc/self/maps").read() for file in sys.argv[2:])
"""
    subprocess.run([sys.executable, "-c", code, ours, *gone], check=True)


@on_linux
def test_the_archive_keeps_links_and_modes_but_not_the_builder(tmp_path):
    app = tmp_path / "RobustLab"
    app.mkdir()
    (app / "robustlab").touch(0o700)
    (app / "link").symlink_to("robustlab")
    path = run_path(str(PACKAGING / "build.py"))["pack"](app, "1.2.3")
    assert path.name.startswith("robustlab-1.2.3-linux-")
    with tarfile.open(path) as archive:
        assert archive.getmember("RobustLab/link").linkname == "robustlab"
        program = archive.getmember("RobustLab/robustlab")
    assert (program.mode, program.uname) == (0o700, "")


@on_linux
def test_a_program_without_streams_can_still_print(tmp_path):
    code = (
        "import os, sys, launch; assert sys.stdout is sys.stderr is None;"
        "launch.open_missing_streams();"
        "sys.stdout.write('a'); sys.stderr.isatty(); os.dup(2)"
    )
    command = ["sh", "-c", '"$0" -B -c "$1" >&- 2>&-', sys.executable, code]
    assert subprocess.run(command, cwd=PACKAGING).returncode == 0


@on_linux
@pytest.mark.parametrize("original", [{}, {"LD_LIBRARY_PATH_ORIG": "/opt/lib"}])
def test_other_programs_get_the_users_own_library_path(monkeypatch, original):
    frozen = {"LD_LIBRARY_PATH": "/app/_internal", "QT_PLUGIN_PATH": "/app/_internal/plugins"}
    monkeypatch.setattr(os, "environ", frozen | original)
    run_path(str(PACKAGING / "launch.py"))["hide_own_libraries"]()
    assert os.environ == {"LD_LIBRARY_PATH": original.get("LD_LIBRARY_PATH_ORIG", "")}


@on_linux
def test_the_menu_entry_names_the_program_wherever_it_is(tmp_path):
    app = shutil.copytree(PACKAGING / "linux", tmp_path / "my $5 & 猫")
    shutil.copy(ROOT / "resources" / "icons" / "robustlab.svg", app)
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    subprocess.run([app / "add-to-menu.sh"], env=environment, check=True)
    share = tmp_path / ".local" / "share"
    entry = configparser.ConfigParser()
    entry.read(share / "applications" / "robustlab.desktop", encoding="utf-8")
    assert entry["Desktop Entry"]["Exec"] == rf'"{tmp_path}/my \\$5 & 猫/robustlab"'
    assert list(share.rglob(f"{entry['Desktop Entry']['Icon']}.svg"))
