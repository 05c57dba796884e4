"""The one way from an image file's bytes to pixels: upright, opaque, 8-bit, grey or RGB."""

import io
import operator
import os
import re
import struct
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import simplejpeg

from robustlab.data.colour import least_channels, with_channels
from robustlab.data.depth import Numbers, pixel_range, to_bytes
from robustlab.data.limits import MOST_SIDE, check_pixels
from robustlab.errors import RobustLabError
from robustlab.images import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

Decoded = tuple[Image, float]
Codec = Callable[[], Numbers]
In = TypeVar("In")
Out = TypeVar("Out")

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".pbm", ".pgm", ".ppm", ".pnm"),
)
# Named, because Pillow would otherwise hand an EPS file to Ghostscript.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF", "PPM")
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|BM....\0\0\0\0|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF....WEBP|P[1-6f]\s"
    rb"|....ftyp(avi[fs]|hei[cxms]|hev[cxms]|m[is]f1)",
    re.DOTALL,
)
_PNG_HEADER = struct.Struct(">IIBB")
_PNG_CHUNK = struct.Struct(">I4s")
_PNG_EXTRAS = re.compile(rb"tRNS|iCCP|acTL")
_JPEG_DATA_LOST = re.compile("premature end|bad huffman|instead of RST", re.IGNORECASE)
_PHOTOMETRIC_TAG, _ORIENTATION_TAG = 262, 274
_LIGHT_INK = 170
_SMALL_FILE = 1 << 16
_BYTES_TOGETHER = 1 << 19
_LARGEST_FILE = 1 << 31
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_DAMAGED = "the image is damaged or cut short"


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


def looks_like_image(head: bytes) -> bool:
    return _SIGNATURE.match(head) is not None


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
    """The image, and the white that it suggests itself (0 unless it has more than 8 bits).

    An error's message is a bare reason, fit for a list of skipped files.
    """
    (result,) = _decode_together([data], white, least_side)
    if isinstance(result, RobustLabError):
        raise result
    return result


def decode_each(paths: Iterable[str], white: float) -> Iterator[Decoded | RobustLabError]:
    """As `decode` for each file in turn, with its error in place of one that fails."""
    contents: list[bytes | RobustLabError] = []
    size = 0
    for path in paths:
        contents.append(data := _attempt(file_bytes, path))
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
    choose, finish = partial(_choose_codec, least_side), partial(_eight_bit, white)
    codecs = [_attempt(choose, data) for data in contents]
    pixels = [_attempt(operator.call, codec) for codec in codecs]
    return [_attempt(finish, each) for each in pixels]


def _attempt(stage: Callable[[In], Out], item: In | RobustLabError) -> Out | RobustLabError:
    if isinstance(item, RobustLabError):
        return item
    try:
        return stage(item)
    except RobustLabError as error:
        return error
    except Exception:  # each codec has its own exceptions for bad bytes
        return RobustLabError(_DAMAGED)


def _choose_codec(least_side: int, data: bytes) -> Codec:
    if data.startswith(b"\xff\xd8\xff"):
        return _jpeg_codec(data, least_side)
    if data.startswith(b"\x89PNG"):
        return _png_codec(data)
    if looks_like_image(data):
        return partial(_any_format, data)
    raise RobustLabError("not an image in a known format" if data else "the file is empty")


def _eight_bit(white: float, pixels: Numbers) -> Decoded:
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.dtype == np.uint8:
        return opaque(pixels), 0
    return _shallow(pixels, white)


def opaque(image: Image) -> Image:
    """An image with an alpha channel is laid on white, or on black if its ink is light."""
    if image.shape[2] in (1, 3):
        return image
    colour, alpha = image[..., :-1], image[..., -1:]
    if alpha.min() == 255:
        return np.ascontiguousarray(colour)
    lightness = np.multiply(with_channels(colour[None], 1)[0], alpha, dtype=np.uint16).sum()
    paper = 0 if lightness > _LIGHT_INK * alpha.sum() else 255
    blend = np.multiply(colour, alpha, dtype=np.uint16)
    blend += np.multiply(255 - alpha, paper, dtype=np.uint16) + 127
    blend //= 255
    return blend.astype(np.uint8)


def _shallow(pixels: Numbers, white: float) -> Decoded:
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    channels = 3 if pixels.shape[2] >= 3 else 1
    colour, alpha = pixels[..., :channels], pixels[..., channels:]
    black, own_white = pixel_range(float(colour.min()), float(colour.max()))
    colour = to_bytes(colour, black, own_white if black else max(white, own_white))
    alpha = to_bytes(alpha, 0, 1 if pixels.dtype.kind == "f" else 65535)
    return opaque(np.concatenate([colour, alpha], axis=2)), 0 if black else own_white


def _jpeg_codec(data: bytes, least_side: int) -> Codec:
    """A rare kind of JPEG, or one with a harmless flaw, is left to Pillow."""
    try:
        height, width, space, _ = simplejpeg.decode_jpeg_header(data)
    except (ValueError, KeyError) as error:
        return partial(_flawed_jpeg, data, error)
    check_pixels(height, width)
    shrink = 1
    while shrink < 8 and min(height, width) >= 2 * shrink * least_side:
        shrink *= 2
    return partial(_jpeg, data, space, -(-height // shrink), -(-width // shrink))


def _jpeg(data: bytes, space: str, height: int, width: int) -> Numbers:
    try:
        pixels: Numbers = simplejpeg.decode_jpeg(
            data, "GRAY" if space == "Gray" else "RGB", min_height=height, min_width=width
        )
    except (ValueError, KeyError) as error:
        return _flawed_jpeg(data, error)
    if space in ("CMYK", "YCCK"):
        return _any_format(data)
    return _upright(pixels, _open(data)) if b"\xff\xe1" in data else pixels


def _flawed_jpeg(data: bytes, error: Exception) -> Numbers:
    # Pillow would fill the lost part with grey and say nothing.
    if _JPEG_DATA_LOST.search(str(error)):
        raise RobustLabError(_DAMAGED) from error
    return _any_format(data)


def _png_codec(data: bytes) -> Codec:
    """OpenCV is twice as fast as Pillow on small files, and keeps all 16 bits of a colour."""
    width, height, bits, colour_type = _PNG_HEADER.unpack_from(data, 16)
    check_pixels(height, width)
    _check_png_data(data)
    plain = colour_type in (0, 2) and not _PNG_EXTRAS.search(data, 33, data.find(b"IDAT"))
    if not data.endswith(b"IEND\xaeB`\x82") or (not plain and (bits < 16 or colour_type == 0)):
        return partial(_any_format, data)
    if b"eXIf" in data:
        return lambda: _upright(_with_opencv(data), _open(data))
    return partial(_with_opencv, data)


def _check_png_data(data: bytes) -> None:
    """Pillow may overlook such damage, and libpng prints a line about it."""
    start, kind = 8, b""
    while kind != b"IEND" and start + 8 <= len(data):
        length, kind = _PNG_CHUNK.unpack_from(data, start)
        end = start + 8 + length
        if kind == b"IDAT" and zlib.crc32(data[start + 4 : end]).to_bytes(4) != data[end : end + 4]:
            raise RobustLabError(_DAMAGED)
        start = end + 4


def _with_opencv(data: bytes) -> Numbers:
    import cv2

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise RobustLabError(_DAMAGED)
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _is_deep_colour_tiff(data: bytes) -> bool:
    """Pillow drops the low byte of these, and cannot open those of floats."""
    from PIL import TiffImagePlugin as tiff

    if not data.startswith((b"II*\0", b"MM\0*")):
        return False
    _prepare_pillow()
    tags, file = tiff.ImageFileDirectory_v2(data[:8]), io.BytesIO(data)
    file.seek(tags.next)
    tags.load(file)
    check_pixels(tags[tiff.IMAGELENGTH], tags[tiff.IMAGEWIDTH])
    is_rgb = tags.get(tiff.PHOTOMETRIC_INTERPRETATION) == 2
    return bool(is_rgb and np.max(tags.get(tiff.BITSPERSAMPLE, 8)) > 8)


def _any_format(data: bytes) -> Numbers:
    if _is_deep_colour_tiff(data):
        return _with_opencv(data)
    picture = _open(data)
    check_pixels(picture.height, picture.width)
    picture.load()
    if picture.mode.startswith(("I", "F")):
        deep = np.asarray(picture)
        # Pillow inverts only shallow TIFFs in which zero stands for white.
        is_negative = deep.dtype.kind == "u" and picture.getexif().get(_PHOTOMETRIC_TAG) == 0
        return _upright(~deep if is_negative else deep, picture)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    flat = picture.convert(mode + "A" if picture.has_transparency_data else mode)
    return _upright(np.array(flat), picture)


def _upright(pixels: Numbers, picture: "Picture") -> Numbers:
    orientation = picture.getexif().get(_ORIENTATION_TAG)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _open(data: bytes) -> "Picture":
    import PIL.Image

    _prepare_pillow()
    return PIL.Image.open(io.BytesIO(data), formats=_FORMATS)


@cache
def _prepare_pillow() -> None:
    import pi_heif
    import PIL.Image

    pi_heif.register_heif_opener()
    PIL.Image.MAX_IMAGE_PIXELS = None  # ours is checked instead, and admits a 200-megapixel photo
    warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # flawed EXIF is common
