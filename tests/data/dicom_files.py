import io

import pydicom
from pydicom.dataset import Dataset, FileMetaDataset


def dicom(pixels, mode="MONOCHROME2", syntax=pydicom.uid.ExplicitVRLittleEndian, **tags):
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    file.PatientName, file.PatientID = "Doe^Jane", "P-4711"
    file.set_pixel_data(pixels, mode, 8 if pixels.itemsize == 1 else 12)
    if syntax.is_compressed:
        file.compress(pydicom.uid.RLELossless)
    file.file_meta.TransferSyntaxUID = syntax
    file.update(tags)
    file.save_as(saved := io.BytesIO(), enforce_file_format=True)
    return saved.getvalue()
