"""Test my model: one sheet from a model file and a folder to a run."""
