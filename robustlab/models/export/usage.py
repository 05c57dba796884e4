"""The script beside an export that shows its use."""

from itertools import count
from pathlib import Path

from robustlab.files import write_text
from robustlab.models.export.description import Description

# For each format: what it needs, its import, and the body of `classify`.
_RUNTIMES = {
    ".keras": (
        "Keras 3 with a backend",
        "import keras",
        "model = keras.saving.load_model(FILE)",
        "return model.predict(pixels, verbose=0)",
    ),
    ".onnx": (
        "onnxruntime",
        "import onnxruntime",
        "session = onnxruntime.InferenceSession(FILE)",
        'return session.run(["probabilities"], {"pixels": pixels})[0]',
    ),
    ".tflite": (
        "ai-edge-litert",
        "from ai_edge_litert.interpreter import Interpreter",
        "model = Interpreter(model_content=FILE.read_bytes())",
        'image = model.get_input_details()[0]["index"]\n'
        "    model.resize_tensor_input(image, pixels.shape)\n"
        "    model.allocate_tensors()\n"
        "    model.set_tensor(image, pixels)\n"
        "    model.invoke()\n"
        '    return model.get_tensor(model.get_output_details()[0]["index"])',
    ),
}


def write_usage(description: Description, path: Path) -> Path:
    text = _script(description, path)
    # Nobody was asked about replacing this file, and an earlier one may have been edited.
    scripts = (path.with_name(f"{path.stem}-usage{f'-{n}' * (n > 1)}.py") for n in count(1))
    script = next(each for each in scripts if not each.exists() or _holds(each, text))
    write_text(script, text)
    return script


def _script(description: Description, path: Path) -> str:
    needs, importing, loading, running = _RUNTIMES[path.suffix]
    preprocessing, classes = description.preprocessing, list(description.classes)
    height, width, channels = preprocessing.shape
    method = f"Image.Resampling.{preprocessing.interpolation.upper()}"
    sizing = f"({width}, {height}), {method}"
    resized = f"image.resize({sizing})"
    if preprocessing.interpolation == "area":
        # Pillow's BOX averages as we do when it shrinks, but repeats pixels when it enlarges.
        box, linear = "Image.Resampling.BOX", "Image.Resampling.BILINEAR"
        sizing = f"({width}, {height}), {box} if image.width >= {width} else {linear}"
        shrunk = f"image.resize((min(image.width, {width}), min(image.height, {height})), {box})"
        resized = f"{shrunk}.resize(({width}, {height}), {linear})"
    if preprocessing.resize == "crop":
        resized = (
            f"ImageOps.fit(image, {sizing}, bleed={(1 - preprocessing.crop_fraction) / 2:.6g})"
        )
    return f'''\
"""Classify image files: python THIS_FILE IMAGE...  (needs {needs}, and Pillow)."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
{importing}

CLASSES = {classes!r}
FILE = Path(__file__).with_name({path.name!r})
{loading}


def classify(pixels):
    """In: (N, {height}, {width}, {channels}), float32 on 0-255, framed like the training images.

    Out: (N, {len(classes)}), the probability of each of CLASSES.
    """
    {running}


for path in sys.argv[1:]:
    image = ImageOps.exif_transpose(Image.open(path)).convert({"L" if channels == 1 else "RGB"!r})
    pixels = np.asarray({resized}, "float32")
    probabilities = classify(pixels.reshape(1, {height}, {width}, {channels}))[0]
    print(path, CLASSES[probabilities.argmax()], probabilities.max())
'''


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
