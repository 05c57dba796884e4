"""What an export says about itself, so that it can be used with no other knowledge."""

from typing import Self

from robustlab.errors import RobustLabError
from robustlab.models.model import Model
from robustlab.models.preprocessing import Preprocessing
from robustlab.settings import Settings

UNSURE = "unsure"


class Description(Settings):
    classes: tuple[str, ...]
    """In the order of the outputs."""
    preprocessing: Preprocessing
    """What is left to the caller: bringing a photo to the input's shape, as RGB or grey."""
    threshold: float | None = None
    """Below this confidence, the last class takes all of the probability."""

    @classmethod
    def of(cls, model: Model, threshold: float | None = None) -> Self:
        own = model.classifier.preprocessing
        resize = "stretch" if own.resize == "none" else own.resize
        outside = own.model_copy(update={"resize": resize, "channels": "rgb", "scaling": "0..255"})
        classes = model.classes if threshold is None else with_unsure(model.classes)
        return cls(classes=classes, preprocessing=outside, threshold=threshold)


def with_unsure(classes: tuple[str, ...]) -> tuple[str, ...]:
    """The last name stands for no answer, and is never taken for a class of the data."""
    for name in (UNSURE, "no answer", "below the threshold"):
        if name not in map(str.casefold, classes):
            return (*classes, name)
    raise RobustLabError(f"This model has a class called '{UNSURE}' already.")
