"""The last step that a condition may have. It needs a model, so it is no registered corruption."""

from typing import NoReturn

from robustlab.corruptions.corruption import Batch, Corruption
from robustlab.errors import RobustLabError

NEEDS_A_MODEL = (
    "An attack is made for one model, so it can only be a test of a run. Inspect shows its images, "
    "and 'robustlab attacked' saves them."
)


def _refuse(_: Batch) -> NoReturn:
    raise RobustLabError(NEEDS_A_MODEL)


ATTACK = Corruption(
    name="attack",
    title="Attack",
    family="Attack",
    description="The worst change found that moves no value by more than the level.",
    unit="most change on 0-255",
    apply=_refuse,
    limits=(1, 255),
    small=(1, 2, 4, 8, 16),
)
