"""RobustLab's core: dataset -> study -> run -> analysis -> chart. It never imports Qt."""

__version__ = "0.1.0"

CLASSIFIER_MODULES = (
    "robustlab.models.networks.recipe",
    "robustlab.models.classical",
    "robustlab.models.files.recipe",
    "robustlab.papers.strings",
)
"""Each registers a kind of classifier, and is imported when the first study is read."""
