"""Shapes with known geometry, for the readers' and writers' tests."""

import numpy as np
import trimesh
from scipy import ndimage
from scipy.spatial.transform import Rotation

from osteoplan.geometry.arrays import affine
from osteoplan.geometry.volume import Volume, centred_grid, grid_points

CENTER = np.array([-140.0, 20.0, 310.0])
TURN = Rotation.from_euler("xyz", [8, -5, 20], degrees=True).as_matrix()


def ball_ct(shape=(48, 40, 30), spacing=(1.5, 1.75, 2.0), axes=TURN, seed=0):
    """Two unequal balls of bone in muscle, fat and air: no mirror or turn maps it to itself."""
    grid = centred_grid(CENTER, axes * spacing, shape, 1.0)
    offset = grid_points(grid, shape) - CENTER
    radius = np.linalg.norm(offset, axis=-1)
    hu = np.select([radius < 12, radius < 26, radius < 31], [600.0, 50, -100], -1000)
    hu[np.linalg.norm(offset - [14, 7, 10], axis=-1) < 6] = 1200
    hu = ndimage.gaussian_filter(hu, 1.2) + np.random.default_rng(seed).normal(0, 4, shape)
    return Volume(hu.round().astype(np.int16), grid)


def moved(volume, shift_mm):
    return Volume(volume.values, affine(np.eye(3), shift_mm) @ volume.voxel_to_world)


def rod(radius=22.0, length=120.0):
    """A closed capsule of about a humerus's width, along z."""
    return trimesh.creation.capsule(length, radius, count=[24, 24])


def volume_mm3(mesh):
    corners = mesh.vertices_mm[mesh.faces] - mesh.vertices_mm.mean(axis=0)
    return np.linalg.det(corners).sum() / 6
