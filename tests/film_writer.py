"""Saves grey values as a DICOM radiograph."""

import numpy as np
from pydicom import Dataset, uid


def save_dicom(path, pixels, photometric="MONOCHROME2", syntax=None, **tags):
    dataset = Dataset()
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.Modality, dataset.PatientName = "DX", "Film^Secret"
    dataset.set_pixel_data(np.ascontiguousarray(pixels), photometric, 8 * pixels.itemsize)
    dataset.update(tags)
    if syntax:
        dataset.compress(syntax)
    dataset.save_as(path, enforce_file_format=True)
    return path
