"""What a recipe does to its training images."""

from typing import Any

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from robustlab.corruptions.attack import NEEDS_A_MODEL
from robustlab.corruptions.condition import Condition
from robustlab.settings import Settings


class Augmentation(Settings):
    """With `probability`, an image gets one of the conditions, each as likely as the others.

    A study file spells a single one as `condition = "..."`.
    """

    one_of: tuple[Condition, ...] = Field(min_length=1)
    probability: float = Field(default=1.0, ge=0, le=1)

    @field_validator("one_of")
    @classmethod
    def _refuse_attacks(cls, one_of: tuple[Condition, ...]) -> tuple[Condition, ...]:
        if any(condition.attack for condition in one_of):
            raise ValueError(NEEDS_A_MODEL)
        return one_of

    @model_validator(mode="before")
    @classmethod
    def _read_single(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "condition" not in fields:
            return fields
        if "one_of" in fields:
            raise ValueError("Give either condition or one_of, not both.")
        others = dict(fields)
        return {"one_of": [others.pop("condition")], **others}

    @model_serializer(mode="wrap")
    def _write_single(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialise(self)
        if len(fields.get("one_of", ())) == 1:
            return {"condition": fields.pop("one_of")[0], **fields}
        return fields
