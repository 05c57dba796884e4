"""The frozen app's first code: it puts right what freezing changes, then starts as usual."""

import os
import sys


def open_missing_streams() -> None:
    """A windowed program on Windows has none, yet libraries print and duplicate descriptors."""
    for descriptor, name in enumerate(("stdout", "stderr"), start=1):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            setattr(sys, name, os.fdopen(descriptor, "w", closefd=False))


def hide_own_libraries() -> None:
    """Programs that the app starts, such as the file manager, crash on libraries not their own."""
    if sys.platform == "linux":
        # This process has its search path already, and Qt finds its plugins without the variable.
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
        os.environ.pop("QT_PLUGIN_PATH", None)


if __name__ == "__main__":
    open_missing_streams()
    hide_own_libraries()
    from robustlab.ui.entry import main

    main()
