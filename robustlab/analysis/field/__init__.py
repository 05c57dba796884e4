"""How a run's models fare on photos from the field, and what its fixes achieved."""

from robustlab.analysis.field.fixes import Change, FixOutcome, fix_outcomes
from robustlab.analysis.field.gaps import FieldGap, field_gaps
from robustlab.analysis.field.subsets import on_field

__all__ = ["Change", "FieldGap", "FixOutcome", "field_gaps", "fix_outcomes", "on_field"]
