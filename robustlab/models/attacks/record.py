"""How an attack went, which says how far its figure can be trusted."""

from typing import Literal

from robustlab.settings import Settings


class AttackRecord(Settings):
    method: Literal["gradients", "scores", "labels"]
    """The most that the model gave the attack to work with."""
    retried: int = 0
    """Images that withstood APGD, and were then given to Square."""
    overturned: int = 0
    """Those of them that Square broke."""
