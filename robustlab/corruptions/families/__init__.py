"""The corruptions, one file per family, and what the families share."""
