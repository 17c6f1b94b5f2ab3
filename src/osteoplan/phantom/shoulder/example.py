"""A whole bone made from the atlas, and the demo's CT of it. Neither is any one person's."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from osteoplan.geometry.arrays import Array, affine, ramp
from osteoplan.geometry.neighbours import Tree
from osteoplan.geometry.shapes import Disc
from osteoplan.geometry.surface import Surface
from osteoplan.geometry.volume import Volume, grid_points
from osteoplan.phantom.shoulder.bones import Bone
from osteoplan.shoulder.ct.segment import isosurface
from osteoplan.shoulder.humerus.elbow import tips_mm
from osteoplan.shoulder.models import Models
from osteoplan.shoulder.shape_model.atlas import DEPTH_MM, Atlas

STEP_MM = 1.5
ELBOW_MM = 292.0
RETROVERSION_DEG = 25.0


def atlas_bone(models: Models) -> Bone:
    """The two atlases' means, joined by a straight shaft, beside a stylised scapula."""
    atlas, grid = models.atlas, affine(np.eye(3) * STEP_MM, [-45, -39, -ELBOW_MM - 30])
    points = grid_points(grid, (55, 52, 236))
    levels = points[0, 0, :, 2]
    upper = _atlas_distance(atlas, points[:, :, levels > 2 - DEPTH_MM])
    middle = points[:, :, 0][upper[:, :, 0] < 0].mean(axis=0)
    elbow = Surface(models.elbow.points_mm, models.elbow.normals, np.ones(1))
    x, y, _ = np.diff(tips_mm(elbow, models.elbow.margin_mm, np.eye(3)[2]), axis=0)[0]
    turn = Rotation.from_euler("z", np.radians(-RETROVERSION_DEG) - np.arctan2(y, x)).as_matrix()
    lower_points = (points[:, :, levels < 46 - ELBOW_MM] - [*middle[:2], -ELBOW_MM]) @ turn
    top = models.elbow.points_mm[models.elbow.points_mm[:, 2] > 42].mean(axis=0) * [1, 1, 0]
    lower = _atlas_distance(models.elbow, lower_points + top)
    below = np.arange(len(levels) - upper.shape[2] - lower.shape[2], 0, -1) * STEP_MM
    shaft = upper[:, :, :1] + 2 * (1 - np.exp(-below / 15))
    shaft += (lower[:, :, -1:] - shaft) * ramp(below, 130, below[0])
    field = np.concatenate([lower, shaft, upper], axis=2)
    plane = Disc.fit(atlas.margin_mm, np.array([1, 0, 1]))
    mesh, girdle = isosurface(Volume(field, grid)), (isosurface(_scapula()),)
    return Bone(
        "atlas", "atlas", mesh, plane.center_mm, plane.normal, atlas.margin_mm, np.eye(4), girdle
    )


def _atlas_distance(atlas: Atlas, points_mm: Array) -> Array:
    """Signed distance, as a weighted mean of the nearest points' tangent planes."""
    tree = Tree(atlas.points_mm)
    near = np.isfinite(tree.query(points_mm.reshape(-1, 3), 16)[0]).reshape(points_mm.shape[:-1])
    apart, index = tree.query(points_mm[near], count=6)
    heights = ((points_mm[near, None] - atlas.points_mm[index]) * atlas.normals[index]).sum(axis=-1)
    mean = np.average(heights, axis=-1, weights=np.exp((apart[:, :1] ** 2 - apart**2) / 3))
    distances = np.full(near.shape, 16.0)
    distances[near] = np.sign(mean) * np.maximum(np.abs(mean), apart[:, 0] - 2)
    distances[ndimage.binary_fill_holes(distances < 0) & ~near] *= -1
    return distances


def _scapula() -> Volume:
    """A glenoid on a narrowing neck, and an acromion."""
    grid = affine(np.eye(3) * 2, [-40, -30, -30])
    x, y, z = np.moveaxis(grid_points(grid, (56, 32, 40)), -1, 0)
    thickness = 3 + 9 * np.exp(-np.maximum(x - 28, 0) / 12)
    glenoid = np.maximum.reduce([(np.hypot(y / thickness, z / 18) - 1) * thickness, 20 - x, x - 66])
    acromion = (np.sqrt((x / 26) ** 2 + ((y - 8) / 14) ** 2 + ((z - 37) / 5) ** 2) - 1) * 5
    return Volume(np.minimum(glenoid, acromion), grid)
