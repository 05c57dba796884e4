"""RobustLab's core: dataset -> study -> run -> analysis -> chart. It never imports Qt."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robustlab.evaluation import evaluate as evaluate

__version__ = "0.1.0"

CLASSIFIER_MODULES = (
    "robustlab.models.networks.recipe",
    "robustlab.models.classical",
    "robustlab.models.files.recipe",
    "robustlab.models.tuning.recipe",
    "robustlab.papers.strings",
)
"""Each registers a kind of classifier, and is imported when the first study is read."""


def __getattr__(name: str) -> object:
    """`evaluate` is imported on first use, so that the command line starts at once."""
    if name != "evaluate":
        raise AttributeError(f"module 'robustlab' has no attribute '{name}'")
    from robustlab.evaluation import evaluate

    return evaluate
