"""The licences of everything in the app, gathered into one text."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

_LICENCE_NAME = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_TEXTS = Path(__file__).with_name("licence-texts")

_QT = ("Qt.txt", "LGPL-3", "GPL-3")
_NOT_IN_THE_WHEEL = {
    "arro3_core": ("Apache-2.0",),
    "arro3_io": ("Apache-2.0",),
    "keras": ("Apache-2.0",),
    "pyside6_essentials": _QT,
    "shiboken6": _QT,
    "tensorflow": ("Apache-2.0",),
    "tensorflow_cpu": ("Apache-2.0",),
}

Component = tuple[str, list[Path]]
"""A name with its version, and the files that hold its terms."""


def licence_text(sources: Iterable[str]) -> str:
    """`sources` are the files that the app was made from."""
    files = {Path(source) for source in sources if source}
    components = [_python(), *sorted(_wheels(files)), *sorted(_system_packages(files))]
    parts = ["RobustLab includes:\n\n" + "\n".join(f"  {name}" for name, _ in components)]
    for name, texts in components:
        if not texts:
            raise LookupError(
                f"{name} comes with no licence text. Add it in {Path(__file__).name}."
            )
        parts.append(f"{'=' * 80}\n{name}\n{'=' * 80}")
        parts += dict.fromkeys(text.read_text("utf-8", "replace") for text in texts)
    return "\n\n".join(parts)


def _python() -> Component:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return f"Python {platform.python_version()}", list(Path(folder).glob("LICENSE.txt"))


def _wheels(files: set[Path]) -> Iterator[Component]:
    for wheel in metadata.distributions():
        own = [Path(str(file.locate())) for file in wheel.files or ()]
        name = wheel.name.lower().replace("-", "_")
        if name == "robustlab" or files.isdisjoint(own):
            continue
        texts = [_TEXTS / text for text in _NOT_IN_THE_WHEEL.get(name, ())]
        yield f"{wheel.name.lower()} {wheel.version}", texts + sorted(filter(_is_licence, own))


def _is_licence(path: Path) -> bool:
    is_named_so = _LICENCE_NAME.search(path.name) or "licenses" in path.parts
    return bool(is_named_so) and path.suffix not in (".py", ".pyc", ".h")


def _system_packages(files: set[Path]) -> Iterator[Component]:
    """On Linux, libraries such as libxcb are taken from the system that builds."""
    # Python may be reached through a link, as with pyenv.
    pythons = [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]
    libraries = [
        file.resolve()
        for file in files
        if sys.platform == "linux" and file.is_relative_to("/") and file.match("lib*.so*")
        if not any(map(file.resolve().is_relative_to, pythons))
    ]
    if not libraries:
        return
    if not shutil.which("dpkg-query"):
        raise LookupError(
            "The system libraries' licences come from dpkg: build on Debian or Ubuntu."
        )
    # By name alone, since dpkg knows some under /lib and some under /usr/lib.
    query = ["dpkg-query", "--search", *(f"*/{library.name}" for library in libraries)]
    owners = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    for package in set(re.findall(r"^[^\s:]+(?=:)", owners, re.MULTILINE)):
        terms = Path("/usr/share/doc", package, "copyright")
        cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", terms.read_text("utf-8"))
        yield package, [terms, *filter(Path.is_file, map(Path, sorted(set(cited))))]
