"""The one-folder app, frozen from the installed wheel. build.py runs this."""

import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from robustlab import __version__
from robustlab.study.runs.versions import library_versions

HERE, WORK = Path(SPECPATH), Path(workpath)
sys.path.append(str(HERE))

from licences import licence_text
from one_blas import with_one_blas
from trimming import UNUSED_MODULES, stripped, without_unused

DRAWING = HERE.parent / "resources" / "icons" / "robustlab.svg"


def draw_icon():
    """PyInstaller turns a PNG into Windows' and macOS's formats."""
    image = QImage(1024, 1024, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(DRAWING)).render(painter)
    path = str(WORK / "robustlab.png")
    image.save(path)
    return path


def pythons_own(entry):
    """Qt may bring the system's older copy of a library that Python has too, such as libexpat."""
    place, _, kind = entry
    own = Path(sys.base_prefix, "lib", place)
    return (place, str(own), kind) if kind == "BINARY" and own.is_file() else entry


recorded = library_versions().keys() - {"python", "robustlab"}
analysis = Analysis(
    [str(HERE / "launch.py")],
    datas=[
        *collect_data_files("robustlab"),
        *(folder for library in recorded for folder in copy_metadata(library)),
    ],
    hiddenimports=[
        *collect_submodules("robustlab", on_error="raise"),
        # launch.py lends these to TensorFlow's converter.
        "ai_edge_litert._pywrap_tensorflow_lite_calibration_wrapper",
        "ai_edge_litert._pywrap_tensorflow_lite_metrics_wrapper",
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG", "PDF"]}},
    excludes=list(UNUSED_MODULES),
)
files = without_unused([*map(pythons_own, analysis.binaries), *analysis.datas])
# That hook is for one-file apps, and has matplotlib index every font again at each start.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_mplconfig"]

licences = WORK / "THIRD-PARTY-LICENCES.txt"
sources = [source for _, source, _ in (*files, *scripts, *analysis.pure)]
licences.write_text(licence_text(sources), encoding="utf-8")
files = with_one_blas(files, WORK / "blas")
documents = [HERE.parent / "LICENSE", licences]
if sys.platform == "darwin":
    # A signed bundle cannot be added to afterwards.
    files += [(path.name, str(path), "DATA") for path in documents]

modules = PYZ(analysis.pure)
icon = None if sys.platform == "linux" else draw_icon()


def program(name, *, console):
    # A frozen Python ignores PYTHONUTF8, and class names must survive a pipe on Windows.
    options = [("X utf8", None, "OPTION")]
    return EXE(
        modules, scripts, options, exclude_binaries=True, name=name, console=console, icon=icon
    )


programs = [program("robustlab", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("robustlab-window", console=False))

folder = COLLECT(*programs, [stripped(file, WORK / "stripped") for file in files], name="RobustLab")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="RobustLab.app",
        icon=icon,
        version=__version__,
        info_plist={
            "NSHighResolutionCapable": True,
            "NSCameraUsageDescription": "Try shows your models' predictions for what it sees.",
        },
    )
else:
    desktop = [DRAWING, *(HERE / "linux").iterdir()] if sys.platform == "linux" else []
    for path in (*documents, *desktop):
        shutil.copy(path, folder.name)
