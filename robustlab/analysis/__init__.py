"""From a run's predictions to accuracies, intervals, paired tests and a verdict."""

from robustlab.analysis.classes import confusion, find_images, only_right_in, telling_images
from robustlab.analysis.results import ALL, Results, Score, same_test_images
from robustlab.analysis.robustness import main_conditions, sweeps
from robustlab.analysis.verdict import Verdict, verdict

findings = verdict

__all__ = [
    "ALL",
    "Results",
    "Score",
    "Verdict",
    "confusion",
    "find_images",
    "findings",
    "main_conditions",
    "only_right_in",
    "same_test_images",
    "sweeps",
    "telling_images",
    "verdict",
]
