"""The datasets that open by name: embedded, or downloaded once on request."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from robustlab.data.downloads import Download, fetch
from robustlab.data.images.depth import to_bytes
from robustlab.data.images.sizing import centre, stretch
from robustlab.data.readers import read_path
from robustlab.data.readers.listing import typed_path
from robustlab.data.readers.stored import UNSPLIT, ImageArray, Positions, Stored
from robustlab.data.request import DataRequest
from robustlab.errors import RobustLabError
from robustlab.files import looks_empty
from robustlab.folders import cache_folder
from robustlab.images import Images
from robustlab.progress import Progress

_KERAS = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
_KERAS_SHA256 = """\
731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1  mnist.npz
3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84  train-images-idx3-ubyte.gz
a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845  train-labels-idx1-ubyte.gz
346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073  t10k-images-idx3-ubyte.gz
67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5  t10k-labels-idx1-ubyte.gz
6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce  cifar-10-python.tar.gz
"""
_LIBSVM = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/"
_DIGITS_CREDIT = "E. Alpaydin and C. Kaynak, UCI Machine Learning Repository; CC BY 4.0"


@dataclass(frozen=True, slots=True)
class NamedDataset:
    """`download_size` is approximate, in bytes, and 0 for an embedded dataset."""

    name: str
    title: str
    description: str
    credit: str
    download_size: int = 0
    downloads: tuple[Download, ...] = ()
    embedded: Callable[[], tuple[Images, list[str]]] | None = None
    class_names: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return cache_folder() / "downloads" / self.name

    def is_available(self) -> bool:
        return all((self.folder / file.name).is_file() for file in self.downloads)

    def read(self, progress: Progress) -> Stored:
        if self.embedded:
            images, labels = self.embedded()
            array = ImageArray(images, Positions((self.name,), (0,)))
            return Stored(array, labels, np.full(len(labels), UNSPLIT, np.uint8))
        fetch(self.title, self.downloads, self.folder, progress)
        stored = read_path(self.folder / self.downloads[0].name, progress)
        # The number stays in front, so that the classes keep their published order.
        names = {str(label): f"{label} {name}" for label, name in enumerate(self.class_names)}
        return replace(stored, labels=[names.get(label, label) for label in stored.labels])


def _small_digits() -> tuple[Images, list[str]]:
    # Importing scikit-learn takes a second, and only its file is needed.
    package = find_spec("sklearn")
    assert package and package.origin
    file = Path(package.origin).parent / "datasets" / "data" / "digits.csv.gz"
    rows = np.loadtxt(file, np.uint8, delimiter=",")
    return to_bytes(rows[:, :-1], 0, 16).reshape(-1, 8, 8, 1), list(map(str, rows[:, -1]))


def _enlarged_digits() -> tuple[Images, list[str]]:
    images, labels = _small_digits()
    return centre(np.stack([stretch(image, (20, 20)) for image in images]), (28, 28), (0,)), labels


def _from_keras(pattern: str) -> tuple[Download, ...]:
    listed = map(str.split, _KERAS_SHA256.splitlines())
    return tuple(Download(_KERAS + n, f"sha256:{sha}") for sha, n in listed if fnmatch(n, pattern))


_ALL = (
    NamedDataset(
        "digits",
        "Digits",
        "1,797 handwritten digits, enlarged from 8×8 to 28×28",
        _DIGITS_CREDIT,
        embedded=_enlarged_digits,
    ),
    NamedDataset(
        "digits-8x8",
        "Digits 8×8",
        "1,797 handwritten digits at their own size of 8×8",
        _DIGITS_CREDIT,
        embedded=_small_digits,
    ),
    NamedDataset(
        "mnist",
        "MNIST",
        "70,000 handwritten digits, 28×28",
        "Y. LeCun, C. Cortes and C. Burges; CC BY-SA 3.0",
        11_500_000,
        _from_keras("mnist.npz"),
    ),
    NamedDataset(
        "fashion-mnist",
        "Fashion-MNIST",
        "70,000 pictures of clothing in 10 classes, 28×28",
        "H. Xiao, K. Rasul and R. Vollgraf, Zalando Research; MIT",
        31_000_000,
        _from_keras("*-ubyte.gz"),
        class_names=(
            *("T-shirt/top", "trouser", "pullover", "dress", "coat"),
            *("sandal", "shirt", "sneaker", "bag", "ankle boot"),
        ),
    ),
    NamedDataset(
        "usps",
        "USPS",
        "9,298 digits from envelopes, 16×16",
        "J. Hull, CEDAR; Y. LeCun and others, AT&T",
        8_400_000,
        (
            Download(_LIBSVM + "usps.bz2", "md5:ec16c51db3855ca6c91edd34d0e9b197"),
            Download(_LIBSVM + "usps.t.bz2", "md5:8ea070ee2aca1ac39742fdd1ef5ed118"),
        ),
    ),
    NamedDataset(
        "cifar-10",
        "CIFAR-10",
        "60,000 colour photos in 10 classes, 32×32",
        "A. Krizhevsky, University of Toronto",
        170_000_000,
        _from_keras("cifar-10-python.tar.gz"),
    ),
)

NAMED_DATASETS: Mapping[str, NamedDataset] = {dataset.name: dataset for dataset in _ALL}


def is_name(path: str) -> bool:
    return path.lower() in NAMED_DATASETS


def as_typed(text: str, folder: Path = Path()) -> str:
    """Where someone types a dataset's name, their own data of that name wins.

    It becomes a path here, so that a name means the same in every working folder from then on.
    """
    place = folder / text
    is_own = is_name(text) and place.exists() and not _is_output(place)
    return absolute_path(f"./{text}", folder) if is_own else text


def _is_output(folder: Path) -> bool:
    """After `--data mnist --out mnist`, the folder holds a run or a search, or nothing yet."""
    for name in "manifest.json", "search.json":
        with suppress(OSError, ValueError, TypeError):
            return {"format", "study"} <= set(json.loads((folder / name).read_bytes()))
    return folder.is_dir() and looks_empty(folder)


def needs_download(request: DataRequest) -> bool:
    return any(
        is_name(path) and not NAMED_DATASETS[path.lower()].is_available() for path in request.paths
    )


def absolute_path(text: str, folder: Path = Path()) -> str:
    """A path from `folder`, or a name as it is. A link keeps its own name, as that is shown."""
    if is_name(text) or not text.strip():
        return text
    try:
        path = typed_path(text, folder)
        return str(path.resolve() if path.name == ".." else path.parent.resolve() / path.name)
    except (OSError, RuntimeError, ValueError) as error:
        raise RobustLabError(f"{text!r} is not a usable path: {error}") from error


def absolute(request: DataRequest) -> DataRequest:
    """The same request, from any working folder."""
    paths = tuple(map(absolute_path, request.paths))
    decisions = request.decisions and absolute_path(request.decisions)
    return request.model_copy(update={"paths": paths, "decisions": decisions})
