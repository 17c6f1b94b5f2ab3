"""A voxel grid that knows where it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from osteoplan.geometry.arrays import Array, affine, transform


@dataclass(frozen=True, eq=False)
class Volume:
    """Values on a grid, in any axis order, mirrored or sheared.

    `voxel_to_world` maps the index (i, j, k) of a voxel's centre to millimetres. For an image
    the world is the DICOM patient frame, LPS.
    """

    values: Array  # (I, J, K)
    voxel_to_world: Array  # (4, 4)

    @classmethod
    def empty(cls, voxel_to_world: Array, shape: tuple[int, ...]) -> Self:
        """A grid alone: its values are zeros that take no memory."""
        return cls(np.broadcast_to(np.uint8(0), shape), voxel_to_world)

    @property
    def spacing_mm(self) -> Array:
        """The length of a step along each index."""
        return np.linalg.norm(self.voxel_to_world[:3, :3], axis=0)

    @cached_property
    def world_to_voxel(self) -> Array:
        """The inverse of `voxel_to_world`."""
        return np.linalg.inv(self.voxel_to_world)

    def to_voxel(self, points_mm: Array) -> Array:
        """Fractional indices of (..., 3) world points."""
        return transform(self.world_to_voxel, points_mm)

    def depth_mm(self, points_mm: Array) -> Array:
        """How far (..., 3) points lie inside the outermost voxel faces; negative outside."""
        index = self.to_voxel(points_mm)
        across_mm = 1 / np.linalg.norm(self.world_to_voxel[:3, :3], axis=1)
        each = zip(np.moveaxis(index, -1, 0), self.values.shape, across_mm, strict=True)
        return np.min([np.minimum(at + 0.5, size - 0.5 - at) * mm for at, size, mm in each], axis=0)

    def sample(self, points_mm: Array, fill: float | None = None) -> Array:
        """Trilinear values at (..., 3) world points; past the edge, `fill` or else the edge's."""
        from scipy import ndimage  # a mesh needs no SciPy

        index = self.to_voxel(points_mm).reshape(-1, 3).T
        mode = "nearest" if fill is None else "constant"
        values = ndimage.map_coordinates(self.values, index, np.float32, 1, mode, fill or 0.0)
        return values.reshape(points_mm.shape[:-1])

    def resample(self, voxel_to_world: Array, shape: tuple[int, ...], fill: float) -> Self:
        """Trilinear values on another grid, `fill` where that lies outside this one."""
        from scipy import ndimage

        new_to_old = self.world_to_voxel @ voxel_to_world
        values = ndimage.affine_transform(
            self.values, new_to_old, output_shape=shape, output=np.float32, order=1, cval=fill
        )
        return type(self)(values, voxel_to_world)


def centred_grid(center_mm: Array, axes: Array, shape: tuple[int, ...], step_mm: float) -> Array:
    """The `voxel_to_world` of a grid round a point, its indices along the columns of `axes`."""
    linear = axes * step_mm
    return affine(linear, center_mm - linear @ ((np.array(shape) - 1) / 2))


def grid_points(voxel_to_world: Array, shape: tuple[int, ...]) -> Array:
    """The (*shape, 3) world positions of a grid's voxels."""
    return transform(voxel_to_world, np.moveaxis(np.indices(shape, dtype=np.float32), 0, -1))
