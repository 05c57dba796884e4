"""Telling from their names which files make up one dataset, and which split each holds."""

import re
from pathlib import Path

from robustlab.data.classes import natural_key
from robustlab.data.dataset import Split
from robustlab.data.readers.listing import has_image_suffix, is_clutter
from robustlab.data.readers.stored import SPLIT_WORD, UNSPLIT, in_words, split_named

_COPY = re.compile(r" ?\(\d+\)")
_SUFFIXES = re.compile(r"(\.(gz|bz2|xz|csv|tsv|txt|dat|npz|npy|h5|hdf5|bin|libsvm|svm|pkl|mat))+$")
_ROLE = re.compile(
    r"(?<![a-z])(images?|imgs|labels?|idx\d?|ubyte|(data.)?batch(.\d+)?|[xy])(?![a-z])"
)
_SHARDED = (".parquet", ".arrow")
_SHARD = re.compile(r"(?<![a-z0-9])(\d+-of-\d+.*|part-\d+.*|\d+)$")
_LIBSVM_TEST = re.compile(r"\.t$")


def _bare(path: Path) -> str:
    name = _COPY.sub("", in_words(path.name))
    if name.endswith(_SHARDED):
        return _SHARD.sub("", name.rpartition(".")[0])
    return _SUFFIXES.sub("", name)


def set_name(path: Path) -> str:
    """What is left of a file's name without its split, role and suffixes."""
    name = _ROLE.sub("", SPLIT_WORD.sub("", _LIBSVM_TEST.sub("", _bare(path))))
    return "-".join(re.findall(r"[^\W_]+", name))


def file_split(path: Path) -> int:
    if _LIBSVM_TEST.search(_bare(path)):
        return Split.TEST
    split = split_named(path.name)
    if split != UNSPLIT:
        return split
    if "data_batch" in path.name:
        return Split.TRAIN
    return split_named(path.parent.name) if _holds_a_piece(path.parent) else UNSPLIT


def piece(path: Path) -> tuple[int, tuple[str, ...]]:
    """Equal for two copies of one file, such as the packed and the unpacked one."""
    if path.name.lower().endswith(_SHARDED):
        return file_split(path), (natural_key(_COPY.sub("", path.stem)),)
    return file_split(path), tuple(re.findall(r"label|batch.\d+|(?<![a-z])y(?![a-z])", _bare(path)))


def home_of(path: Path) -> Path:
    """The set's folder."""
    return path.parent.parent if _holds_a_piece(path.parent) else path.parent


def _holds_a_piece(folder: Path) -> bool:
    """A folder for one split, beside another; or for one IDX file, as some unpackers make."""
    if "ubyte" in folder.name:
        return True
    if split_named(folder.name) == UNSPLIT:
        return False
    alike = (other for other in folder.parent.glob("*") if set_name(other) == set_name(folder))
    return len({split_named(other.name) for other in alike if other.is_dir()} - {UNSPLIT}) > 1


def neighbours(path: Path) -> list[Path]:
    """The files that could belong with `path`, those in its own folder first."""
    files: list[Path] = []
    for entry in sorted(home_of(path).iterdir(), key=lambda entry: natural_key(entry.name)):
        inside = sorted(entry.glob("*")) if entry.is_dir() and _holds_a_piece(entry) else [entry]
        named = (f for f in inside if not is_clutter(f.name) and not has_image_suffix(f.name))
        files += filter(Path.is_file, named)
    return sorted(files, key=lambda file: file.parent != path.parent)
