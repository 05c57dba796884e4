"""A chain of corruptions, and its one spelling."""

import re
from dataclasses import dataclass
from typing import Self

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from robustlab.corruptions.step import Step
from robustlab.errors import RobustLabError

_LONGEST_SPELLING = 10_000
_MOST_STEPS = 100

# What word processors and keyboards make of the signs in a condition.
_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("°º\u200b\ufeff", " ")
    | {"…": ".."}
)
# A plus joins steps unless it is the sign of a number.
_JOIN = re.compile(r"\+(?! ?[0-9.])")


@dataclass(frozen=True, slots=True)
class Condition:
    """Steps applied in order, spelt like `rotate=any+gaussian-noise=100`."""

    steps: tuple[Step, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > _LONGEST_SPELLING:
            raise RobustLabError(f"A condition has at most {_LONGEST_SPELLING:,} characters.")
        plain = " ".join(text.translate(_PLAIN_SIGNS).lower().split())
        if not plain:
            raise RobustLabError("The condition is empty. Write clean for unchanged images.")
        parts = [part.strip() for part in _JOIN.split(plain)]
        if len(parts) > _MOST_STEPS:
            raise RobustLabError(f"A condition has at most {_MOST_STEPS} steps.")
        if not all(parts):
            raise RobustLabError(f"“{plain}” needs a corruption on each side of every +.")
        return cls(tuple(Step.from_spelling(part) for part in parts if part != "clean"))

    def __str__(self) -> str:
        return "+".join(map(str, self.steps)) or "clean"

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls._validate, serialization=core_schema.plain_serializer_function_ser_schema(str)
        )

    @classmethod
    def _validate(cls, value: object) -> Self:
        if isinstance(value, cls):
            return value
        if not isinstance(value, str):
            raise ValueError('A condition is text, such as "rotate=90".')
        try:
            return cls.parse(value)
        except RobustLabError as error:
            raise ValueError(str(error)) from error


CLEAN = Condition()
