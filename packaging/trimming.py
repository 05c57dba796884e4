"""Leaving out of the app what it never loads."""

import subprocess
import sys
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePath

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]
"""PyInstaller's record of a file: its place in the app, its source and its kind."""

UNUSED_MODULES = (
    "PySide6.QtNetwork",
    # launch.py stands in for these two.
    "PySide6.QtOpenGL",
    "PySide6.QtOpenGLWidgets",
    "_distutils_hack",
    "clang",
    "grpc",
    "hf_xet",
    "readline",
    "pydantic.v1",
    "pygments",
    "setuptools",
    "tkinter",
)

_UNUSED_FILES = (
    "*.dist-info/RECORD",
    "*.pyi",
    "*.pyx",
    "*.px[di]",
    "ai_edge_litert/libLiteRtWebGpuAccelerator.*",
    "matplotlib/mpl-data/fonts/afm/*",
    "matplotlib/mpl-data/fonts/pdfcorefonts/*",
    "matplotlib/mpl-data/fonts/ttf/*Italic.ttf",
    "matplotlib/mpl-data/fonts/ttf/*Ita.ttf",
    "matplotlib/mpl-data/fonts/ttf/*Oblique.ttf",
    "matplotlib/mpl-data/fonts/ttf/DejaVuSerif*",
    "matplotlib/mpl-data/images/*",
    "matplotlib/mpl-data/sample_data/*",
    "onnxruntime/capi/libonnxruntime.*",
    "onnxruntime/capi/onnxruntime.dll",
    "pyqtgraph/icons/peegee/*",
    "PySide6/*plugins/egldeviceintegrations/*",
    "PySide6/*plugins/generic/*",
    "PySide6/*plugins/imageformats/*qpdf*",
    # The core reads image files. Qt meets only the clipboard's, which offers PNG or BMP too.
    "PySide6/*plugins/imageformats/*qwebp*",
    "PySide6/*plugins/imageformats/*qicns*",
    "PySide6/*plugins/platforminputcontexts/*virtualkeyboard*",
    "PySide6/*plugins/platforms/*egl*",
    "PySide6/*plugins/platforms/*linuxfb*",
    "PySide6/*plugins/platforms/*vkkhr*",
    "PySide6/*plugins/platforms/*vnc*",
    "PySide6/*plugins/platformthemes/*gtk3*",
    "PySide6/*translations/*",
    "PySide6/opengl32sw.dll",
    "scipy/io/_fast_matrix_market/*",
    "sklearn/datasets/images/*",
    "sklearn/datasets/tests/*",
    "tensorflow/compiler/mlir/stablehlo/stablehlo_extension.*",
    "tensorflow/compiler/tf2xla/ops/_xla_ops.*",
    "tensorflow/python/framework/lib_native_proto_caster.so",
    # launch.py stands in for the modules that would load these two.
    *(f"tensorflow/lite/*.{suffix}" for suffix in ("so", "pyd", "dll", "dylib")),
    "tensorflow/python/profiler/internal/_pywrap_profiler_plugin.*",
    # Every Linux has these, and its graphics drivers need its own versions.
    "libgcc_s.so.1",
    "libstdc++.so.6",
)

_LARGE_SYMBOL_TABLES = (
    "ai_edge_litert/*",
    "arro3/*",
    "matplotlib/*",
    "numpy/*",
    "scipy/*",
    "sklearn/*",
    "tensorflow/*",
    "typst/*",
)


def without_unused(entries: Iterable[Entry]) -> list[Entry]:
    """Also drops the links to unused files, and the libraries that only they needed."""
    kept, dropped = [], []
    for entry in entries:
        (dropped if _matches(entry[0], _UNUSED_FILES) else kept).append(entry)
    suspects = _needed_by(dropped, among=kept)
    orphans = suspects - _needed_by(set(kept) - suspects, among=kept)
    gone = {PurePath(place) for place, _, _ in (*dropped, *orphans)}
    return [
        entry
        for entry in kept
        if entry not in orphans and not (entry[2] == "SYMLINK" and PurePath(entry[1]) in gone)
    ]


def stripped(entry: Entry, folder: Path) -> Entry:
    """The entry with its source replaced by a copy in `folder` that has no symbol table."""
    place, source, kind = entry
    if sys.platform == "win32" or not _is_worth_stripping(entry):
        return entry
    copy = folder / place
    copy.parent.mkdir(parents=True, exist_ok=True)
    symbols = "-x" if sys.platform == "darwin" else "--strip-unneeded"
    subprocess.run(["strip", symbols, "-o", copy, source], check=True)
    return place, str(copy), kind


def _is_worth_stripping(entry: Entry) -> bool:
    """Not all: strip can break a wheel's renamed libraries, and uv's optimised Python."""
    place, source, _ = entry
    if not _is_library(entry) or _matches(place, ["*.libs/*"]):
        return False
    return _matches(place, _LARGE_SYMBOL_TABLES) or b".debug_info" in Path(source).read_bytes()


def _needed_by(users: Iterable[Entry], among: Iterable[Entry]) -> set[Entry]:
    """The libraries that `users` link to, directly or not."""
    libraries = [entry for entry in among if entry[2] == "BINARY"]
    waiting, needed = list(filter(_is_library, users)), set()
    while waiting:
        names = {PurePath(name).name.lower() for name, _ in get_imports(waiting.pop()[1])}
        found = {entry for entry in libraries if PurePath(entry[0]).name.lower() in names} - needed
        needed |= found
        waiting += found
    return needed


def _is_library(entry: Entry) -> bool:
    return entry[2] in ("BINARY", "EXTENSION")


def _matches(place: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(PurePath(place).as_posix(), pattern) for pattern in patterns)
