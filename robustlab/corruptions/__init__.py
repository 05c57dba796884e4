"""Seeded image corruptions, and the conditions that chain them."""

from robustlab.corruptions.applying import augment, corrupt, reach
from robustlab.corruptions.augmentation import Augmentation
from robustlab.corruptions.condition import CLEAN, Condition
from robustlab.corruptions.corruption import SEVERITIES, Corruption
from robustlab.corruptions.coverage import FLIPS, covers, trained_levels
from robustlab.corruptions.families.geometry import rotate
from robustlab.corruptions.ready_made import READY_MADE
from robustlab.corruptions.registry import CAMERA, CORRUPTIONS, in_profile
from robustlab.corruptions.step import Step

__all__ = [
    "CAMERA",
    "CLEAN",
    "CORRUPTIONS",
    "FLIPS",
    "READY_MADE",
    "SEVERITIES",
    "Augmentation",
    "Condition",
    "Corruption",
    "Step",
    "augment",
    "corrupt",
    "covers",
    "in_profile",
    "reach",
    "rotate",
    "trained_levels",
]
