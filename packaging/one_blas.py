"""On Linux, OpenCV brings 50 MB of linear algebra that SciPy has too. It can use SciPy's."""

import platform
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

_OPENCV = "cv2/cv2.*so"
_OPENCVS_BLAS = "opencv_python_headless.libs/libopenblas*"
_SCIPYS_BLAS = "scipy.libs/libscipy_openblas-*"


def forwarding_libraries(sources: Iterable[str], folder: Path) -> dict[str, str]:
    """For the source of OpenCV's OpenBLAS, a stand-in of a few kilobytes, made in `folder`."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return {}
    paths = [path for path in map(Path, sources) if path.is_absolute()]
    opencv, theirs, scipys = (
        next(path for path in paths if path.match(pattern))
        for pattern in (_OPENCV, _OPENCVS_BLAS, _SCIPYS_BLAS)
    )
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
    return {str(theirs): str(library)}


def _symbols(library: Path, which: str) -> set[str]:
    table = subprocess.check_output(["nm", "--dynamic", which, library], text=True)
    return {line.split()[-1] for line in table.splitlines()}
