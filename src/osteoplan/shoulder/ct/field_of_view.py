"""What a CT really shows: its field of view, less padding and missing slices."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import ndimage

from osteoplan.geometry.arrays import Array, affine, ramp, transform, unit
from osteoplan.geometry.crops import AIR_HU, crop, window
from osteoplan.geometry.shapes import spread_directions
from osteoplan.geometry.surface import Surface
from osteoplan.geometry.volume import Volume, grid_points
from osteoplan.io.scan import PADDING_HU, CtScan

BLANK_HU = -700  # bone and the tissue on it are never this dark
CLEARANCE_MM = 0.8  # half a voxel of the segmentation: nearer an edge, its surface is the cut's
BEYOND_MM = 2.5  # past the blur between a bone and the air that cuts it, yet under the skin
# An edge darkens half of this ring round a point, and a streak or a bubble of gas far less.
RING_MM = 7 * spread_directions(24)
MIN_DARK_SHARE = 0.25
MUSCLE_HU, USUAL_MUSCLE_HU = 50, (0, 110)  # from fatty to enhanced; beyond, the scale is shifted
THIN_CORTEX_HU = 300  # what the cortex of a head reads at clinical resolution
DRY_GAIN = 0.58  # air to 30 HU, with cortex of 1,500 HU unchanged


@dataclass(frozen=True, eq=False)
class FieldOfView:
    """A scan together with the other series of its frame of reference."""

    scan: CtScan
    offset_hu: float = 0.0  # what an uncalibrated scan adds to every value
    zero_is_blank: bool = False  # resampling's usual fill; unless the bone lies all in zeros

    @cached_property
    def volumes(self) -> tuple[Volume, ...]:
        """The chosen series first, then the others, each decoded once."""
        return (self.scan.volume, *self.scan.companions)

    @cached_property
    def _paddings(self) -> list[Volume | None]:
        return [_depth_in_padding(volume) for volume in self.volumes]

    @property
    def slice_step_mm(self) -> Array:
        """The vector across one slice."""
        volume = self.scan.volume
        return unit(volume.world_to_voxel[volume.spacing_mm.argmax(), :3]) * self.scan.slice_mm

    def dense_mm3(self, center_mm: Array, reach_mm: float, hu: float) -> float:
        """The volume above `hu` in a ball."""
        block = window(self.scan.volume, center_mm + reach_mm * spread_directions(50), margin=0)
        points_mm = transform(block.voxel_to_world, np.argwhere(block.values > hu))
        inside = np.linalg.norm(points_mm - center_mm, axis=1) < reach_mm
        return float(inside.sum() * abs(np.linalg.det(block.voxel_to_world)))

    def in_gap(self, points_mm: Array) -> Array:
        """Which (..., 3) points lie in a run of missing slices."""
        inside = np.zeros(points_mm.shape[:-1], bool)
        for gap in self.scan.gaps:
            along = points_mm @ gap.normal
            inside |= (along > gap.low_mm) & (along < gap.high_mm)
        return inside

    def depth_mm(self, points_mm: Array) -> Array:
        """How far (..., 3) points lie inside the reconstructed region; negative outside."""
        depths = [volume.depth_mm(points_mm) for volume in self.volumes]
        for index, padding in enumerate(self._paddings):
            if padding is not None:
                depths[index] = np.minimum(depths[index], padding.sample(points_mm))
        for gap in self.scan.gaps:
            along = points_mm @ gap.normal
            depths[0] = np.minimum(depths[0], np.maximum(gap.low_mm - along, along - gap.high_mm))
        return np.maximum.reduce(depths)

    def blank(self, points_mm: Array) -> Array:
        """Which (..., 3) points of a bone lie in a region that was padded or blanked."""
        volume = self.scan.volume

        def is_fill(points: Array) -> Array:
            hu = volume.sample(points)
            return (hu < BLANK_HU) | (hu == 0) & self.zero_is_blank

        dark = is_fill(points_mm)
        if dark.any():
            points = points_mm[dark]
            around = is_fill(points[:, None] + RING_MM).mean(axis=1)
            dark[dark] = (around >= MIN_DARK_SHARE) & (volume.depth_mm(points) > 0)
        return dark

    def seen(self, points_mm: Array) -> Array:
        """Which points of a bone were imaged, clear of any edge."""
        return (self.depth_mm(points_mm) > CLEARANCE_MM) & ~self.blank(points_mm)

    def shows(self, surface: Surface) -> Array:
        """Which points of a surface are the bone's own, and not on the face that an edge cut."""
        outside = surface.points_mm + BEYOND_MM * surface.normals
        return self.seen(surface.points_mm) & ~self.blank(outside)

    def sample(self, points_mm: Array) -> Array:
        """Hounsfield units at (..., 3) points, from the first series that holds each."""
        hu, missing = self.scan.volume.sample(points_mm), np.ones(points_mm.shape[:-1], bool)
        for before, volume in pairwise(self.volumes):
            missing &= before.depth_mm(points_mm) < 0
            held = missing & (volume.depth_mm(points_mm) >= 0)
            hu[held] = volume.sample(points_mm[held])
        return hu

    def crop(self, voxel_to_world: Array, shape: tuple[int, ...]) -> Array:
        """Hounsfield units on a cubic grid, NaN where no series has any."""
        hu = crop(self.scan.volume, voxel_to_world, shape)
        if self.scan.gaps:
            hu[self.in_gap(grid_points(voxel_to_world, shape))] = np.nan
        for volume in self.volumes[1:]:
            if np.isnan(hu).any():
                hu = np.where(np.isnan(hu), crop(volume, voxel_to_world, shape), hu)
        return hu

    def round_head(self, center_mm: Array) -> "FieldOfView":
        """This field of view, suited to the head there: a bare specimen, or on a shifted scale."""
        volume, ways = self.scan.volume, spread_directions(100)
        around = center_mm + 33 * ways
        around = around[self.depth_mm(around) > 0]
        hu = volume.sample(around)
        # A patient's head is covered by the deltoid; a bare one has only its shaft beside it.
        if len(around) < 20 or np.mean(hu < BLANK_HU) < 0.75:
            soft = hu[(np.abs(hu) < 250) & (hu != 0)]
            level = float(np.percentile(soft, 70)) if len(soft) >= 20 else MUSCLE_HU
            usual = USUAL_MUSCLE_HU[0] < level < USUAL_MUSCLE_HU[1]
            offset_hu = 0 if usual else level - MUSCLE_HU
            return replace(self, offset_hu=offset_hu, zero_is_blank=len(soft) > np.sum(hu == 0))
        has_marrow = np.median(volume.sample(center_mm + 10 * ways)) > -200
        covered = _in_tissue(volume) if has_marrow else immersed(volume)
        return FieldOfView(replace(self.scan, volume=covered, companions=()))


def is_dry(coarse: Volume) -> bool:
    """Whether a scan may be of a dry bone: what is not air has little of soft tissue's density."""
    hu = coarse.values
    return bool(np.sum(np.abs(hu) < 120) < 0.25 * np.sum(hu > -900))


def immersed(volume: Volume) -> Volume:
    """A dry bone's scan as it would be with soft tissue in place of the air in and round it."""
    wet = 30 + (volume.values - np.float32(AIR_HU)) * np.float32(DRY_GAIN)
    return replace(volume, values=np.where(volume.values <= PADDING_HU, PADDING_HU, wet))


def _in_tissue(volume: Volume) -> Volume:
    """A fresh specimen's scan with soft tissue in place of the air round it, edges included."""
    hu = volume.values
    beside_air = ndimage.binary_dilation(hu < -300) & (hu > PADDING_HU)
    air_share = ramp(hu.astype(np.float32), THIN_CORTEX_HU, AIR_HU) * beside_air
    return replace(volume, values=hu + air_share * np.float32(30 - AIR_HU))


def _depth_in_padding(volume: Volume) -> Volume | None:
    """The signed distance to padding that is the same on every slice, as one slice; else None."""
    for axis in (2, 1, 0):
        slices = np.moveaxis(volume.values, axis, 2)
        first, middle, last = (slices[..., k] <= PADDING_HU for k in (0, slices.shape[2] // 2, -1))
        padded = first & middle & last
        if padded.any() and padded.sum() > 0.9 * middle.sum() and not padded.all():
            order = [*(a for a in range(3) if a != axis), axis]
            step = volume.spacing_mm[order[:2]]
            inside, outside = (ndimage.distance_transform_edt(m, step) for m in (~padded, padded))
            depth = inside - outside + np.where(padded, 0.5, -0.5) * step.mean()
            grid = volume.voxel_to_world @ affine(np.eye(3)[:, order], np.zeros(3))
            return Volume(depth[..., None].astype(np.float32), grid)
    return None
