"""Sets of photos from the field, which a run scores beside its test set."""
