"""What every format provides."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from numpy.typing import NDArray

from robustlab.models.files.metadata import Metadata
from robustlab.models.files.signature import Signature
from robustlab.models.files.statistics import InputStatistics
from robustlab.progress import Progress

Runtime = Callable[[NDArray[Any]], NDArray[Any]]
"""A batch in the model's own layout in, its raw scores out."""

MOST_BYTES = 2_000_000_000
TOO_LARGE = f"is over the limit of {MOST_BYTES // 10**9} GB for a model"


class Loader(Protocol):
    """Made from a file's bytes and its path. That vets the file, and runs nothing."""

    content: bytes
    """The model as one file, which vets to the same content."""
    signature: Signature

    def metadata(self) -> Iterable[Metadata]:
        """One for each source inside the file."""

    def start(self, progress: Progress) -> Runtime: ...

    def first_normalisation(self) -> InputStatistics | None: ...
