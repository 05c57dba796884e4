"""Each image format's quickest exact decoder. All give upright pixels at the file's own depth."""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import simplejpeg

from robustlab.data.images.depth import Numbers
from robustlab.data.images.dicom import decode_dicom, is_dicom
from robustlab.data.limits import check_pixels
from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

Frame = tuple[Numbers, bool]
"""A file's first page or frame, and whether it has more."""
Codec = Callable[[], Frame]

DAMAGED = "the image is damaged or cut short"
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".pbm", ".pgm", ".ppm", ".pnm", ".dcm", ".dicom"),
)
SIGNATURE_BYTES = 132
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


def looks_like_image(head: bytes) -> bool:
    return _SIGNATURE.match(head) is not None or is_dicom(head)


def choose_codec(least_side: int, data: bytes) -> Codec:
    if data.startswith(b"\xff\xd8\xff"):
        return _jpeg_codec(data, least_side)
    if data.startswith(b"\x89PNG"):
        return _png_codec(data)
    if is_dicom(data):
        return partial(decode_dicom, data)
    if looks_like_image(data):
        return partial(_any_format, data)
    raise RobustLabError("not an image in a known format" if data else "the file is empty")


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


def _jpeg(data: bytes, space: str, height: int, width: int) -> Frame:
    try:
        pixels: Numbers = simplejpeg.decode_jpeg(
            data, "GRAY" if space == "Gray" else "RGB", min_height=height, min_width=width
        )
    except (ValueError, KeyError) as error:
        return _flawed_jpeg(data, error)
    if space in ("CMYK", "YCCK"):
        return _any_format(data)
    return _upright(pixels, _open(data)) if b"\xff\xe1" in data else pixels, False


def _flawed_jpeg(data: bytes, error: Exception) -> Frame:
    # Pillow would fill the lost part with grey and say nothing.
    if _JPEG_DATA_LOST.search(str(error)):
        raise RobustLabError(DAMAGED) from error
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
        return lambda: (_upright(_with_opencv(data), _open(data)), False)
    return lambda: (_with_opencv(data), False)


def _check_png_data(data: bytes) -> None:
    """Pillow may overlook such damage, and libpng prints a line about it."""
    start, kind = 8, b""
    while kind != b"IEND" and start + 8 <= len(data):
        length, kind = _PNG_CHUNK.unpack_from(data, start)
        end = start + 8 + length
        if kind == b"IDAT" and zlib.crc32(data[start + 4 : end]).to_bytes(4) != data[end : end + 4]:
            raise RobustLabError(DAMAGED)
        start = end + 4


def _with_opencv(data: bytes) -> Numbers:
    import cv2

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise RobustLabError(DAMAGED)
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _deep_colour_tiff(data: bytes) -> Frame | None:
    """None for any other image. Pillow drops these ones' low byte, and cannot open floats."""
    from PIL import TiffImagePlugin as tiff

    if not data.startswith((b"II*\0", b"MM\0*")):
        return None
    _prepare_pillow()
    tags, file = tiff.ImageFileDirectory_v2(data[:8]), io.BytesIO(data)
    file.seek(tags.next)
    tags.load(file)
    check_pixels(tags[tiff.IMAGELENGTH], tags[tiff.IMAGEWIDTH])
    is_rgb = tags.get(tiff.PHOTOMETRIC_INTERPRETATION) == 2
    is_deep = np.max(tags.get(tiff.BITSPERSAMPLE, 8)) > 8
    return (_with_opencv(data), bool(tags.next)) if is_rgb and is_deep else None


def _any_format(data: bytes) -> Frame:
    if frame := _deep_colour_tiff(data):
        return frame
    picture = _open(data)
    check_pixels(picture.height, picture.width)
    return _pixels(picture), _has_more_frames(picture)


def _has_more_frames(picture: Picture) -> bool:
    """The second picture in a camera's JPEG is only a preview."""
    try:
        return picture.format != "MPO" and getattr(picture, "is_animated", False)
    except OSError, ValueError, IndexError, struct.error:  # the next frame is damaged
        return True


def _pixels(picture: Picture) -> Numbers:
    picture.load()
    if picture.mode.startswith(("I", "F")):
        deep = np.asarray(picture)
        # Pillow inverts only shallow TIFFs in which zero stands for white.
        is_negative = deep.dtype.kind == "u" and picture.getexif().get(_PHOTOMETRIC_TAG) == 0
        return _upright(~deep if is_negative else deep, picture)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    flat = picture.convert(mode + "A" if picture.has_transparency_data else mode)
    return _upright(np.array(flat), picture)


def _upright(pixels: Numbers, picture: Picture) -> Numbers:
    orientation = picture.getexif().get(_ORIENTATION_TAG)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _open(data: bytes) -> Picture:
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
