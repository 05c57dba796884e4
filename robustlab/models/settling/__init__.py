"""How a model from elsewhere takes its images and orders its classes: known, shown, or asked."""

from robustlab.models.settling.outcome import Candidate, Sample, Settled, Undecided
from robustlab.models.settling.settle import settle

__all__ = ["Candidate", "Sample", "Settled", "Undecided", "settle"]
