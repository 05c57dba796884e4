"""The base of every value that a study file spells out."""

import reprlib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from robustlab.errors import RobustLabError


class Settings(BaseModel):
    """Frozen and hashable; a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, table: Mapping[str, Any]) -> Self:
        """Validate what a user wrote, naming the key at fault."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise RobustLabError(explain(error)) from error


def explain(error: ValidationError) -> str:
    """The first few problems, each with the key that holds it."""
    problems = error.errors()
    # A list whose items were all refused is reported as too short as well, which misleads.
    causes = [problem for problem in problems if problem["type"] != "too_short"] or problems
    return "; ".join(map(_explain_one, causes[:3]))


def _explain_one(problem: ErrorDetails) -> str:
    place = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]
    ).lstrip(".")
    if problem["type"] == "extra_forbidden":
        return f"'{place}' is not a known setting"
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "too_short":
        cause = "this list is too short"
    elif problem["type"] == "missing":
        cause = "this setting is required"
    else:
        expected = problem["msg"].replace("valid tuple", "list").removeprefix("Input ")
        cause = f"{expected}, but is {reprlib.repr(problem['input'])}"
    return f"{place}: {cause}" if place else cause
