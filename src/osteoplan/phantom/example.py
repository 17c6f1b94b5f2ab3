"""A whole bone made from the atlas, and the demo's CT of it. Neither is any one person's."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from osteoplan.geometry.arrays import Array, affine
from osteoplan.geometry.shapes import Disc, rotation
from osteoplan.geometry.volume import Volume, grid_points
from osteoplan.io.read3d import from_volume
from osteoplan.io.scan import CtScan
from osteoplan.phantom.bones import Bone
from osteoplan.phantom.scanner import Scanner
from osteoplan.phantom.scans import render
from osteoplan.shoulder.atlas import DEPTH_MM, Atlas
from osteoplan.shoulder.models import Models
from osteoplan.shoulder.segment import isosurface

STEP_MM = 1.5
ELBOW_MM = 292.0
RETROVERSION_DEG = 25.0


def atlas_bone(atlas: Atlas) -> Bone:
    """The atlas's mean, on a straight shaft with a stylised elbow, beside a stylised scapula."""
    grid = affine(np.eye(3) * STEP_MM, [-45, -36, -ELBOW_MM - 26])
    points = grid_points(grid, (55, 48, 234))
    top = points[0, 0, :, 2] > 2 - DEPTH_MM
    neck = _atlas_distance(atlas, points[:, :, top])
    below = (2 - DEPTH_MM - points[0, 0, ~top, 2]).astype(float)
    shaft = neck[:, :, :1] + 2 * (1 - np.exp(-below / 15))
    shaft = np.maximum(shaft, -ELBOW_MM - points[:, :, ~top, 2])
    middle = points[:, :, 0][neck[:, :, 0] < 0].mean(axis=0)
    turn = rotation([0, 0, np.radians(-RETROVERSION_DEG)])
    local = (points[:, :, ~top] - [*middle[:2], -ELBOW_MM]) @ turn
    elbow = (np.linalg.norm(local / [30, 12, 21], axis=-1) - 1) * 12
    field = np.concatenate([-2 * np.logaddexp(-shaft / 2, -elbow / 2), neck], axis=2)
    plane = Disc.fit(atlas.margin_mm, np.array([1, 0, 1]))
    mesh, girdle = isosurface(Volume(field, grid)), (isosurface(_scapula()),)
    return Bone(
        "atlas", "atlas", mesh, plane.center_mm, plane.normal, atlas.margin_mm, np.eye(4), girdle
    )


def example_scan() -> CtScan:
    """A right upper humerus with its shaft, at 1 × 1 × 1.25 mm."""
    pose = affine(rotation([0.05, 0.12, 0.35]), [-160, 10, 0])
    scanner = Scanner(pixel_mm=1.0, slice_mm=1.25, blur_mm=0.2, noise_hu=12)
    volume = render(np.random.default_rng(3), atlas_bone(Models().atlas), pose, scanner, 115)
    scan = from_volume(volume)
    source = scan.source.model_copy(update={"description": "Rendered from the atlas"})
    return replace(scan, source=source)  # type: ignore[return-value]


def _atlas_distance(atlas: Atlas, points_mm: Array) -> Array:
    """Signed distance, as a weighted mean of the nearest points' tangent planes."""
    apart, index = cKDTree(atlas.points_mm).query(points_mm, k=6)
    heights = ((points_mm[..., None, :] - atlas.points_mm[index]) * atlas.normals[index]).sum(
        axis=-1
    )
    weights = np.exp((apart[..., :1] ** 2 - apart**2) / 3)
    return np.average(heights, axis=-1, weights=weights)


def _scapula() -> Volume:
    """A glenoid on a narrowing neck, and an acromion."""
    grid = affine(np.eye(3) * 2, [-40, -30, -30])
    x, y, z = np.moveaxis(grid_points(grid, (56, 32, 40)), -1, 0)
    thickness = 3 + 9 * np.exp(-np.maximum(x - 28, 0) / 12)
    glenoid = np.maximum.reduce([(np.hypot(y / thickness, z / 18) - 1) * thickness, 20 - x, x - 66])
    acromion = (np.sqrt((x / 26) ** 2 + ((y - 8) / 14) ** 2 + ((z - 37) / 5) ** 2) - 1) * 5
    return Volume(np.minimum(glenoid, acromion), grid)
