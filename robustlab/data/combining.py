"""Bringing the sources' images to one size and one colour mode, in one array."""

from dataclasses import replace
from itertools import chain

import numpy as np

from robustlab.data import cache
from robustlab.data.images.colour import batches, find_background, with_channels
from robustlab.data.images.ink import describe_ink
from robustlab.data.images.pixels import resize_all
from robustlab.data.images.sizing import (
    PHOTO_SIDE,
    centre,
    count_sizes,
    describe_sizes,
    reduced_sizes,
    typical_size,
)
from robustlab.data.images.spec import ImageSpec, Kind, Margin, Size
from robustlab.data.request import DataRequest
from robustlab.data.source import Source
from robustlab.images import Background, Images, Keys, image_keys
from robustlab.progress import Progress

_SAMPLE = 500
_MOST_SIZES = 16


def combine(
    sources: list[Source], request: DataRequest, progress: Progress
) -> tuple[Images, Keys, ImageSpec, list[str]]:
    """The images with their keys and spec, and sentences on what was done to them."""
    own_sizes = [source.size for source in sources]
    canvas = max(height for height, _ in own_sizes), max(width for _, width in own_sizes)
    size = request.size or canvas
    colour = request.colour == "colour" or (
        request.colour == "auto" and any(source.has_colour for source in sources)
    )
    shape = (*size, 3 if colour else 1)
    count = sum(len(source.pixels.images) for source in sources)
    kind = _kind(sources, request)
    pads, grey = kind != "photo", request.colour == "grey"

    margins = [_margin(s, canvas) if pads and request.fit == "centre" else None for s in sources]
    parts = (
        _fit(source, margin, size, progress) if margin else source.at(size, grey, pads, progress)
        for source, margin in zip(sources, margins, strict=True)
    )
    first = next(parts)
    if len(sources) == 1 and first.shape[3] == shape[2]:
        images = np.ascontiguousarray(first)
    else:
        images, start = cache.empty_images((count, *shape), "The dataset"), 0
        for part in chain([first], parts):
            for batch in batches(part):
                images[start : start + len(part)][batch] = with_channels(part[batch], shape[2])
            start += len(part)
    progress.check()

    keys = image_keys(images)
    sample = _sample(images, keys)
    spec = ImageSpec(
        shape,
        _background(sample, kind),
        _stored_sizes(sources),
        tuple(dict.fromkeys(margin for margin in margins if margin)),
        max(source.pixels.white for source in sources),
        kind=kind,
    )
    notes = [
        _describe(source, margin, size, len(sources) > 1)
        for source, margin in zip(sources, margins, strict=True)
        if (source.pixels.sizes != size).any()
    ]
    if kind == "photo" and notes:
        sizes = np.concatenate([source.pixels.sizes for source in sources])
        side = max(PHOTO_SIDE, min(size))
        spec = replace(spec, photo_side=side, photo_size=typical_size(reduced_sizes(sizes, side)))
    own = np.split(images, np.cumsum([len(source.pixels.keys) for source in sources])[:-1])
    bare = [
        source.pixels.images if margin else part
        for source, margin, part in zip(sources, margins, own, strict=True)
    ]
    return images, keys, describe_ink(spec, bare, keys, sample), notes


def _kind(sources: list[Source], request: DataRequest) -> Kind | None:
    if request.kind != "auto":
        return request.kind
    if request.revision < 3:
        return None
    return "drawing" if all(source.looks_drawn for source in sources) else "photo"


def _background(sample: Images, kind: Kind | None) -> Background:
    if kind is None:
        return find_background(sample)
    return find_background(sample, fraction=0) if kind == "drawing" else None


def _sample(images: Images, keys: Keys) -> Images:
    """The same images whatever their order, and at most a few megabytes of them."""
    count = min(_SAMPLE, max(16, batches(images)[0].stop))
    return images[np.argsort(keys)[:count]]


def _margin(source: Source, canvas: Size) -> Margin | None:
    """None for a source that is resized instead: photos have no background to be centred on."""
    images = source.pixels.images
    size = images.shape[1], images.shape[2]
    if size == canvas or source.size != size or not source.is_as_stored:
        return None
    background = find_background(_sample(images, source.pixels.keys))
    return Margin(size, canvas, background) if background else None


def _fit(source: Source, margin: Margin, size: Size, progress: Progress) -> Images:
    centred = centre(source.pixels.images, margin.canvas, margin.background)
    return resize_all(centred, size, True, progress)


def _stored_sizes(sources: list[Source]) -> tuple[Size, ...] | None:
    sizes = tuple(count_sizes(np.concatenate([source.pixels.sizes for source in sources])))
    return sizes if len(sizes) <= _MOST_SIZES else None


def _describe(source: Source, margin: Margin | None, size: Size, combined: bool) -> str:
    subject = f"{source.name}: Images" if combined else "Images"
    stored = describe_sizes(source.pixels.sizes)
    action = "centred on their background at" if margin else "resized to"
    return f"{subject} of {stored} are {action} {size[1]}×{size[0]}."
