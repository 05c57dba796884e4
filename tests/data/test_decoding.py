import base64
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from robustlab.data import read_image
from robustlab.errors import RobustLabError
from tests.data.making import encoded, noise, put

SCENE = cv2.resize(noise(1, (3, 4, 3))[0], (64, 48), interpolation=cv2.INTER_LINEAR)
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM"]
# 32x16, red on the left and blue on the right, marked to be rotated clockwise. Nothing that
# RobustLab installs can write HEIC.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAcdtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAADRpbG9jAAAAAERAAAIAAQAAAAAB6wABAAAAAAAAANUAAgAAAAACwAABAAAAAAAAACQAAAA4aWluZgAAAAAA"
    "AgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAABBmlwcnAAAADl"
    "aXBjbwAAAHVodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAp"
    "QgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbqrprm4CGgwIAAAAyAAAADAIRiAAEABkQBwXPBiQAAABNjb2xybmNseAABAA0A"
    "BoAAAAAUaXNwZQAAAAAAAABAAAAAQAAAAChjbGFwAAAAIAAAAAEAAAAQAAAAAf///+AAAAAC////0AAAAAIAAAAQcGl4"
    "aQAAAAADCAgIAAAACWlyb3QDAAAAGWlwbWEAAAAAAAAAAQABBoECAwWEhgAAABppcmVmAAAAAAAAAA5jZHNjAAIAAQAB"
    "AAABAW1kYXQAAADRKAGvCchn/No5I1d//96Df//bZWh/Wqrit/+tQb7+pDb//IGT+U6/0MmqLsInxOGbo12rp72MDeTD"
    "EGNmG104/Sg0NrrWwEOn1AQ8G9X9reQOE8Zyf1/V1r0/C0YFKW2bZ3b6suKoBLVmfOyDzPr9rpteMVXhZUOq6QQf3AKY"
    "t2EYsLa5rBLXCYmu+kHMPj7IuDknoWtcPAVrGKo8nyAWVCrQeZ9fta0WS8cYaKZguvl+z20rZtdAB7h1tA6a7vRZ+uwk"
    "VUgYPeO4xjH+zhkI4igAAAAGRXhpZgAATU0AKgAAAAgAAQESAAMAAAABAAYAAAAAAAA="
)


def distance(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("format", FORMATS)
def test_the_content_decides_the_format(tmp_path, format):
    file = put(tmp_path / "é 猫.JPG", encoded(SCENE, format))
    assert distance(read_image(file), SCENE) < 5


def test_heic_is_rotated_once():
    image = read_image(HEIC)
    assert image.shape == (32, 16, 3)
    assert (image[2, 8].argmax(), image[-2, 8].argmax()) == (0, 2)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF"])
def test_an_animation_gives_its_first_frame(format):
    data = encoded(SCENE, format, save_all=True, append_images=[PIL.Image.fromarray(255 - SCENE)])
    assert distance(read_image(data), SCENE) < 5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(format, orientation):
    picture = PIL.Image.fromarray(SCENE)
    exif = picture.getexif()
    exif[274] = orientation
    upright = np.asarray(PIL.ImageOps.exif_transpose(picture))
    assert distance(read_image(encoded(SCENE, format, exif=exif)), upright) < 5


@pytest.mark.parametrize(
    ("mode", "format"), [("P", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG")]
)
def test_colour_modes(mode, format):
    picture = PIL.Image.fromarray(SCENE).convert(mode, palette=PIL.Image.Palette.ADAPTIVE)
    assert distance(read_image(encoded(picture, format)), SCENE) < 5


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP", "PPM"])
def test_one_bit(format):
    bits = SCENE[..., 0] > 128
    assert np.array_equal(read_image(encoded(bits, format))[..., 0], bits * 255)


def test_grey_stored_as_colour_has_one_channel():
    assert read_image(encoded(SCENE[..., [0, 0, 0]])).shape == (48, 64, 1)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("white", [1023, 4095, 65535])
@pytest.mark.parametrize("channels", [1, 3])
def test_deep_images_keep_their_levels(suffix, white, channels):
    ramp = np.arange(256).reshape(16, 16, 1)
    levels = np.concatenate([ramp, 255 - ramp, ramp // 2], axis=2)[..., :channels]
    deep = np.rint(levels[..., ::-1] * white / 255).astype(np.uint16)
    assert np.array_equal(read_image(cv2.imencode(suffix, deep)[1].tobytes()), levels)


@pytest.mark.parametrize("channels", [1, 3])
def test_floats(channels):
    scene = SCENE[..., :channels]
    data = cv2.imencode(
        ".tif", scene[..., ::-1] / np.float32(255), [cv2.IMWRITE_TIFF_COMPRESSION, 1]
    )
    assert np.array_equal(read_image(data[1].tobytes()), scene)


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0), (128, 255)])
@pytest.mark.parametrize("channels", [2, 4])
def test_ink_on_a_transparent_background_is_visible(ink, paper, channels):
    image = np.full((10, 10, channels), ink, np.uint8)
    image[..., -1] = np.eye(10) * 255
    assert np.array_equal(read_image(encoded(image))[..., 0], np.where(np.eye(10), ink, paper))


@pytest.mark.parametrize("format", FORMATS)
def test_half_a_file_is_refused_in_silence(format, capfd):
    data = encoded(noise(1, (64, 64, 3))[0], format)
    with pytest.raises(RobustLabError, match="damaged"):
        read_image(data[: len(data) // 2])
    assert capfd.readouterr().err == ""


def test_half_a_jpeg_with_its_end_marker_is_not_filled_with_grey():
    data = encoded(noise(1, (64, 64, 3))[0], "JPEG")
    with pytest.raises(RobustLabError, match="damaged"):
        read_image(data[: len(data) // 2] + b"\xff\xd9")


def test_harmless_flaws_in_a_jpeg_are_forgiven():
    data = encoded(SCENE, "JPEG")
    for flawed in data + b"trailer", data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1):
        assert distance(read_image(flawed), SCENE) < 5


def test_a_large_jpeg_is_decoded_at_a_fraction():
    data = encoded(cv2.resize(SCENE, (640, 480)), "JPEG")
    assert read_image(data, least_side=100).shape == (120, 160, 3)


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encoded(SCENE))
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(RobustLabError, match="260 megapixels"):
        read_image(bytes(data))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"%!PS-Adobe-3.0 EPSF-3.0", "not an image"), (None, "no such")],
)
def test_other_files_name_the_cause(tmp_path, data, cause):
    file = tmp_path / "a.png" if data is None else put(tmp_path / "a.png", data)
    with pytest.raises(RobustLabError, match=f"a.png.*{cause}"):
        read_image(file)


@pytest.mark.parametrize("place", [-90, -30, -14])
@pytest.mark.parametrize("mode", ["L", "P"])
def test_a_png_damaged_within_is_refused_in_silence(mode, place, capfd):
    data = bytearray(encoded(PIL.Image.fromarray(noise(1)[0]).convert(mode)))
    data[place] ^= 0xFF
    with pytest.raises(RobustLabError, match="damaged"):
        read_image(bytes(data))
    assert not capfd.readouterr().err


def test_a_deep_tiff_in_which_zero_is_white():
    ramp = np.arange(256, dtype=np.uint16).reshape(16, 16)
    image = read_image(encoded(ramp * 257, "TIFF", tiffinfo={262: 0}))
    assert np.array_equal(image[..., 0], 255 - ramp)
