"""Finding out whether a window can open, because Qt aborts the process when it cannot."""

import ctypes
import os
import sys
from pathlib import Path

from robustlab.errors import RobustLabError

_WITHOUT_WINDOW = "'robustlab run' needs no window; see 'robustlab --help'."
_DEBIAN_PACKAGES = (
    "libgl1 libegl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)


def check_display() -> None:
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise RobustLabError(
            f"There is no display to open the window on. Start RobustLab from a desktop. "
            f"{_WITHOUT_WINDOW}"
        )
    try:
        _load_qt(with_x11=platform == "xcb")
    except (ImportError, OSError) as error:
        raise RobustLabError(
            f"The window needs a system library that is missing ({error}). On Debian or Ubuntu, "
            f"run: sudo apt install {_DEBIAN_PACKAGES}\n{_WITHOUT_WINDOW}"
        ) from error
    if platform == "xcb" and not _x11_answers():
        raise RobustLabError(
            f"The display '{os.environ['DISPLAY']}' does not answer. Start RobustLab from a "
            f"desktop, or connect with 'ssh -X'. {_WITHOUT_WINDOW}"
        )


def _load_qt(*, with_x11: bool) -> None:
    from PySide6 import QtCore, QtWidgets  # noqa: F401

    plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
    plugin = Path(plugins, "platforms", "libqxcb.so")
    if with_x11 and plugin.is_file():
        ctypes.CDLL(str(plugin))


def _x11_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: a server that loses its only client resets, and would turn Qt away meanwhile.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    return not xcb.xcb_connection_has_error(connection)
