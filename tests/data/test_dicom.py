"""DICOM: the picture that a viewer shows, and nothing about the patient."""

import numpy as np
import pydicom
import pytest
from pydicom.dataset import Dataset

from robustlab.data import read_image, summarise
from robustlab.errors import RobustLabError
from tests.data.dicom_files import dicom
from tests.data.making import noise, opened, put

RAMP = np.array([[0, 1000, 1020, 1040, 1100, 4000]], np.uint16)
WINDOW = {"RescaleSlope": 2, "RescaleIntercept": -2000, "WindowCenter": 50.5, "WindowWidth": 101}
WINDOWED = [0, 0, 102, 204, 255, 255]


def item(**tags):
    made = Dataset()
    made.update(tags)
    return [made]


@pytest.mark.parametrize(
    ("options", "levels"),
    [
        ({}, [0, 64, 65, 66, 70, 255]),
        (WINDOW, WINDOWED),
        (WINDOW | {"syntax": pydicom.uid.RLELossless}, WINDOWED),
        (WINDOW | {"WindowCenter": [50.5, 900], "WindowWidth": [101, 50]}, WINDOWED),
        (WINDOW | {"mode": "MONOCHROME1"}, [255 - level for level in WINDOWED]),
        (WINDOW | {"RescaleSlope": -2, "RescaleIntercept": 2100}, [255, 255, 153, 51, 0, 0]),
        (
            {
                "SharedFunctionalGroupsSequence": item(
                    FrameVOILUTSequence=item(WindowCenter=1025.5, WindowWidth=51)
                )
            },
            WINDOWED,
        ),
    ],
)
def test_rescale_window_and_inversion(options, levels):
    assert read_image(dicom(RAMP, **options)).ravel().tolist() == levels


def test_colour_and_eight_bit_grey_are_kept():
    image = noise(1, (4, 5, 3))[0] // 2
    assert np.array_equal(read_image(dicom(image, "RGB")), image)
    assert np.array_equal(read_image(dicom(image[..., 0].copy())), image[..., :1])


def test_a_file_without_a_preamble():
    assert read_image(dicom(RAMP, **WINDOW)[132:]).ravel().tolist() == WINDOWED


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (dicom(RAMP)[:-4], "cut short"),
        (dicom(RAMP)[:200], "cut short"),
        (dicom(RAMP, Rows=60_000, Columns=60_000), "over the limit"),
        (dicom(RAMP, syntax=pydicom.uid.JPEGLSLossless), "JPEG-LS.*save it uncompressed"),
        (dicom(RAMP, BurnedInAnnotation="YES"), "burned into"),
    ],
    ids=range(5),
)
def test_a_file_that_is_left_out_names_the_cause(data, cause):
    with pytest.raises(RobustLabError, match=cause):
        read_image(data)


def test_a_folder_says_nothing_of_its_patients(tmp_path):
    for n, frames in enumerate(noise(8, (2, 12, 12))):
        put(tmp_path / "ab"[n % 2] / f"IM{n}", dicom(frames if n == 3 else frames[0]))
    put(tmp_path / "a" / "cut.dcm", dicom(RAMP)[:-4])
    dataset = opened(tmp_path)
    assert (len(dataset), len(dataset.skipped)) == (8, 1)
    assert "several: 1, such as b/IM3" in dataset.notes[0]
    everything = repr((summarise(dataset).as_json(), dataset.spec))
    assert "Doe" not in everything and "4711" not in everything
