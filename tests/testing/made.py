"""Test photos in a folder, and models of them that were made with no help from RobustLab."""

import csv

import numpy as np
import PIL.Image
import PIL.ImageOps

from tests.models.outside_models import save_linear_onnx
from tests.shapes import CLASSES, make_shapes

SHAPES = make_shapes(30, (12, 12, 3))
IMAGES, LABELS = SHAPES.images // np.uint8([1, 2, 3]), SHAPES.labels
# Enough to be sampled. The speckle makes each image its own.
_SPECKLE = np.random.default_rng(0).integers(0, 60, (3000, 12, 12, 3), np.uint8)
MANY = np.maximum(np.resize(IMAGES, _SPECKLE.shape), _SPECKLE), np.resize(LABELS, 3000)


def save_photos(folder, images=IMAGES, labels=LABELS, classes=CLASSES):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / classes[label]).mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(image).save(folder / classes[label] / f"{number}.png")
    return folder


def save_model(path, labels=LABELS):
    """It takes uint8 pixels, so nothing about it is left to settle but its classes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return save_linear_onnx(path, IMAGES, labels)


def widened(images):
    """Each in the middle of a wider or taller frame, with white at the far ends."""
    photos = []
    for number, image in enumerate(images):
        margin = 6 + 2 * (number % 4)
        pads = ((0, 0), (margin, margin), (0, 0))
        photo = np.pad(image.repeat(2, 0).repeat(2, 1), pads, constant_values=255)
        photos.append(
            photo if number % 2 else np.pad(photo[:, margin:-margin], pads[1::-1] + pads[2:])
        )
    return photos


def scores_in(run):
    with (run / "results.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["subset"] == "all"]
    return {(row["model"], row["condition"]): (int(row["correct"]), int(row["n"])) for row in rows}
