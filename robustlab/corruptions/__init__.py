"""Seeded image corruptions, and the conditions that chain them."""

from robustlab.corruptions.applying import augment, corrupt
from robustlab.corruptions.augmentation import Augmentation
from robustlab.corruptions.condition import CLEAN, Condition
from robustlab.corruptions.corruption import SEVERITIES, Corruption
from robustlab.corruptions.coverage import FLIPS, covers, trained_levels
from robustlab.corruptions.families.geometry import rotate
from robustlab.corruptions.registry import CORRUPTIONS
from robustlab.corruptions.step import Step

__all__ = [
    "CLEAN",
    "CORRUPTIONS",
    "FLIPS",
    "SEVERITIES",
    "Augmentation",
    "Condition",
    "Corruption",
    "Step",
    "augment",
    "corrupt",
    "covers",
    "rotate",
    "trained_levels",
]
