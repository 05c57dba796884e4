"""The Corrupt page."""
