"""Classifiers that were trained elsewhere, one loader per file format."""
