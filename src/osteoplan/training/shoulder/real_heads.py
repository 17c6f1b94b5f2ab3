"""Real heads as training cubes, pseudo-labelled by the models that a training starts from."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from osteoplan.datasets.scans import training_scans
from osteoplan.geometry.arrays import Array, affine, ramp, transform, unit
from osteoplan.geometry.crops import AIR_HU, window
from osteoplan.geometry.filters import smooth_noise
from osteoplan.geometry.shapes import spread_directions
from osteoplan.geometry.surface import distance_field
from osteoplan.geometry.volume import Volume, centred_grid
from osteoplan.phantom.shoulder.cube import CUBE, MIDDLE, Phantom
from osteoplan.phantom.shoulder.disease import MUSCLE_HU
from osteoplan.shoulder.humerus.bone import Humerus
from osteoplan.shoulder.options import ShoulderOptions
from osteoplan.shoulder.pipeline import run
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM

THIN_MM = 1.5  # thinner slices may be resampled along any direction
MIN_SEEN = 0.8  # of the atlas; the surface of a head that is cut off can run into the glenoid
FIELD = (112, 112, 112)


@dataclass(frozen=True, eq=False)
class RealHead:
    """The part of an axial scan round one head, with its pseudo-label."""

    image: Volume
    distance: Volume
    world_to_bone: Array
    center_mm: Array  # of the articular marginal plane, in the bone frame
    normal: Array

    @classmethod
    def of(cls, scan: Volume, humerus: Humerus) -> Self:
        """Label a head with its measured surface, less the ripple that thick slices leave."""
        head, plane = humerus.head, humerus.plane
        grid = centred_grid(head.center_mm, np.eye(3), FIELD, 1.0)
        distance = distance_field(humerus.mesh, grid, FIELD)
        if scan.spacing_mm[2] > THIN_MM:
            near = np.abs(distance.values) < 8
            points = transform(grid, np.argwhere(near))
            share = ramp(plane.heights_mm(points), -1, 4) * (head.residuals_mm(points) < 9)
            smooth = _smooth_joint_mm(humerus, unit(scan.voxel_to_world[:3, 2]), points)
            distance.values[near] += share * (smooth - distance.values[near])
        linear = humerus.fit.axes.T * RADIUS_MM / head.radius_mm
        world_to_bone = affine(linear, -linear @ head.center_mm)
        return cls(
            window(scan, head.center_mm + 85 * spread_directions(50)),
            distance,
            world_to_bone,
            transform(world_to_bone, plane.center_mm),
            unit(linear @ plane.normal),
        )

    @property
    def is_thin(self) -> bool:
        """Whether its slices are thin."""
        return bool(self.image.spacing_mm[2] <= THIN_MM)

    def phantom(self, rng: Generator) -> Phantom:
        """The head posed, sized, warped and mineralised anew. Thick slices stay whole planes."""
        stretch = np.eye(3) + rng.normal(0, 0.025, (3, 3))
        middle = np.linalg.inv(self.world_to_bone)[:3, 3] + rng.normal(0, 4, 3)
        if self.is_thin:
            step, size = 1, np.cbrt(abs(np.linalg.det(self.world_to_bone))) * rng.uniform(0.78, 1.2)
            linear = Rotation.random(rng=rng).as_matrix() @ stretch / size
            voxel_to_world = centred_grid(middle, linear, CUBE, 1.0)
        else:
            spacing = self.image.spacing_mm
            step = int(np.clip(np.rint(spacing[2] * rng.uniform(0.83, 1.2)), 2, 5))
            stretch[2], stretch[:, 2] = np.eye(3)[2], np.eye(3)[2]
            spin = Rotation.from_euler("z", rng.uniform(0, 7)).as_matrix()
            linear = (spin @ stretch * spacing[2] / step) / spacing[:, None]
            start = self.image.to_voxel(middle) - linear @ MIDDLE
            voxel_to_world = self.image.voxel_to_world @ affine(linear, np.rint(start))
        index, warp_mm = np.indices(CUBE, np.float32), rng.uniform(0, 1.2)
        for axis in range(3 if self.is_thin else 2):
            index[axis] += warp_mm * smooth_noise(rng, CUBE, 22)
        points = transform(voxel_to_world, np.moveaxis(index, 0, -1))
        hu, distance = (field.sample(points, np.nan) for field in (self.image, self.distance))
        density = np.exp(rng.normal(0, 0.2) + rng.uniform(0, 0.25) * smooth_noise(rng, CUBE, 14))
        hu += (density - 1) * np.maximum(hu - MUSCLE_HU, 0) * np.nan_to_num(ramp(distance, 4, 2))
        known = ~np.isnan(hu) & (hu > AIR_HU / 2) | (distance > 4) & ~np.isnan(hu)
        return Phantom(
            np.nan_to_num(hu, nan=AIR_HU),
            np.nan_to_num(distance / np.cbrt(abs(np.linalg.det(voxel_to_world)))),
            np.zeros(CUBE, np.float32),
            np.zeros(CUBE, bool),
            known & ~np.isnan(distance),
            self.world_to_bone @ voxel_to_world,
            self.center_mm,
            self.normal,
            step,
        )


def real_heads(folder: Path, models: Path | None) -> list[RealHead]:
    """The heads of the `train` scans in a folder, as `models` measure them."""
    return [
        RealHead.of(scan, humerus)
        for scan, _ in training_scans(folder, "native")
        for humerus in run(scan, ShoulderOptions(bone="humerus", models=models)).humeri
        if humerus.match.seen.mean() > MIN_SEEN
    ]


def _smooth_joint_mm(humerus: Humerus, slice_normal: Array, points_mm: Array) -> Array:
    """Distance to a sphere with cubic departures, fitted mostly where the slices cross it."""
    head = humerus.head

    def terms(points: Array) -> Array:
        ways = unit(points - head.center_mm)
        powers = [p for n in range(4) for p in itertools.combinations_with_replacement(range(3), n)]
        return np.column_stack([ways[:, p].prod(axis=1) for p in powers])

    joint = humerus.joint_mm
    weights = 1.15 - (unit(joint - head.center_mm) @ slice_normal) ** 2
    design = terms(joint)
    ridge = np.diag(np.r_[np.zeros(4), np.full(16, 5e-4 * weights.sum())])
    weighted = design.T * weights
    fitted = np.linalg.solve(weighted @ design + ridge, weighted @ head.residuals_mm(joint))
    return head.residuals_mm(points_mm) - terms(points_mm) @ fitted
