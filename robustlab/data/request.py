"""Which data to open, and how: the `[data]` table of a study."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from robustlab.data.limits import LEAST_SIDE, MOST_SIDE
from robustlab.settings import Settings

Side = Annotated[int, Field(ge=LEAST_SIDE, le=MOST_SIDE)]
Action = Literal["keep", "relabel", "leave out"]
_BRITISH = {"gray": "grey", "color": "colour", "center": "centre"}


class Decision(Settings):
    """What a review decided about one image. `label` is the new one, if it is relabelled."""

    id: str
    action: Action
    label: str = ""


class DataRequest(Settings):
    paths: Annotated[tuple[str, ...], Field(min_length=1, max_length=32)] = ("digits",)
    """Paths or dataset names. Several are combined by class name."""
    size: tuple[Side, Side] | None = None
    """The working (height, width); chosen from the images if left out."""
    colour: Literal["auto", "grey", "colour"] = "auto"
    kind: Literal["auto", "photo", "drawing"] = "auto"
    """Drawings are marks on a plain ground. Images count as photos unless they are clearly that."""
    fit: Literal["centre", "resize"] = "centre"
    """How a combined set of smaller images reaches the working size."""
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """Used only where the data brings no test set."""
    validation_share: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """Of the training images, up to 5,000; used only where the data brings no validation set."""
    shuffle: bool = True
    """If false, the last images become the test set, as some published protocols have it."""
    groups: str = "auto"
    """What a drawn split keeps together: near-copies and the groups of a table's column; with a
    regular expression, near-copies and the files in whose paths it captures the same; or "none"."""
    decisions: str | None = None
    """The CSV file of a review."""
    decided: tuple[Decision, ...] = ()
    """The decisions themselves, as a run keeps them. `decisions` takes their place."""
    train: bool = True
    """If false, nothing is set aside: data with no test set of its own is all for testing."""
    revision: Literal[1, 2, 3] = 3
    """Of the way in which data is split and prepared. A run keeps its own.

    Revision 2 took any images with a plain border for drawings, and kept no near-copies together.
    Revision 1 also split a lone test set anew, took no account of versions of one photo, and
    let copies of a given test set's images join it.
    """

    def like(self, earlier: DataRequest) -> DataRequest:
        """With what `earlier` settled by itself, and this has left open."""
        settled: dict[str, Any] = {"size": self.size or earlier.size, "train": earlier.train}
        settled["kind"] = earlier.kind if self.kind == "auto" else self.kind
        settled["groups"] = earlier.groups if self.groups == "auto" else self.groups
        settled["decided"] = self.decided or earlier.decided
        return self.model_copy(update=settled | {"revision": earlier.revision})

    @field_validator("groups")
    @classmethod
    def _check_pattern(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern} is not a regular expression: {error}") from error
        return pattern

    @field_validator("size", mode="before")
    @classmethod
    def _square_one_side(cls, size: Any) -> Any:
        return (size, size) if isinstance(size, int) else size

    @field_validator("colour", "fit", mode="before")
    @classmethod
    def _accept_either_spelling(cls, word: Any) -> Any:
        return _BRITISH.get(word, word) if isinstance(word, str) else word
