"""Charts of why a model fails, and of how bad it can get."""
