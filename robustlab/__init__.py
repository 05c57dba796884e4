"""RobustLab's core: dataset -> study -> run -> analysis -> chart. It never imports Qt."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robustlab.evaluation import evaluate as evaluate
    from robustlab.models.device import use_cpu as use_cpu

__version__ = "0.1.0"

CLASSIFIER_MODULES = (
    "robustlab.models.networks.recipe",
    "robustlab.models.classical",
    "robustlab.models.files.recipe",
    "robustlab.models.tuning.recipe",
    "robustlab.papers.strings",
)
"""Each registers a kind of classifier, and is imported when the first study is read."""

_OFFERED = {"evaluate": "robustlab.evaluation", "use_cpu": "robustlab.models.device"}


def __getattr__(name: str) -> object:
    """These are imported on first use, so that the command line starts at once."""
    if name not in _OFFERED:
        raise AttributeError(f"module 'robustlab' has no attribute '{name}'")
    return getattr(import_module(_OFFERED[name]), name)
