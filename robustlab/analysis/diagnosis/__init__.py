"""What is different about photos from the field, as a condition that imitates it."""

from robustlab.analysis.diagnosis.diagnosing import diagnose, diagnose_folder, home_photos
from robustlab.analysis.diagnosis.value import Diagnosis

__all__ = ["Diagnosis", "diagnose", "diagnose_folder", "home_photos"]
