"""A volume as the files of a DICOM series."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from osteoplan.geometry.arrays import unit
from osteoplan.geometry.volume import Volume

STUDY, FRAME = uid.generate_uid(), uid.generate_uid()


def decimals(values: Iterable[float]) -> list[str]:
    """Numbers short enough for a decimal string."""
    return [f"{value:.6f}" for value in values]


def ct_slices(volume: Volume, **tags: Any) -> Iterator[Dataset]:
    """One data set for each last index, stored unsigned with an intercept, as most makers do."""
    across, down, step = volume.voxel_to_world[:3, :3].T
    series: dict[str, Any] = {
        "SOPClassUID": uid.CTImageStorage,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "Modality": "CT",
        "StudyInstanceUID": STUDY,
        "SeriesInstanceUID": uid.generate_uid(),
        "FrameOfReferenceUID": FRAME,
        "ImageOrientationPatient": decimals([*unit(across), *unit(down)]),
        "PixelSpacing": decimals(volume.spacing_mm[[1, 0]]),
        "SliceThickness": f"{abs(step @ unit(np.cross(across, down))):.4f}",
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
    }
    for k in range(volume.values.shape[2]):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        stored = (volume.values[:, :, k].T.round().clip(-1024, 3071) + 1024).astype("<u2")
        dataset.set_pixel_data(stored, "MONOCHROME2", 16)
        dataset.InstanceNumber = k + 1
        dataset.ImagePositionPatient = decimals(volume.voxel_to_world[:3, 3] + k * step)
        for keyword, value in (series | tags).items():
            setattr(dataset, keyword, value)
        yield dataset
