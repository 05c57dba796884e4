"""Where the program starts. Qt is imported only once a window is wanted."""

import gc
import multiprocessing
from pathlib import Path


def main() -> None:
    multiprocessing.freeze_support()
    from robustlab import cli

    cli.main(open_window)


def open_window(path: Path | None) -> int:
    """Show the window, on `path` if one is given, and return the exit status."""
    from .shell.display import check_display

    check_display()
    # The window collects for itself, once its libraries are in.
    gc.disable()
    from .shell.application import run

    return run(path)
