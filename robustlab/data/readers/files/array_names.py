"""Telling from the names of a file's arrays which are images, labels, classes and splits."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from robustlab.data import limits
from robustlab.data.classes import class_name
from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.parts import Part, label_names
from robustlab.data.readers.files.siblings import file_split
from robustlab.data.readers.stored import SPLIT_WORD, SPLIT_WORDS, UNSPLIT, in_words, split_named
from robustlab.errors import RobustLabError

_IMAGE_WORDS = {
    "x",
    "images",
    "image",
    "imgs",
    "img",
    "data",
    "dataset",
    "features",
    "pixels",
    "fea",
}
_LABEL_WORDS = {"y", "labels", "label", "target", "targets", "ans", "gnd"}
_CLASS_KEYS = ("classes", "class_names", "label_names", "target_names", "list_classes")
_JOINED = re.compile(rf"(?<![a-z])(x|y)?({'|'.join(SPLIT_WORDS)})(x|y|labels)?(?![a-z])")
_MOST_LABEL_BYTES = 1 << 30
_MOST_SOURCES = 255
LABEL_HINT = "Store them beside the images as y, y_train or train_labels."


@dataclass(frozen=True, slots=True)
class Array:
    shape: tuple[int, ...]
    dtype: np.dtype[np.generic]
    chunks: Callable[[], Iterator[Numbers]]

    def load(self, name: str) -> Numbers:
        if not self.shape or math.prod(self.shape) * self.dtype.itemsize > _MOST_LABEL_BYTES:
            raise RobustLabError(f"{name} has shape {self.shape}, which cannot be labels.")
        limits.check_count(self.shape[0], name)
        return np.concatenate([np.empty((0, *self.shape[1:]), self.dtype), *self.chunks()])


def in_memory(values: Numbers) -> Array:
    def chunks() -> Iterator[Numbers]:
        return (values[start : start + 256] for start in range(0, len(values), 256))

    return Array(values.shape, values.dtype, chunks)


def _spaced(key: str) -> str:
    """`Xtrain` and `testY` as separate words."""
    return _JOINED.sub(r" \1 \2 \3 ", in_words(key))


def _words(key: str) -> set[str]:
    return set(re.findall(r"[a-z]+", SPLIT_WORD.sub(" ", _spaced(key))))


def role_of(key: str) -> str:
    words = _words(key)
    if key.lower() in _CLASS_KEYS:
        return "classes"
    if words & _LABEL_WORDS or key == "arr_1":
        return "labels"
    return "images" if words & _IMAGE_WORDS or not words or key == "arr_0" else "other"


def named_parts(path: Path, arrays: dict[str, Array]) -> list[Part]:
    """Pairs images with labels by the split in their names: `x_train`, `train/data` and so on."""
    if "arr_3" in arrays:
        raise RobustLabError(
            f"The arrays in {path.name} have no names, so it is unclear which is which. "
            "Save them as numpy.savez(file, x_train=…, y_train=…, x_test=…, y_test=…)."
        )
    splits_of = {key: split_named(_spaced(key)) for key in arrays}

    def find(role: str, split: int) -> list[str]:
        return [key for key in arrays if (role_of(key), splits_of[key]) == (role, split)]

    def texts(key: str) -> list[str]:
        values = arrays[key].load(f"{key} in {path.name}").ravel().tolist()
        return [value if isinstance(value, str) else class_name(value) for value in values]

    lists = (key for key in arrays if role_of(key) == "classes" and arrays[key].shape)
    classes = next(map(texts, lists), [])
    parts = []
    for split in sorted(set(splits_of.values())):
        stacks = [key for key in find("images", split) if len(arrays[key].shape) >= 2]
        if not stacks:
            continue
        # `x` outranks `x_noisy`.
        ranks = {key: (len(arrays[key].shape), -len(_words(key))) for key in stacks}
        key = _only([key for key in stacks if ranks[key] == max(ranks.values())], "images", path)
        name = path.name if split == UNSPLIT else f"{path.name}:{key}"
        labels = None
        if found := find("labels", split):
            fitting = [each for each in found if arrays[key].shape[0] in arrays[each].shape]
            values = arrays[_only(fitting or found, "labels", path)].load(name)
            is_row = values.shape == (1, arrays[key].shape[0])
            labels = label_names(values[0] if is_row else values, name, classes)
        split = file_split(path) if split == UNSPLIT else split
        parts.append(
            Part(name, arrays[key].shape, arrays[key].chunks, labels, split, class_order=classes)
        )
    if not parts:
        raise RobustLabError(
            f"{path.name} has no images under a known name. Expected x and y, x_train and y_train, "
            f"or train_images and train_labels; found {', '.join(arrays) or 'nothing'}."
        )
    if len(parts) > 1 or "split" not in arrays:
        return parts
    images, splits = parts[0], texts("split")
    sources = texts("source") if "source" in arrays else []
    codes = {name: split_named(name) for name in set(splits)}
    if len(splits) != images.shape[0] or UNSPLIT in codes.values():
        raise RobustLabError(
            f"In {path.name}, split must say train, validation or test for each image."
        )
    if len(sources) != len(splits) or len(set(sources)) > _MOST_SOURCES:
        sources = []
    saved = "x" in arrays and arrays["x"].dtype == np.uint8 and {"train", "test"} <= set(codes)
    images = replace(images, unsized="unsized" in arrays)
    return [replace(images, splits=[codes[name] for name in splits], saved=saved, sources=sources)]


def _only(keys: list[str], what: str, path: Path) -> str:
    if len(keys) > 1:
        raise RobustLabError(f"{path.name} has several sets of {what}: {', '.join(keys[:6])}.")
    return keys[0]
