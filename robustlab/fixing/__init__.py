"""From field photos, or a model's weak spots, to a fix."""

from robustlab.fixing.fields import add_fields, field_tests, prepare_fields, run_with_fields
from robustlab.fixing.fix import (
    FixRequest,
    can_train,
    fix_model,
    hand_over_fix,
    has_training_images,
)
from robustlab.fixing.planning import model_to_fix

__all__ = [
    "FixRequest",
    "add_fields",
    "can_train",
    "field_tests",
    "fix_model",
    "hand_over_fix",
    "has_training_images",
    "model_to_fix",
    "prepare_fields",
    "run_with_fields",
]
