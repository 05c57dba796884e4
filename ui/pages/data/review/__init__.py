"""The Audit tab: what was found, and deciding about it."""
