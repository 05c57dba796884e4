"""On Linux, OpenCV brings 50 MB of linear algebra that SciPy has too. It can use SciPy's."""

import platform
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str, str]

_OPENCV = "cv2/cv2.*so"
_OPENCVS_BLAS = "opencv_python_headless.libs/libopenblas*"
_ONLY_FOR_THAT_BLAS = (
    "opencv_python_headless.libs/libgfortran*",
    "opencv_python_headless.libs/libquadmath*",
)
_SCIPYS_BLAS = "scipy.libs/libscipy_openblas-*"


def with_one_blas(entries: list[Entry], folder: Path) -> list[Entry]:
    """OpenCV's OpenBLAS gives way to a stand-in of a few kilobytes, which is made in `folder`."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return entries
    opencv, theirs, scipys = (
        next(Path(source) for place, source, _ in entries if Path(place).match(pattern))
        for pattern in (_OPENCV, _OPENCVS_BLAS, _SCIPYS_BLAS)
    )
    stand_in = _forwarding_library(opencv, theirs, scipys, folder)
    return [
        (place, str(stand_in) if source == str(theirs) else source, kind)
        for place, source, kind in entries
        # By the source, so that the links to them go too.
        if not any(map(Path(source).match, _ONLY_FOR_THAT_BLAS))
    ]


def _forwarding_library(opencv: Path, theirs: Path, scipys: Path, folder: Path) -> Path:
    called = sorted(_symbols(opencv, "--undefined-only") & _symbols(theirs, "--defined-only"))
    code = "".join(
        f".globl {name}\n.type {name}, @function\n{name}: jmp scipy_{name}@PLT\n" for name in called
    )
    folder.mkdir(parents=True, exist_ok=True)
    assembled, library = folder / "forwarding.o", folder / theirs.name
    subprocess.run(["as", "--noexecstack", "-o", assembled], input=code, text=True, check=True)
    # With --no-undefined, a function that SciPy lacks stops the build.
    link = ("ld", "-shared", "--no-undefined", "-soname", theirs.name, "-o", library)
    subprocess.run([*link, "-rpath", "$ORIGIN/../scipy.libs", assembled, scipys], check=True)
    return library


def _symbols(library: Path, which: str) -> set[str]:
    table = subprocess.check_output(["nm", "--dynamic", which, library], text=True)
    return {line.split()[-1] for line in table.splitlines()}
