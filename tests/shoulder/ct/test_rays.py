import numpy as np
import pytest

from osteoplan.geometry.volume import Volume, centred_grid, grid_points
from osteoplan.shoulder.ct.rays import Rays


@pytest.mark.parametrize("top_mm", [30, -2, -6])
def test_rays_meet_a_ball_even_if_their_origin_is_cut_off(top_mm):
    grid = centred_grid(np.zeros(3), np.eye(3), (70, 70, 70), 1)
    points = grid_points(grid, (70, 70, 70))
    distance = np.maximum(np.linalg.norm(points, axis=-1) - 24, points[..., 2] - top_mm)
    rays = Rays(np.zeros(3), np.diag([1.0, -1, -1]), 24)
    radii = rays.cast(Volume(distance, grid))
    assert radii[24 * rays.directions[..., 2] < top_mm - 2] == pytest.approx(24, abs=0.3)
