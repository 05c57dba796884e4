"""Putting a run's images through its models: which images, in what order, and what is kept."""
