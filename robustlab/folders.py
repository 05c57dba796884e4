"""Where RobustLab keeps things. Nothing is ever written inside the installation."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

HOME_VARIABLE = "ROBUSTLAB_HOME"


def shipped_folder(name: Literal["resources", "trained"]) -> Path:
    """A read-only folder: inside the package when installed, one level up in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def user_folder() -> Path:
    """Holds runs, settings and the log."""
    home = os.environ.get(HOME_VARIABLE)
    return Path(home) if home else platformdirs.user_data_path("RobustLab", appauthor=False)


def runs_folder() -> Path:
    return user_folder() / "runs"


def cache_folder() -> Path:
    """Holds what can be made or fetched again."""
    if os.environ.get(HOME_VARIABLE):
        return user_folder() / "cache"
    return platformdirs.user_cache_path("RobustLab", appauthor=False)
