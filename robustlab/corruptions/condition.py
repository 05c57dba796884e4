"""A chain of corruptions, and its one spelling."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from robustlab.corruptions.attack import ATTACK
from robustlab.corruptions.ready_made import READY_MADE
from robustlab.corruptions.step import Step, hyphenated
from robustlab.errors import RobustLabError

LONGEST_NAME = 60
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
# `fog:3` is a slip for `fog@3`, and no name.
_NAMED = re.compile(r"(.*):(?! ?[0-9.-])([^:]*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Condition:
    """Steps applied in order, spelt like `rotate=any+gaussian-noise=100` or `dusk: low-light@2`.

    As text it is what people are shown, which is its name if it has one. Store its `spelling`.
    """

    steps: tuple[Step, ...] = ()
    name: str = ""

    def __post_init__(self) -> None:
        for place, step in enumerate(self.steps, 1):
            if step.corruption is ATTACK and (place < len(self.steps) or (step.level or 0.5) % 1):
                raise RobustLabError(
                    "An attack comes last and takes one whole number, as in attack=8 or "
                    "fog@2+attack=8."
                )
        if self.name:
            object.__setattr__(self, "name", " ".join(self.name.split()))
            _check_name(self.name, self.steps)

    @classmethod
    def parse(cls, text: str, known: Iterable[Self] = ()) -> Self:
        """A bare name is that of a `known` condition, or else of a ready-made one."""
        if len(text) > _LONGEST_SPELLING:
            raise RobustLabError(f"A condition has at most {_LONGEST_SPELLING:,} characters.")
        if found := next((each for each in known if each.is_called(text)), None):
            return found
        if named := _NAMED.fullmatch(text):
            return cls(_steps(named[2]), named[1])
        return cls(_steps(text), _key(text) if _key(text) in READY_MADE else "")

    def is_called(self, name: str) -> bool:
        return bool(self.name) and _key(self.name) == _key(name)

    @property
    def attack(self) -> int:
        """The most that an attack may move any value, on 0-255; 0 if there is no attack."""
        return next((int(step.level or 0) for step in self.steps if step.corruption is ATTACK), 0)

    @property
    def before_attack(self) -> Condition:
        return Condition(self.steps[:-1]) if self.attack else self

    @property
    def chain(self) -> str:
        return "+".join(map(str, self.steps)) or "clean"

    @property
    def spelling(self) -> str:
        """Reads back as the same condition, whatever becomes of the ready-made ones."""
        return f"{self.name}: {self.chain}" if self.name else self.chain

    def __str__(self) -> str:
        return self.name or self.chain

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, __: GetCoreSchemaHandler) -> CoreSchema:
        spelt = core_schema.plain_serializer_function_ser_schema(lambda each: each.spelling)
        return core_schema.no_info_plain_validator_function(cls._validate, serialization=spelt)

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


def _plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN_SIGNS).lower().split())


def _key(name: str) -> str:
    return hyphenated(_plain(unicodedata.normalize("NFC", name)))


def _steps(chain: str) -> tuple[Step, ...]:
    if not (plain := _plain(chain)):
        raise RobustLabError("The condition is empty. Write clean for unchanged images.")
    parts = [part.strip() for part in _JOIN.split(plain)]
    if not all(parts):
        raise RobustLabError(f"“{plain}” needs a corruption on each side of every +.")
    steps: list[Step] = []
    for part in parts:
        if ready := READY_MADE.get(hyphenated(part)):
            steps += _steps(ready.chain)
        elif part != "clean":
            steps.append(Step.from_spelling(part))
    if len(steps) > _MOST_STEPS:
        raise RobustLabError(f"A condition has at most {_MOST_STEPS} steps.")
    return tuple(steps)


def _check_name(name: str, steps: tuple[Step, ...]) -> None:
    if len(name) > LONGEST_NAME or {"Cc", "Cs"} & set(map(unicodedata.category, name)):
        raise RobustLabError(f"A condition's name has at most {LONGEST_NAME} printable characters.")
    if name and not steps:
        raise RobustLabError(f"“{name}” needs a corruption: unchanged images are called clean.")
    if _key(name) == "mean" or (_key(name) not in READY_MADE and _is_chain(name)):
        raise RobustLabError(f"“{name}” already has a meaning. Give the condition another name.")


def _is_chain(text: str) -> bool:
    try:
        _steps(text)
    except RobustLabError:
        return False
    return True


CLEAN = Condition()
