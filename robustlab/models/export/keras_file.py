"""A trained network as a .keras file that needs nothing but Keras."""

import json
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from robustlab.errors import RobustLabError
from robustlab.files import write_text, writing
from robustlab.models.classifier import Exportable
from robustlab.models.model import Model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Recipe


def why_not_exportable(recipe: Recipe) -> str | None:
    if isinstance(recipe, NetworkRecipe):
        return None
    return (
        f"'{recipe.name}' is not a network that was trained here, so it cannot be saved as a "
        ".keras file. 'robustlab predict' runs it on new images."
    )


def check_export(recipe: Recipe, path: Path) -> None:
    """Refuse at once what `export_model` would refuse after the model has loaded."""
    if reason := why_not_exportable(recipe):
        raise RobustLabError(reason)
    if path.suffix != ".keras":
        raise RobustLabError(f"Keras loads only files that end in .keras, and {path} does not.")


def export_model(model: Model, path: Path) -> Path:
    """Write or replace `path`, and return the script beside it that shows its use.

    The class names are in that script, and in classes.json inside the archive.
    """
    check_export(model.recipe, path)
    assert isinstance(model.classifier, Exportable)
    from robustlab.models.export.layers import whole_network

    network = whole_network(model, model.classifier.as_keras())
    with writing(path) as partial:
        network.save(partial)
        with ZipFile(partial, "a") as archive:
            archive.writestr("classes.json", json.dumps(model.task.classes))
    return _write_usage(model, path)


def _write_usage(model: Model, path: Path) -> Path:
    height, width, channels = model.task.spec.shape
    classes, mode = list(model.task.classes), "L" if channels == 1 else "RGB"
    text = f'''\
"""Classify image files: python THIS_FILE IMAGE...  (needs Keras 3 with a backend, and Pillow)."""

import sys
from pathlib import Path

import keras
import numpy as np
from PIL import Image, ImageOps

CLASSES = {classes!r}
model = keras.saving.load_model(Path(__file__).with_name({path.name!r}))

# In: (N, {height}, {width}, {channels}), pixels on 0-255, framed like the training images.
# Out: (N, {len(classes)}), the probability of each of CLASSES.
for path in sys.argv[1:]:
    image = ImageOps.exif_transpose(Image.open(path)).convert({mode!r})
    pixels = np.asarray(image.resize(({width}, {height}), Image.Resampling.BOX), "float32")
    probabilities = model.predict(pixels.reshape(1, {height}, {width}, {channels}), verbose=0)[0]
    print(path, CLASSES[probabilities.argmax()], probabilities.max())
'''
    # Nobody was asked about replacing this file, and an earlier one may have been edited.
    scripts = (path.with_name(f"{path.stem}-usage{f'-{n}' * (n > 1)}.py") for n in count(1))
    script = next(each for each in scripts if not each.exists() or _holds(each, text))
    write_text(script, text)
    return script


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
