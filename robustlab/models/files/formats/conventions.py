"""The preprocessing that goes without saying for the exports of well-known tools."""

import json
import re
from collections.abc import Iterable
from typing import Any

from robustlab.models.files.metadata import (
    MINUS_ONE_TO_ONE,
    ZERO_TO_255,
    ZERO_TO_ONE,
    Metadata,
    class_names_in,
)
from robustlab.models.files.signature import Signature, Unusable
from robustlab.models.preprocessing import Preprocessing

DESCRIPTION = "robustlab.json"
"""What our exports call their description, as a packed file or an ONNX property."""

_ULTRALYTICS_TASKS = ("detect", "segment", "pose", "obb")


def robustlab_export(text: str) -> Metadata:
    description = json.loads(text)
    stated = Preprocessing.model_validate(description["preprocessing"])
    return Metadata.of(
        "RobustLab's export",
        classes=class_names_in(description["classes"]),
        scaling=ZERO_TO_255,
        channels="rgb",
        resize=stated.resize,
        crop_fraction=stated.crop_fraction if stated.resize == "crop" else None,
        interpolation=stated.interpolation,
        size=stated.shape[:2],
    )


def teachable_machine(layer_names: Iterable[str], signature: Signature) -> Metadata:
    """Its MobileNet is called model1, and its head has the names that TensorFlow.js gives."""
    names = " ".join(layer_names)
    signs = (r"\bmodel1\b", r"\bout_relu\b", r"\bdense_Dense\d+\b")
    if signature.axes != (224, 224, 3) or not all(re.search(sign, names) for sign in signs):
        return Metadata()
    return Metadata.of(
        "Teachable Machine's convention",
        scaling=MINUS_ONE_TO_ONE,
        channels="rgb",
        resize="crop",
        crop_fraction=1.0,
        interpolation="lanczos",
    )


def ultralytics(properties: dict[str, Any], source: str) -> Metadata:
    """YOLOv5 writes `names` without `task`, and normalises differently."""
    task, names, size = (properties.get(key) for key in ("task", "names", "imgsz"))
    if task in _ULTRALYTICS_TASKS:
        raise Unusable(f"is an Ultralytics model for the task '{task}', not a classifier")
    classes = class_names_in(names) if names else None
    if task != "classify" or not size:
        return Metadata.of(source, classes=classes)
    height, width = size
    return Metadata.of(
        source,
        classes=classes,
        scaling=ZERO_TO_ONE,
        channels="rgb",
        resize="crop" if height == width else "stretch",
        crop_fraction=1.0 if height == width else None,
        interpolation="bilinear",
        size=(int(height), int(width)),
    )
