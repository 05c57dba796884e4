"""The files that people keep beside a model: label lists, and Hugging Face's and timm's configs."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from robustlab.models.files.metadata import (
    Metadata,
    class_names_in,
    if_it_fits,
    means_and_deviations,
    parse_class_names,
    read_text,
)
from robustlab.models.files.neighbours import neighbour
from robustlab.models.files.signature import Signature
from robustlab.models.preprocessing import Interpolation

_CONFIG, _PROCESSOR = "config.json", "preprocessor_config.json"
_LABEL_LISTS = r"""
    (labels?|label_?map|classes|class_(names|labels|indices|to_idx)|id2label)\.(txt|json)
    | (dict|synset|imagenet_(classes|labels))\.txt
"""
_PILLOW_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "area"}
# Others, such as EfficientNet's and LeViT's, give the same keys another meaning.
_PROCESSORS = r"""
    (ViT|DeiT|Beit|Bit|CLIP|Siglip|ConvNext|PoolFormer|Pvt|Segformer|MobileNetV[12]|MobileViT)
    (ImageProcessor(Fast|Pil)?|FeatureExtractor)
"""
_CONVNEXT_STRETCHES_FROM = 384
_MOST_CLASSES = 1_000_000


def read_sidecars(model: Path, signature: Signature) -> list[Metadata]:
    found = {
        path.name: _read(model, path.name, reader)
        for path in sorted(model.parent.glob("*"))
        if (reader := _reader(path.name.lower(), model.stem.lower())) and path.is_file()
    }
    if config := found.get(_CONFIG):
        fitting = if_it_fits(config, signature)
        found[_CONFIG] = _without_placeholders(fitting)
        if fitting is not config and _PROCESSOR in found:
            found[_PROCESSOR] = Metadata.ignoring(_PROCESSOR, f"its {_CONFIG} is for another model")
    return list(found.values())


def _read(model: Path, name: str, reader: Callable[[str, str], Metadata]) -> Metadata:
    if (path := neighbour(model, name)) is None:
        return Metadata.ignoring(name, "it is a link out of the model's folder")
    try:
        return reader(name, read_text(path))
    except UnicodeDecodeError:
        return Metadata.ignoring(name, "it is not UTF-8 text")
    except Exception:
        # JSON of the wrong shape fails in any number of ways, and the model is none the worse.
        return Metadata.ignoring(name, "it is damaged, or not in the usual form")


def _reader(name: str, stem: str) -> Callable[[str, str], Metadata] | None:
    if re.fullmatch(rf"({re.escape(stem)}[._-])?({_LABEL_LISTS})", name, re.VERBOSE):
        return _label_list
    return {_CONFIG: _config, _PROCESSOR: _image_processor}.get(name)


def _label_list(name: str, text: str) -> Metadata:
    return Metadata.of(name, classes=parse_class_names(text))


def _config(name: str, text: str) -> Metadata:
    config = json.loads(text)
    listed = config.get("id2label") or config.get("label_names")
    classes = class_names_in(listed) if listed else None
    if not (timm := config.get("pretrained_cfg")):
        return Metadata.of(name, classes=classes)
    # Unnamed classes still tell by their number whether the config is this model's.
    classes = classes or ("LABEL_0",) * min(config.get("num_classes", 0), _MOST_CLASSES) or None
    _, height, width = timm["input_size"]
    stated = Metadata.of(
        name,
        classes=classes,
        scaling=means_and_deviations(timm["mean"], timm["std"]),
        channels="rgb",
        interpolation=_known(timm.get("interpolation")),
        size=(int(height), int(width)),
    )
    mode, fraction = timm.get("crop_mode", "center"), float(timm.get("crop_pct", 0.875))
    if mode == "center":
        return _resized(stated, name, fraction)
    return _resized(stated, name, None) if (mode, fraction) == ("squash", 1) else _odd(stated, name)


def _without_placeholders(stated: Metadata) -> Metadata:
    names = stated.classes.value if stated.classes else ()
    is_unnamed = all(re.fullmatch(r"LABEL_\d+", name) for name in names)
    return replace(stated, classes=None) if is_unnamed else stated


def _image_processor(name: str, text: str) -> Metadata:
    config = json.loads(text)
    kind = config.get("image_processor_type") or config.get("feature_extractor_type")
    if not kind:
        return Metadata.ignoring(name, "it does not say which image processor it is for")
    if not re.fullmatch(_PROCESSORS, kind, re.VERBOSE):
        return Metadata.ignoring(name, f"RobustLab does not know the steps of {kind:.80}")
    white = 255 * (config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1)
    is_mobilevit = kind.startswith("MobileViT")
    normalises = config.get("do_normalize", True) and not is_mobilevit
    mean, deviation = (config["image_mean"], config["image_std"]) if normalises else (0, 1)
    flips = is_mobilevit and config.get("do_flip_channel_order", True)
    size, crops = config["size"], config.get("do_center_crop")
    final = _sides(config["crop_size"] if crops else size)
    stated = Metadata.of(
        name,
        scaling=means_and_deviations(mean, deviation, white=white),
        channels="bgr" if flips else "rgb",
        interpolation=_PILLOW_FILTERS.get(config.get("resample")),
        size=final,
    )
    if not config.get("do_resize", True):
        return _odd(stated, name)
    if kind.startswith("ConvNext"):
        stretches = final[0] >= _CONVNEXT_STRETCHES_FROM
        return _resized(stated, name, None if stretches else config.get("crop_pct") or 0.875)
    if isinstance(size, dict):
        keeps_shape = "shortest_edge" in size
    else:
        keeps_shape = kind.startswith(("Bit", "CLIP", "Mobile", "PoolFormer"))
    if kind.startswith("PoolFormer"):
        fraction = config["crop_pct"] * final[0] / _sides(size)[0]
        return _resized(stated, name, fraction) if keeps_shape else _odd(stated, name)
    if keeps_shape and crops and final[0] == final[1]:
        return _resized(stated, name, final[0] / _sides(size)[0])
    if not keeps_shape and final == _sides(size):
        return _resized(stated, name, None)
    return _odd(stated, name)


def _sides(size: Any) -> tuple[int, int]:
    if not isinstance(size, dict):
        return int(size), int(size)
    if "shortest_edge" in size:
        return _sides(size["shortest_edge"])
    return int(size["height"]), int(size["width"])


def _known(interpolation: str | None) -> str | None:
    return interpolation if interpolation in get_args(Interpolation) else None


def _resized(stated: Metadata, name: str, crop_fraction: float | None) -> Metadata:
    """Cropped to that fraction, or stretched if there is none."""
    if crop_fraction is not None and not 0 < crop_fraction <= 1:
        return _odd(stated, name)
    how = Metadata.of(
        name, resize="crop" if crop_fraction else "stretch", crop_fraction=crop_fraction
    )
    return replace(stated, resize=how.resize, crop_fraction=how.crop_fraction)


def _odd(stated: Metadata, name: str) -> Metadata:
    remark = f"The resizing in {name} is neither a plain stretch nor a plain centre crop."
    return replace(stated, remarks=(remark,))
