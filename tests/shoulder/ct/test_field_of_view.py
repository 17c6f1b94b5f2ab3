from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import osteoplan
from osteoplan.evaluation.shoulder.planes import changes
from osteoplan.geometry.surface import distance_field
from osteoplan.geometry.volume import grid_points
from osteoplan.io.read3d import read_3d
from osteoplan.io.scan import PADDING_HU
from osteoplan.shoulder.ct.field_of_view import FieldOfView

run_shoulder = partial(osteoplan.run_shoulder, bone="humerus")


@pytest.mark.parametrize("padding_hu", [PADDING_HU, -1024])
def test_no_bone_lies_outside_a_round_field_and_the_bounds_widen(scan_of, pose, padding_hu):
    ct = scan_of(length_mm=70)
    axis, radius = pose[:2, 3] + [200, 0], 217

    def outside_mm(points):
        return np.linalg.norm(points[..., :2] - axis, axis=-1) - radius

    padded = outside_mm(grid_points(ct.voxel_to_world, ct.values.shape)) > 0
    whole = run_shoulder(ct)
    cut = run_shoulder(replace(ct, values=np.where(padded, padding_hu, ct.values)))
    assert outside_mm(whole.humeri[0].mesh.vertices_mm).max() > 6
    assert outside_mm(cut.humeri[0].mesh.vertices_mm).max() < 0.8
    found, base = cut.plan.shoulders[0], whole.plan.shoulders[0]
    assert outside_mm(np.array(found.cut.outline_mm)).max() < 0.8
    assert found.uncertainty.normal_deg > 1.2 * base.uncertainty.normal_deg
    assert "bone_cut_off" in cut.plan.warnings
    assert "bone_cut_off" not in whole.plan.warnings


@pytest.mark.parametrize("fill_hu", [-1000, 0])
def test_the_face_that_a_reformat_cuts_along_the_shaft_is_no_wall(scan_of, pose, fill_hu):
    ct = scan_of(length_mm=110)
    x, _, z = np.moveaxis(
        grid_points(np.linalg.inv(pose) @ ct.voxel_to_world, ct.values.shape), -1, 0
    )
    (whole,) = run_shoulder(ct).plan.shoulders
    filled = replace(ct, values=np.where(x < -18 - 0.4 * (z + 48), fill_hu, ct.values))
    (found,) = run_shoulder(filled).plan.shoulders
    assert found.shaft.reach_mm < 62
    assert found.inclination_deg == pytest.approx(whole.inclination_deg, abs=2.5)


def test_a_bone_in_noiseless_water_is_not_cut_off(ct, ct_plan):
    (humerus,) = run_shoulder(ct).humeri
    mask = distance_field(humerus.mesh, ct.voxel_to_world, ct.values.shape).values < 1.5
    bath = np.pad(ct.values * mask, [(0, 0), (0, 30), (0, 0)], constant_values=-1000)
    (found,) = run_shoulder(replace(ct, values=bath)).plan.shoulders
    assert changes(found, ct_plan, np.eye(4))["normal_deg"] < 2


def test_a_dark_streak_is_no_edge_of_the_field(ct, pose):
    offsets = grid_points(ct.voxel_to_world, ct.values.shape) - pose[:3, 3]
    streak, beyond = np.linalg.norm(offsets[..., 1:], axis=-1) < 3, offsets[..., 1] > 20
    view = FieldOfView(read_3d(replace(ct, values=np.where(streak | beyond, -1000, ct.values))))
    assert view.seen(pose[:3, 3] + np.array([[0, 0, 0], [0, 22, 0]])).tolist() == [True, False]


def test_other_series_are_decoded_once(ct):
    decoded = []

    def companions():
        decoded.append(1)
        yield ct

    class Lazy:
        __iter__ = staticmethod(companions)

    view = FieldOfView(replace(read_3d(ct), companions=Lazy()))
    for _ in range(3):
        assert view.seen(ct.voxel_to_world[None, :3, 3] + 20).all()
    assert decoded == [1]
