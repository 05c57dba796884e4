"""The one way from an image file's bytes to pixels: upright, opaque, 8-bit, grey or RGB."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from robustlab.data.images.colour import least_channels, opaque
from robustlab.data.images.depth import Numbers, pixel_range, to_bytes
from robustlab.data.images.formats import DAMAGED, Frame, choose_codec, looks_like_image
from robustlab.data.limits import MOST_SIDE
from robustlab.errors import RobustLabError
from robustlab.images import Image

Decoded = tuple[Image, float, bool]

_SMALL_FILE = 1 << 16
_BYTES_TOGETHER = 1 << 19
_LARGEST_FILE = 1 << 31
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def read_image(
    source: str | Path | bytes, *, white: float = 0, least_side: int = MOST_SIDE
) -> Image:
    """The picture that a viewer shows, in one channel if it has no colour.

    `white` is the value of white in files of more than 8 bits; 0 takes it from the image.
    A JPEG of at least twice `least_side` each way is decoded at a half, a quarter or an eighth.
    """
    try:
        data = source if isinstance(source, bytes) else file_bytes(os.fspath(source))
        return least_channels(decode(data, white, least_side)[0])
    except RobustLabError as error:
        name = "the image" if isinstance(source, bytes) else source
        raise RobustLabError(f"Cannot read {name}: {error}.") from error


def file_bytes(path: str) -> bytes:
    """All of an image file, and only the start of any other file, which may be huge."""
    try:
        file = os.open(path, _READ_FLAGS)
        try:
            data = os.read(file, _SMALL_FILE)
            if len(data) < _SMALL_FILE or not looks_like_image(data):
                return data
            if os.fstat(file).st_size > _LARGEST_FILE:
                raise RobustLabError("the file is over the limit of 2 GB for one image")
        finally:
            os.close(file)
        return Path(path).read_bytes()
    except OSError as error:
        raise RobustLabError(str(error.strerror).lower()) from error


def decode(data: bytes, white: float = 0, least_side: int = MOST_SIDE) -> Decoded:
    """The image, the white that it suggests itself, and whether the file has further frames.

    The white is 0 unless the image has more than 8 bits. An error's message is a bare reason,
    fit for a list of skipped files.
    """
    (result,) = _decode_together([data], white, least_side)
    if isinstance(result, RobustLabError):
        raise result
    return result


def decode_each(
    read: Callable[[str], bytes], names: Iterable[str], white: float
) -> Iterator[Decoded | RobustLabError]:
    """As `decode` for each file in turn, with its error in place of one that fails."""
    contents: list[bytes | RobustLabError] = []
    size = 0
    for name in names:
        contents.append(data := _attempt(read, name))
        size += len(data) if isinstance(data, bytes) else 0
        if size > _BYTES_TOGETHER:
            yield from _decode_together(contents, white, MOST_SIDE)
            contents, size = [], 0
    yield from _decode_together(contents, white, MOST_SIDE)


def _decode_together(
    contents: list[bytes | RobustLabError], white: float, least_side: int
) -> list[Decoded | RobustLabError]:
    """Stage by stage: the codecs, which let go of the GIL, then run back to back.

    Taken file by file, two threads spend longer passing the GIL than one takes to do it all.
    """
    choose, finish = partial(choose_codec, least_side), partial(_eight_bit, white)
    codecs = [_attempt(choose, data) for data in contents]
    pixels = [_attempt(operator.call, codec) for codec in codecs]
    return [_attempt(finish, each) for each in pixels]


def _attempt[In, Out](
    stage: Callable[[In], Out], item: In | RobustLabError
) -> Out | RobustLabError:
    if isinstance(item, RobustLabError):
        return item
    try:
        return stage(item)
    except RobustLabError as error:
        return error
    except MemoryError:
        raise  # or a sound image would be left out, and cached as damaged
    except Exception:  # each codec has its own exceptions for bad bytes
        return RobustLabError(DAMAGED)


def _eight_bit(white: float, frame: Frame) -> Decoded:
    pixels, has_more = frame
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.dtype == np.uint8:
        return opaque(pixels), 0, has_more
    return *_shallow(pixels, white), has_more


def _shallow(pixels: Numbers, white: float) -> tuple[Image, float]:
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    channels = 3 if pixels.shape[2] >= 3 else 1
    colour, alpha = pixels[..., :channels], pixels[..., channels:]
    black, own_white = pixel_range(float(colour.min()), float(colour.max()))
    colour = to_bytes(colour, black, own_white if black else max(white, own_white))
    alpha = to_bytes(alpha, 0, 1 if pixels.dtype.kind == "f" else 65535)
    return opaque(np.concatenate([colour, alpha], axis=2)), 0 if black else own_white
