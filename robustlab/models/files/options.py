"""What the user says about a model from elsewhere."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from robustlab.data.request import Side
from robustlab.models.preprocessing import Channels, CropFraction, Interpolation, Scaling
from robustlab.settings import Settings


class ModelOptions(Settings):
    """What is left out comes from the model's metadata, or else from decisive evidence."""

    scaling: Scaling | None = None
    channels: Channels | None = None
    resize: Literal["stretch", "crop", "none"] | None = None
    crop_fraction: CropFraction | None = None
    interpolation: Interpolation | None = None
    size: tuple[Side, Side] | None = None
    """(height, width), for a model that takes any."""
    photo_side: Annotated[int, Field(ge=1)] | None = None
    """The shorter side that larger photos keep while they are corrupted."""
    classes: str | Annotated[tuple[str, ...], Field(min_length=2)] | None = None
    """The names of its outputs in order, or a file that lists them."""
    class_order: Literal["natural", "alphabetical"] | None = None
    """For outputs that are the data's classes, sorted."""

    @field_validator("size", mode="before")
    @classmethod
    def _square_one_side(cls, size: Any) -> Any:
        return (size, size) if isinstance(size, int) else size


class ModelFile(ModelOptions):
    path: str
