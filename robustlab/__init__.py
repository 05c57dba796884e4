"""RobustLab's core: dataset -> study -> run -> analysis -> chart. It never imports Qt."""

__version__ = "0.1.0"
