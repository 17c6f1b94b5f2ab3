"""The head's surface as a map of radii, along rays from a point inside it.

The map is azimuthal and equidistant, with its pole near the top of the bone. It turns with the
bone, so a network that reads it needs no notion of pose.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from osteoplan.geometry.arrays import Array, basis, unit
from osteoplan.geometry.crops import channels, smoothed, window
from osteoplan.geometry.volume import Volume
from osteoplan.shoulder.ct.field_of_view import FieldOfView
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM
from osteoplan.shoulder.shape_model.fit import Fit

SIZE = 64
SPAN = np.radians(135)  # from the pole to the middle of the map's edge
DEPTHS_MM = np.arange(-6.5, 5.1, 0.5)
CHANNELS = 2 * len(DEPTHS_MM) + 7
REACH = np.linspace(0.3, 1.7, 22)  # in head radii
FINEST_MM = 1.0  # finer scans are averaged to this, which is what the networks were trained on


@dataclass(frozen=True, eq=False)
class Rays:
    """A fan of SIZE × SIZE rays."""

    origin_mm: Array
    axes: Array  # columns: medial, posterior, pole
    radius_mm: float

    @classmethod
    def of(cls, center_mm: Array, radius_mm: float, normal: Array, up: Array, back: Array) -> Self:
        """The fan for a head, given its plane's normal and the bone's up and posterior ways."""
        axes = basis(3 * up + normal, normal)
        axes[:, 1] *= np.sign(axes[:, 1] @ back)
        return cls(center_mm - 0.25 * radius_mm * normal, axes, radius_mm)

    @classmethod
    def of_fit(cls, fit: Fit) -> Self:
        """The fan that a rough fit aims."""
        _, back, up = fit.axes.T
        return cls.of(fit.atlas_to_world[:3, 3], RADIUS_MM * fit.scale, fit.plane.normal, up, back)

    @cached_property
    def directions(self) -> Array:
        """(SIZE, SIZE, 3) unit vectors."""
        u, v = np.meshgrid(*[np.linspace(-SPAN, SPAN, SIZE)] * 2, indexing="ij")
        polar = np.hypot(u, v)
        spread = np.sin(np.minimum(polar, 2.7)) / polar
        return np.stack([u * spread, v * spread, np.cos(np.minimum(polar, 2.7))], -1) @ self.axes.T

    def points(self, radii_mm: Array) -> Array:
        """World points at (SIZE, SIZE, K) distances along the rays."""
        return self.origin_mm + self.directions[:, :, None] * radii_mm[..., None]

    def surface(self, radii_mm: Array) -> Array:
        """The (SIZE, SIZE, 3) points at one distance along each ray."""
        return self.points(radii_mm[..., None])[:, :, 0]

    def image(self, view: FieldOfView, radii_mm: Array) -> Volume:
        """The part of a scan that the profiles near a surface read."""
        reach = self.points(radii_mm[..., None] + DEPTHS_MM[[0, -1]])
        image = smoothed(window(view.scan.volume, reach, margin=6), FINEST_MM)
        return replace(image, values=image.values - view.offset_hu)

    def cast(self, distance: Volume) -> Array:
        """How far each ray runs before it first leaves the bone, at most to the end of `REACH`."""
        steps = REACH * self.radius_mm
        values = self._sample(distance, steps)[0]
        # Where the scan ends short of the origin, a ray has first to reach the bone.
        entered = (values < 0).argmax(axis=-1)[..., None]
        values = np.where(np.arange(len(steps)) <= entered, np.minimum(values, -1e-3), values)
        values[..., -1] = np.maximum(values[..., -1], 1e-3)
        first = (values > 0).argmax(axis=-1)[..., None]
        before, after = (np.take_along_axis(values, first - k, -1)[..., 0] for k in (1, 0))
        return steps[first[..., 0]] - (steps[1] - steps[0]) * after / (after - before)

    def trust(self, radii_mm: Array) -> Array:
        """From 1 where rays meet the surface squarely to 0 where they graze or leave the map."""
        points = self.surface(radii_mm)
        normals = unit(np.cross(*np.gradient(points, axis=(0, 1))))
        facing = ndimage.minimum_filter(np.abs((normals * self.directions).sum(axis=-1)), 3)
        polar = np.arccos(self.directions @ self.axes[:, 2])
        reached = np.clip((REACH[-2] - radii_mm / self.radius_mm) / 0.1, 0, 1)
        return np.clip((facing - 0.35) / 0.2, 0, 1) * np.clip((SPAN - polar) / 0.15, 0, 1) * reached

    def profiles(self, image: Volume, radii_mm: Array) -> Array:
        """The network's input: the image along each ray near a surface, and its shape."""
        hu, index = self._sample(image, radii_mm[..., None] + DEPTHS_MM)
        for along, size in zip(index, image.values.shape, strict=True):
            hu[np.abs(along - (size - 1) / 2) > size / 2] = np.nan
        windows = channels(np.moveaxis(hu, -1, 0)).reshape(-1, SIZE, SIZE)
        relief = radii_mm - ndimage.gaussian_filter(radii_mm, 2.5)
        shape = [4 * (radii_mm / self.radius_mm - 1.1), np.clip(relief, -3, 3)]
        chart = np.indices((SIZE, SIZE)) * 2 / (SIZE - 1) - 1
        extras = [*shape, *self._slicing(image, radii_mm), *chart]
        return np.concatenate([windows, np.array(extras, np.float32)])

    def _sample(self, volume: Volume, radii_mm: Array) -> tuple[Array, Array]:
        """Trilinear values at (..., K) distances along the rays, and their (3, ...) indices."""
        steps = np.moveaxis(self.directions @ volume.world_to_voxel[:3, :3].T, -1, 0)
        index = volume.to_voxel(self.origin_mm)[:, None, None, None] + steps[..., None] * radii_mm
        values = ndimage.map_coordinates(volume.values, index, np.float32, order=1, mode="nearest")
        return values, index

    def _slicing(self, image: Volume, radii_mm: Array) -> list[Array]:
        """How steeply each ray crosses the slices, and where between two it meets the surface.

        Interpolation between thick slices ripples a round surface in step with them.
        """
        axis = image.spacing_mm.argmax()
        coarse = max(image.spacing_mm[axis] - 1.5, 0) / 2.5
        across = self.directions @ unit(image.world_to_voxel[axis, :3])
        phase = 2 * np.pi * image.to_voxel(self.surface(radii_mm))[..., axis]
        return [
            coarse * v for v in (across**2, np.abs(across) * np.cos(phase), across * np.sin(phase))
        ]

    def lookup(self, chart: Array, points_mm: Array) -> Array:
        """A (SIZE, SIZE) map's values in the directions of (N, 3) points."""
        local = unit(points_mm - self.origin_mm) @ self.axes
        flat = unit(local[:, :2]) * np.arccos(np.clip(local[:, 2:], -1, 1))
        index = (flat / SPAN + 1) * (SIZE - 1) / 2
        return ndimage.map_coordinates(chart, index.T, order=1, mode="nearest")
