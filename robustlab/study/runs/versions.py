"""The versions that a run's numbers depend on."""

import platform
from contextlib import suppress
from importlib import metadata

from robustlab import __version__

LIBRARIES = (
    "keras",
    "tensorflow",
    "tensorflow-cpu",
    "numpy",
    "scikit-learn",
    "opencv-python-headless",
    "pillow",
    "onnxruntime",
    "onnxruntime-gpu",
    "onnxruntime-directml",
)


def library_versions() -> dict[str, str]:
    versions = {"robustlab": __version__, "python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
