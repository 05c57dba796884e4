"""DICOM images as a viewer shows them. Nothing but the pixels leaves this module."""

import io
import re
import warnings
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from robustlab.data.images.depth import Numbers, to_bytes
from robustlab.data.limits import check_pixels
from robustlab.errors import RobustLabError

if TYPE_CHECKING:
    from pydicom import Dataset

# Old files have no preamble, and start with their first tag.
_SIGNATURE = re.compile(
    rb".{128}DICM|\x02\0[\0\1]\0(UL|OB)|\x08\0[\0\5\x08\x16]\0.{2,3}\0", re.DOTALL
)
_FRAME_GROUPS = ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence")
_DISPLAY_GROUPS = ("PixelValueTransformationSequence", "FrameVOILUTSequence")


def is_dicom(head: bytes) -> bool:
    return _SIGNATURE.match(head) is not None


def decode_dicom(data: bytes) -> tuple[Numbers, bool]:
    """The first frame, and whether there are more."""
    from pydicom import pixels

    file = _open(data)
    if "Rows" not in file:
        raise RobustLabError("the DICOM file holds no image, or is cut short")
    check_pixels(file.Rows, file.Columns)
    if file.get("BurnedInAnnotation") == "YES":
        raise RobustLabError("its header says that patient details are burned into the image")
    syntax = file.file_meta.TransferSyntaxUID
    try:
        frame = pixels.pixel_array(file, index=0)
    except RuntimeError as error:
        raise RobustLabError(
            f"its {syntax.name} data cannot be decoded; save it uncompressed"
        ) from error
    if file.PhotometricInterpretation == "PALETTE COLOR":
        frame = pixels.apply_color_lut(frame, file)
    elif frame.ndim == 2:
        frame = _grey_levels(frame, file)
    return frame, int(file.get("NumberOfFrames") or 1) > 1


def _open(data: bytes) -> Dataset:
    import pydicom
    from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

    _silence_pydicom()
    file = pydicom.dcmread(io.BytesIO(data), force=True)
    if "TransferSyntaxUID" not in file.file_meta:
        is_implicit, _ = file.original_encoding
        syntax = ImplicitVRLittleEndian if is_implicit else ExplicitVRLittleEndian
        file.file_meta.TransferSyntaxUID = syntax
    file.setdefault("BitsStored", 32)  # floats have none, but a window needs some
    file.setdefault("PixelRepresentation", 0)
    # Enhanced files keep their rescale and window with the frames.
    for frames in filter(None, map(file.get, _FRAME_GROUPS)):
        for group in filter(None, map(frames[0].get, _DISPLAY_GROUPS)):
            file.update(group[0])
    return file


def _grey_levels(frame: Numbers, file: Dataset) -> Numbers:
    """Rescale, then the first window or else the image's own range, then inversion."""
    from pydicom import pixels

    values = pixels.apply_modality_lut(frame, file)
    black, white = float(values.min()), float(values.max())
    if tables := file.get("VOILUTSequence"):
        values = pixels.apply_voi(values.round().astype(np.int64), file)
        black, white = 0, 2 ** tables[0].LUTDescriptor[2] - 1
    elif file.get("WindowWidth") and file.get("WindowCenter") is not None:
        with np.errstate(over="ignore"):
            values = pixels.apply_windowing(values, file)
            black, white = pixels.apply_windowing(np.array([-1e30, 1e30]), file)
    elif values.dtype == np.uint8 and file.BitsStored == 8:
        black, white = 0, 255
    levels = to_bytes(values, black, white if white != black else black + 1)
    is_negative = file.PhotometricInterpretation == "MONOCHROME1"
    return ~levels if is_negative or file.get("PresentationLUTShape") == "INVERSE" else levels


@cache
def _silence_pydicom() -> None:
    """Its warnings quote the values of tags, which may be a patient's."""
    import pydicom

    warnings.filterwarnings("ignore", module="pydicom")
    pydicom.config.logger.propagate = False
