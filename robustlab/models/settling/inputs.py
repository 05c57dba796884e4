"""The ways in which a model might take its images: what is stated, and what that leaves open."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from robustlab.data.images.spec import ImageSpec
from robustlab.errors import RobustLabError
from robustlab.images import Shape
from robustlab.models.examples import Task
from robustlab.models.files.classifier import ForeignModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.preprocessing import Preprocessing, centre_and_spread, spelt
from robustlab.models.settling.outcome import AS_SET

_SETTINGS = ("scaling", "channels", "resize", "crop_fraction", "interpolation", "size")
_LARGEST_OWN_SIDE = 128
_SAME_PROPORTIONS = 0.02


@dataclass(frozen=True, slots=True)
class Setting:
    value: Any
    source: str
    is_certain: bool = True
    """Metadata may have been left over from another model."""


Known = dict[str, Setting]
"""By the setting's name in `ModelOptions`."""


@dataclass(frozen=True, slots=True)
class Input:
    preprocessing: Preprocessing
    channels_first: bool

    @property
    def unscaled(self) -> Input:
        return self.changed(scaling="0..255")

    def changed(self, **settings: Any) -> Input:
        return Input(self.preprocessing.model_copy(update=settings), self.channels_first)


def known_settings(model: ForeignModel, given: ModelOptions) -> Known:
    known = {
        name: Setting(spelt(*each.value) if name == "scaling" else each.value, each.source, False)
        for name in _SETTINGS
        if (each := getattr(model.metadata, name))
    }
    known |= {name: Setting(each, AS_SET) for name in _SETTINGS if (each := getattr(given, name))}
    if model.signature.dtype == "uint8":
        if given.scaling and (centre_and_spread(given.scaling).round(3).T != (0, 1)).any():
            raise RobustLabError(
                f"{model.name} takes uint8 pixels, so its scaling can only be 0..255."
            )
        known["scaling"] = Setting("0..255", AS_SET if given.scaling else "its uint8 input")
    if given.crop_fraction and not given.resize:
        known["resize"] = Setting("crop", AS_SET)
    if "resize" not in known or known["resize"].value != "crop":
        known.pop("crop_fraction", None)
    if (scaling := known.get("scaling")) and scaling.value == "caffe" and not given.channels:
        implied = Setting("bgr", "the caffe scaling", scaling.is_certain)
        known["channels"] = implied if given.scaling else known.get("channels", implied)
    return known


def framings(model: ForeignModel, known: Known, spec: ImageSpec) -> list[Preprocessing]:
    """The ways to bring a photo to the model's shape that could differ."""
    shape = _input_shape(model, known, spec)
    stated = {
        name: known[name].value for name in ("crop_fraction", "interpolation") if name in known
    }
    if "resize" in known:
        resizes = [known["resize"].value]
    else:
        resizes = ["stretch"] if have_proportions(spec, shape) else ["stretch", "crop"]
    return [Preprocessing(shape=shape, resize=resize, **stated) for resize in resizes]


def unscaled_inputs(
    model: ForeignModel, known: Known, task: Task, frames: list[Preprocessing]
) -> list[Input]:
    """Every combination that `known` leaves open, the more usual first."""
    shape, signature = frames[0].shape, model.signature
    orders = [known["channels"].value] if "channels" in known else ["rgb", "bgr"]
    layouts = [False, True] if signature.is_flat and shape[2] > 1 else [signature.channels_first]
    return [
        Input(frame, first).changed(channels=order)
        for order, frame, first in product(orders, frames, layouts)
        if order == orders[0] or has_colour(task.spec, shape)
    ]


def has_colour(spec: ImageSpec, shape: Shape) -> bool:
    return spec.shape[2] == shape[2] == 3


def stored_sizes(spec: ImageSpec) -> tuple[tuple[int, int], ...]:
    """Empty if there are many."""
    return () if spec.sizes is None else spec.sizes or (spec.shape[:2],)


def have_proportions(spec: ImageSpec, shape: Shape) -> bool:
    ratios = [height * shape[1] / (width * shape[0]) for height, width in stored_sizes(spec)]
    return bool(ratios) and np.allclose(ratios, 1, atol=_SAME_PROPORTIONS)


def _input_shape(model: ForeignModel, known: Known, spec: ImageSpec) -> Shape:
    signature, sizes = model.signature, stored_sizes(spec)
    if size := known.get("size"):
        shape = signature.shape_for((size.value[0], size.value[1], spec.shape[2]))
        if shape[:2] != size.value:
            raise RobustLabError(
                f"{model.name} takes images of {shape[1]}×{shape[0]}, so its size cannot be "
                f"{size.value[1]}×{size.value[0]}."
            )
        return shape
    own = sizes[0] if len(sizes) == 1 else None
    if "resize" in known and known["resize"].value == "none":
        if signature.size and signature.size != own:
            raise RobustLabError(
                f"{model.name} takes images of {signature.size[1]}×{signature.size[0]} only, so "
                "these must be resized (--resize stretch or --resize crop)."
            )
    elif not (signature.size or (signature.is_flat and signature.axes[0])) and (
        own is None or max(own) > _LARGEST_OWN_SIDE
    ):
        raise RobustLabError(
            f"{model.name} takes images of any size, and nothing says which it was trained on. "
            "Set that size, as in --size 224."
        )
    return signature.shape_for((*(own or spec.shape[:2]), spec.shape[2]))
