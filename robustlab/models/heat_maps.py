"""Which parts of a photo speak for a class: how far its log odds fall when they are wiped out."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from robustlab.images import Floats, Image
from robustlab.models.classifier import Enlarging, chunks
from robustlab.models.gradients import TINY, Gradients, all_but, gradients_of, onto_photo
from robustlab.models.model import Model
from robustlab.progress import Progress

# A model whose input has more pixels than this is slow, and gets the second of each pair.
_SMALL_INPUT = 112 * 112
_PATH_STEPS, _CELLS = (24, 5), (16, 7)
_SMOOTHING = (1 / 28, 1 / 20)
"""As a fraction of the side."""
_FAINTEST = 1e-4


def heat_maps(model: Model, photo: Image, classes: Sequence[int], progress: Progress) -> Floats:
    """(classes, H, W), each with a peak of 1, or all 0 if no part speaks for that class."""
    return maps_and_method(model, photo, classes, progress)[0]


def maps_and_method(
    model: Model, photo: Image, classes: Sequence[int], progress: Progress
) -> tuple[Floats, str]:
    is_large = prod(_working_shape(model, photo)[:2]) > _SMALL_INPUT
    background = model.task.spec.background or photo.mean(axis=(0, 1))
    blank = np.full_like(photo, np.rint(np.resize(background, photo.shape[2])))
    maps, method = None, "integrated gradients"
    if gradients := gradients_of(model):
        maps = _integrated(model, gradients, photo, blank, classes, is_large, progress)
    if maps is None or not maps.any():
        maps, method = _masked(model, photo, blank, classes, _CELLS[is_large], progress), "masking"
    peaks = maps.max(axis=(1, 2), keepdims=True)
    scaled: Floats = maps.clip(min=0) / np.where(peaks > 0, peaks, np.inf).astype(np.float32)
    return scaled, method


def overlay(photo: Image, heat: Floats) -> Image:
    """The photo in dimmed grey, glowing from red to yellow where the heat is."""
    import cv2

    grey = 30 + 0.6 * photo.mean(axis=2, keepdims=True)
    colours = cv2.applyColorMap((90 + 150 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    cover = 0.8 * np.interp(heat, (0.1, 0.7), (0, 1))[..., None]
    mixed: Image = (grey + cover * (colours - grey)).astype(np.uint8)
    return mixed


def _working_shape(model: Model, photo: Image) -> tuple[int, ...]:
    classifier = model.classifier
    if isinstance(classifier, Enlarging):
        return classifier.inner_shape
    is_sized = classifier.preprocessing.resize != "none"
    return classifier.preprocessing.shape if is_sized else photo.shape


def _integrated(
    model: Model,
    gradients: Gradients,
    photo: Image,
    blank: Image,
    classes: Sequence[int],
    is_large: bool,
    progress: Progress,
) -> Floats:
    """Integrated gradients (Sundararajan, Taly and Yan, 2017), from the blank to the photo."""
    import cv2

    preprocessing, steps = model.classifier.preprocessing, _PATH_STEPS[is_large]
    start, end = preprocessing.resized(np.stack([blank, photo])).astype(np.float32)
    path = start + (np.arange(steps)[:, None, None, None] + 0.5) / steps * (end - start)
    maps = []
    for label in classes:
        progress.check()
        labels = np.full(steps, label)
        _, slopes = gradients(path, labels, all_but(labels, len(model.classes)))
        parts = (slopes.mean(axis=0) * (start - end)).sum(axis=2)
        smooth = cv2.GaussianBlur(parts, (0, 0), _SMOOTHING[is_large] * min(parts.shape))
        maps.append(onto_photo(np.atleast_3d(smooth), photo, preprocessing)[..., 0])
    return np.array(maps)


def _masked(
    model: Model, photo: Image, blank: Image, classes: Sequence[int], cells: int, progress: Progress
) -> Floats:
    """Occlusion (Zeiler and Fergus, 2014). Patches overhang the edges, so all cells fare alike."""
    import cv2

    reach = 1 + cells // 6
    sides = [np.linspace(0, side, cells + 1).round().astype(int) for side in photo.shape[:2]]
    spans = [
        [*zip(e, e[reach:], strict=False)] for e in (np.pad(s, reach - 1, "edge") for s in sides)
    ]
    boxes, odds = [((0, 0), (0, 0)), *product(*spans)], []
    for part in chunks(len(boxes), photo.shape):
        images = np.repeat(photo[None], len(boxes[part]), axis=0)
        for image, (rows, columns) in zip(images, boxes[part], strict=True):
            image[slice(*rows), slice(*columns)] = blank[0, 0]
        scores = model.probabilities(images, progress).astype(float) + TINY
        rivals = scores @ all_but(classes, scores.shape[1]).T
        odds.append(np.log(scores[:, [*classes]] / rivals))
    whole, *others = np.concatenate(odds)
    falls = (whole - others).T.reshape(len(classes), *map(len, spans))
    falls[np.abs(falls) < _FAINTEST] = 0
    by_cell = np.lib.stride_tricks.sliding_window_view(falls, (reach, reach), (1, 2)).mean((3, 4))
    return np.array(
        [cv2.resize(each, photo.shape[1::-1], interpolation=cv2.INTER_CUBIC) for each in by_cell],
        np.float32,
    )
