"""DICOM headers: where each slice lies, and how its values become Hounsfield units."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydicom import Dataset
from pydicom.datadict import keyword_dict
from pydicom.filereader import read_partial
from pydicom.tag import BaseTag, Tag

from osteoplan.geometry.arrays import Array
from osteoplan.io.dicom.files import File
from osteoplan.io.failures import parsing
from osteoplan.io.formats import DICOM_PREFIX, is_dicom
from osteoplan.io.limits import check_grid

KEYWORDS = """
    ImageType SOPInstanceUID Modality SeriesDescription BodyPartExamined PatientName PatientID
    SliceThickness ConvolutionKernel StudyInstanceUID SeriesInstanceUID SeriesNumber
    AcquisitionNumber InstanceNumber ImagePositionPatient ImageOrientationPatient
    FrameOfReferenceUID Laterality ImageLaterality SamplesPerPixel PhotometricInterpretation
    NumberOfFrames Rows Columns PixelSpacing BitsAllocated BitsStored PixelRepresentation
    PixelPaddingValue RescaleIntercept RescaleSlope SharedFunctionalGroupsSequence
    PerFrameFunctionalGroupsSequence PlanePositionSequence PlaneOrientationSequence
    PixelMeasuresSequence PixelValueTransformationSequence FrameContentSequence
    FrameAcquisitionNumber FrameAnatomySequence FrameLaterality
    PatientOrientation ViewPosition ImagerPixelSpacing PixelAspectRatio PlanarConfiguration
"""
TAGS = {keyword: Tag(keyword) for keyword in KEYWORDS.split()}
PIXEL_DATA = keyword_dict["PixelData"]
NOT_IMAGE_GROUPS = {0x0004, 0x3006, 0x300A}  # DICOMDIR, RT structures and plans: long to parse
CT_CLASSES = {"1.2.840.10008.5.1.4.1.1.2" + kind for kind in ("", ".1", ".2")}
SIDES: dict[str, Literal["left", "right"]] = {"L": "left", "R": "right"}


@dataclass(frozen=True, eq=False)
class Frame:
    """One slice: a whole file, or one frame of a multi-frame file."""

    image: "Image"
    index: int
    position_mm: Array  # (3,) of the first pixel, in LPS
    grid: tuple[float, ...]  # along a row (3), down a column (3), row and column spacing
    thickness_mm: float
    slope: float
    intercept: float
    acquisition: str
    order: tuple[float, int]  # as numbered by the scanner
    laterality: Literal["left", "right"] | None


@dataclass(frozen=True, eq=False)
class Image:
    """A file with pixel data, of which only the header has been read."""

    file: File
    header: Dataset
    shape: tuple[int, int, int]  # frames, rows, columns
    pixel_offset: int  # of the value of the pixel data
    modality: str

    def text(self, keyword: str) -> str:
        """A tag's text, or nothing."""
        return _text(self.header, keyword)

    def numbers(self, keyword: str) -> list[float]:
        """A tag's numbers, if it has any."""
        return _numbers(self.text(keyword))

    @property
    def is_scout(self) -> bool:
        """Whether it is a localizer or a picture, and so no part of a volume."""
        colour = not self.text("PhotometricInterpretation").startswith("MONOCHROME")
        return colour or "LOCALIZER" in self.text("ImageType").upper()

    def frames(self) -> Iterator[Frame]:
        """The slices that state their place in the patient."""
        if self.is_scout:
            return
        check_grid(self.file.name, self.shape)
        with parsing(self.file.name, "DICOM"):
            shared = _items(self.header, "SharedFunctionalGroupsSequence")
            each = _items(self.header, "PerFrameFunctionalGroupsSequence")
            groups = [[own, *shared] for own in each] or [shared]
            if len(groups) == self.shape[0]:
                yield from filter(None, (self._frame(*item) for item in enumerate(groups)))

    def _frame(self, index: int, groups: list[Dataset]) -> Frame | None:
        def text(macro: str, keyword: str) -> str:
            items = (item for group in groups for item in _items(group, macro))
            return next(filter(None, (_text(i, keyword) for i in items)), "") or self.text(keyword)

        def numbers(macro: str, keyword: str) -> list[float]:
            return _numbers(text(macro, keyword))

        position = numbers("PlanePositionSequence", "ImagePositionPatient")
        orientation = numbers("PlaneOrientationSequence", "ImageOrientationPatient")
        spacing = numbers("PixelMeasuresSequence", "PixelSpacing")
        if (len(position), len(orientation), len(spacing)) != (3, 6, 2) or not any(orientation):
            return None
        if not np.isfinite([*position, *orientation, *spacing]).all() or min(spacing) <= 0:
            raise ValueError("its position or pixel size is not a usable number")
        side = text("FrameAnatomySequence", "FrameLaterality") or self.text("ImageLaterality")
        return Frame(
            self,
            index,
            np.array(position),
            (*orientation, *spacing),
            (numbers("PixelMeasuresSequence", "SliceThickness") or [0])[0],
            (numbers("PixelValueTransformationSequence", "RescaleSlope") or [1])[0],
            (numbers("PixelValueTransformationSequence", "RescaleIntercept") or [0])[0],
            text("FrameContentSequence", "FrameAcquisitionNumber")
            or self.text("AcquisitionNumber"),
            ((self.numbers("InstanceNumber") or [0])[0], index),
            SIDES.get(side) or SIDES.get(self.text("Laterality")),
        )


def read_image(file: File) -> Image | None:
    """The header of a DICOM image; `None` for any other file."""
    with file.open() as stream:
        if not is_dicom(stream.read(DICOM_PREFIX.stop)):
            return None
        stream.seek(0)
        header = read_partial(stream, _is_past_header, force=True, specific_tags=[*TAGS.values()])
        start = stream.tell()
        is_ct = header.file_meta.get("MediaStorageSOPClassUID") in CT_CLASSES
        modality = _text(header, "Modality").upper() or ("CT" if is_ct else "")
        if stream.read(4) not in (b"\xe0\x7f\x10\x00", b"\x7f\xe0\x00\x10"):
            if is_ct:
                raise EOFError("it ends before its pixels")
            return None
        count = int(_text(header, "NumberOfFrames") or 1) or 1
        offset = start + (8 if header.original_encoding[0] else 12)  # implicit VR, or explicit
        return Image(file, header, (count, header.Rows, header.Columns), offset, modality)


def _is_past_header(tag: BaseTag, _vr: str | None, _length: int) -> bool:
    return int(tag) >= PIXEL_DATA or tag >> 16 in NOT_IMAGE_GROUPS


def _items(dataset: Dataset, keyword: str) -> list[Dataset]:
    return list(dataset[TAGS[keyword]].value) if TAGS[keyword] in dataset else []


def _text(dataset: Dataset, keyword: str) -> str:
    """A value as stored. Skipping pydicom's conversions halves the time that headers take."""
    element = dataset.get_item(TAGS[keyword], keep_deferred=True)
    if element is None or element.value is None:
        return ""
    value = element.value
    return value.decode("latin-1").strip("\0 ") if isinstance(value, bytes) else str(value)


def _numbers(text: str) -> list[float]:
    return [float(word.replace(",", ".")) for word in text.split("\\") if word.strip()]
