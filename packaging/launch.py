"""The frozen app's first code: it puts right what freezing changes, then starts as usual."""

import os
import sys
from functools import partial
from importlib import import_module
from types import ModuleType

# TensorFlow imports these and never calls them. trimming.py leaves out their large libraries.
_LEFT_OUT = (
    "tensorflow.lite.experimental.microfrontend.python.ops.audio_microfrontend_op",
    "tensorflow.python.profiler.internal._pywrap_profiler_plugin",
    # pyqtgraph does the same with this, as long as it draws without OpenGL.
    "PySide6.QtOpenGL",
)
_UNUSED_BY_QUANTISER = "onnxruntime.transformers.onnx_utils"
# TensorFlow's converter calls these, and LiteRT brings the same code.
_FROM_LITERT = {
    "analyzer_wrapper._pywrap_analyzer_wrapper": "_pywrap_analyzer_wrapper",
    "interpreter_wrapper._pywrap_tensorflow_interpreter_wrapper": (
        "_pywrap_litert_interpreter_wrapper"
    ),
    "metrics._pywrap_tensorflow_lite_metrics_wrapper": "_pywrap_tensorflow_lite_metrics_wrapper",
    "optimize._pywrap_tensorflow_lite_calibration_wrapper": (
        "_pywrap_tensorflow_lite_calibration_wrapper"
    ),
}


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


def stand_in_for_left_out_modules() -> None:
    sys.modules.update({name: ModuleType(name) for name in _LEFT_OUT})
    # The quantiser imports this for a step that we do not take, by a path that freezing breaks.
    unused = sys.modules[_UNUSED_BY_QUANTISER] = ModuleType(_UNUSED_BY_QUANTISER)
    vars(unused).update(extract_raw_data_from_model=None, has_external_data=None)
    # pyqtgraph derives a class from this one, and never makes one.
    widgets = sys.modules["PySide6.QtOpenGLWidgets"] = ModuleType("PySide6.QtOpenGLWidgets")
    vars(widgets)["QOpenGLWidget"] = type("QOpenGLWidget", (), {})
    for theirs, lent in _FROM_LITERT.items():
        module = ModuleType(f"tensorflow.lite.python.{theirs}")
        vars(module)["__getattr__"] = partial(borrow, lent)
        sys.modules[module.__name__] = module


def borrow(module: str, name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module(f"ai_edge_litert.{module}"), name)


if __name__ == "__main__":
    open_missing_streams()
    hide_own_libraries()
    stand_in_for_left_out_modules()
    from robustlab.ui.entry import main

    main()
