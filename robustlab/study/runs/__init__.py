"""Runs: in memory, on disk, and in the user's collection."""
