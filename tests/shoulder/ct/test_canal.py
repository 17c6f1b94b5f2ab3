from dataclasses import replace

import numpy as np
import pytest

import osteoplan
from osteoplan.geometry.arrays import transform
from osteoplan.geometry.volume import grid_points
from osteoplan.shoulder.ct.canal import shaft_wall
from osteoplan.shoulder.ct.field_of_view import FieldOfView
from osteoplan.shoulder.humerus.shaft import shaft_axis


@pytest.fixture(scope="module")
def result(scan_of):
    return osteoplan.run_shoulder(scan_of(length_mm=110), bone="humerus")


def wall_with(result, hu_at):
    """The wall of the same bone, in an image that is a function of the position."""
    image = result.input.volume
    points = grid_points(image.voxel_to_world, image.values.shape)
    scan = replace(result.input, volume=replace(image, values=hu_at(points, image.values)))
    return shaft_wall(FieldOfView(scan), result.humeri[0])


def test_the_axis_follows_half_of_the_canals_offset(result):
    (humerus,) = result.humeri
    shaft, medial = humerus.shaft, humerus.fit.axes[:, 0]

    def axis_mm(shift_mm):
        def drilled(points, hu):
            middle = shaft.point_mm + shift_mm * medial
            from_axis = np.linalg.norm(np.cross(points - middle, shaft.up), axis=-1)
            inside = humerus.surface.nearest(points.reshape(-1, 3), 12)
            solid = ((inside[0] < 0) & (inside[2] < 12)).reshape(hu.shape)
            return np.where(solid, 1200 * np.clip(from_axis - 5, 0, 1), 40).astype("f4")

        found = shaft_axis(wall_with(result, drilled), humerus.head, humerus.fit.axes)
        return found.point_mm - 80 * found.up

    assert (axis_mm(1) - axis_mm(-1)) @ medial == pytest.approx(1, abs=0.25)


def test_a_surface_without_cortex_is_no_wall(result, pose):
    def behind(points):
        return transform(np.linalg.inv(pose), points)[..., 1]

    wall = wall_with(result, lambda points, hu: np.where(behind(points) > 0, 40, hu))
    assert behind(wall.points_mm).min() < -7
    assert behind(wall.points_mm).max() < 3
