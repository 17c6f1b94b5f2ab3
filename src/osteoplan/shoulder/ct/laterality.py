"""Cross-check a bone's side, which comes from its shape, against the rest of the scan."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from osteoplan.anatomy import Bone, Side
from osteoplan.geometry.arrays import Array, transform
from osteoplan.geometry.crops import AIR_HU
from osteoplan.geometry.volume import Volume, grid_points
from osteoplan.shoulder.humerus.bone import LateralityConflict

TRUNK_REACH_MM = 220.0  # from a head to the midline
MIN_TRUNK_MM3 = 15_000  # of lung: more than the trachea in view, or any gas in the joint


def side_by_place(coarse: Volume, center_mm: Array, heads_mm: Sequence[Array]) -> Side | None:
    """The side of the body that a head is on: from the other head, else the lungs, else the skin.

    Returns:
        None if the scan shows none of them lying clearly to the left or right.
    """
    apart = [head - center_mm for head in heads_mm if np.linalg.norm(head - center_mm) > 150]
    if len(apart) == 1:
        inward = apart[0]
    else:
        offsets = _lung_mm(coarse) - center_mm
        offsets = offsets[np.linalg.norm(offsets, axis=1) < TRUNK_REACH_MM]
        if len(offsets) * coarse.spacing_mm.prod() < MIN_TRUNK_MM3:
            return _side_by_skin(coarse, center_mm)
        inward = offsets.mean(axis=0)
    if abs(inward[0]) < max(abs(inward[1]), 0.45 * np.linalg.norm(inward)):
        return None
    return "right" if inward[0] > 0 else "left"


def side_by_axis(center_mm: Array) -> Side | None:
    """The side, if the patient lay on the scanner's axis. Alone, it never refuses a side."""
    if not 80 < abs(center_mm[0]) < 260:
        return None
    return "left" if center_mm[0] > 0 else "right"


def _side_by_skin(coarse: Volume, center_mm: Array) -> Side | None:
    """The side by the scanner's axis, if the air beside the shoulder lies away from that axis."""
    offsets = grid_points(coarse.voxel_to_world, coarse.values.shape) - center_mm
    near = (np.linalg.norm(offsets, axis=-1) < 110) & ~np.isnan(coarse.values)
    outward, air = (
        offsets[near, 0] * np.sign(center_mm[0]),
        coarse.values[near] < _air_hu(coarse) + 100,
    )
    lateral, medial = air[outward > 35], air[outward < -35]
    if min(len(lateral), len(medial)) < 500 or lateral.mean() < max(0.3, 4 * medial.mean()):
        return None
    return side_by_axis(center_mm)


def _air_hu(coarse: Volume) -> float:
    """The value of air, which an uncalibrated scan shifts: a cliff steeper than any lung's."""
    dark = coarse.values[(coarse.values > AIR_HU + 5) & (coarse.values < -700)]
    levels = np.arange(AIR_HU, -840, 5)
    darker = np.searchsorted(np.sort(dark), [levels - 20, levels, levels + 20])
    below, above = np.diff(darker, axis=0)
    cliffs = (above > 0.1 * len(dark)) & (above > 15 * below)
    return float(levels[cliffs][-1] + 5) if cliffs.any() else AIR_HU


def _lung_mm(coarse: Volume) -> Array:
    """Points in dark regions that are denser than air and, unlike cushions, walled by ribs."""
    hu = coarse.values
    labels, count = ndimage.label(hu < -450)

    def share(regions: Array, where: Array) -> Array:
        return np.bincount(regions.ravel(), where.ravel(), count + 1) / np.bincount(
            regions.ravel(), minlength=count + 1
        ).clip(1)

    walls = ndimage.maximum_filter(labels, 5) * (hu >= -450)
    is_lung = (share(labels, hu < _air_hu(coarse) + 50) < 0.1) & (share(walls, hu > 150) > 0.04)
    lung = ndimage.minimum_filter((labels > 0) & is_lung[labels], 3)
    return transform(coarse.voxel_to_world, np.argwhere(lung))


def check_laterality(bone: Bone, shape: Side, place: Side | None, tagged: Side | None) -> None:
    """Refuse a bone whose shape contradicts its place in the body or the DICOM laterality."""
    for stated, evidence in (
        (place, "it lies on the patient's {}"),
        (tagged, "the DICOM laterality says {}"),
    ):
        if stated not in (None, shape):
            raise LateralityConflict(
                f"The bone has the shape of a {shape} {bone}, but {evidence.format(stated)}. The "
                "image may be mirrored or mislabelled. Export it again from the scanner's archive.",
                stated,
            )
