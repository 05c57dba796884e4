"""Telling from their names which files make up one dataset, and which split each holds."""

import re
from pathlib import Path

from robustlab.data.classes import natural_key
from robustlab.data.dataset import Split
from robustlab.data.listing import is_clutter
from robustlab.data.stored import SPLIT_WORD, UNSPLIT, split_named

_COPY = re.compile(r" ?\(\d+\)")
_SUFFIXES = re.compile(r"(\.(gz|bz2|xz|csv|tsv|txt|dat|npz|npy|h5|hdf5|bin|libsvm|svm|pkl))+$")
_ROLE = re.compile(r"(?<![a-z])(images?|labels?|idx\d?|ubyte|(data.)?batch(.\d+)?|[xy])(?![a-z])")
_LIBSVM_TEST = re.compile(r"\.t$")


def _bare(path: Path) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.name).lower()
    return _SUFFIXES.sub("", _COPY.sub("", words))


def set_name(path: Path) -> str:
    """What is left of a file's name without its split, role and suffixes."""
    name = _ROLE.sub("", SPLIT_WORD.sub("", _LIBSVM_TEST.sub("", _bare(path))))
    return "-".join(re.findall(r"[^\W_]+", name))


def file_split(path: Path) -> int:
    if _LIBSVM_TEST.search(_bare(path)):
        return Split.TEST
    split = split_named(path.name)
    return Split.TRAIN if split == UNSPLIT and "data_batch" in path.name else split


def piece(path: Path) -> tuple[int, tuple[str, ...]]:
    """Equal for two copies of one file, such as the packed and the unpacked one."""
    return file_split(path), tuple(re.findall(r"label|batch.\d+|(?<![a-z])y(?![a-z])", _bare(path)))


def home_of(path: Path) -> Path:
    """The set's folder. Some unpackers put each IDX file in a folder of its own name."""
    return path.parent.parent if "ubyte" in path.parent.name else path.parent


def neighbours(path: Path) -> list[Path]:
    files = []
    for entry in sorted(home_of(path).iterdir(), key=lambda entry: natural_key(entry.name)):
        inside = list(entry.iterdir()) if "ubyte" in entry.name and entry.is_dir() else [entry]
        files += [file for file in inside if file.is_file() and not is_clutter(file.name)]
    return files
