"""From a run's predictions to accuracies, intervals, paired tests and findings."""

from robustlab.analysis.classes import confusion, find_images, only_right_in, telling_images
from robustlab.analysis.findings import Findings, findings
from robustlab.analysis.results import ALL, Results, Score, same_test_images
from robustlab.analysis.robustness import main_conditions, sweeps

__all__ = [
    "ALL",
    "Findings",
    "Results",
    "Score",
    "confusion",
    "find_images",
    "findings",
    "main_conditions",
    "only_right_in",
    "same_test_images",
    "sweeps",
    "telling_images",
]
