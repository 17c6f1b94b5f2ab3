"""What shoulder patients bring: contrast, fractures, metal and thick slices, on real CT."""

import runpy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import osteoplan
from osteoplan import Refusal
from osteoplan.evaluation.shoulder.painted import Case
from osteoplan.evaluation.shoulder.planes import changes
from osteoplan.geometry.crops import window
from osteoplan.geometry.shapes import spread_directions
from osteoplan.io.read3d import read_3d
from osteoplan.io.volumes.nifti import read_nifti
from osteoplan.phantom.shoulder.metal import with_metal
from osteoplan.shoulder.ct.humeri import SURE_SCORE
from osteoplan.shoulder.ct.locate import locate, overview
from osteoplan.shoulder.models import Models

plan_shoulder = partial(osteoplan.plan_shoulder, bone="humerus")
run_shoulder = partial(osteoplan.run_shoulder, bone="humerus")
SAME = np.eye(4)


@pytest.fixture(scope="module")
def case(shared_data):
    """A shoulder that no network learned from."""
    result = run_shoulder(shared_data / "ct/native/lung1-001.nii.gz", side="left")
    return Case.of(result.input.volume, result.humeri[0], result.plan.shoulders[0])


def crude(shared_data, case, name, amount, image=None):
    """Paint with a simulation in the shared folder, which shares no code with the training's."""
    paint = runpy.run_path(str(shared_data.parent / "faults/scans.py"))[name]
    plane, head, image = case.humerus.plane, case.humerus.head, image or case.image
    label = {
        "center_mm": plane.center_mm,
        "normal": plane.normal,
        "head_center_mm": head.center_mm,
        "head_radius_mm": head.radius_mm,
    }
    return replace(
        image, values=paint(image.values.astype("f4"), image.voxel_to_world, label, amount)
    )


def assert_unchanged(image, case, mm, deg):
    (found,) = plan_shoulder(image).shoulders
    errors = changes(found, case.plan, SAME)
    assert found.side == case.plan.side
    assert found.head.radius_mm == pytest.approx(case.plan.head.radius_mm, abs=0.7)
    assert errors["center_mm"] < mm
    assert errors["normal_deg"] < deg
    return found


def test_contrast_as_bright_as_the_cortex_that_it_lies_on_is_refused(case):
    with pytest.raises(Refusal, match="contrast"):
        plan_shoulder(case.with_contrast(500, 0))


@pytest.mark.parametrize(("cartilage_hu", "bone_hu"), [(500, 1200), (2000, 2000)])
def test_the_bone_is_measured_under_contrast(shared_data, case, cartilage_hu, bone_hu):
    for image in (
        crude(shared_data, case, "arthrogram", cartilage_hu),
        case.with_contrast(bone_hu, 0),
    ):
        found = assert_unchanged(image, case, 1.2, 4)
        assert {note.code for note in found.coded_notes} & {"contrast", "metal"} == {"contrast"}
    assert "contrast" not in [note.code for note in case.plan.coded_notes]


@pytest.mark.parametrize("turn_deg", [-20, 15])
def test_an_impacted_head_is_refused(shared_data, case, turn_deg):
    with pytest.raises(Refusal, match="fracture"):
        plan_shoulder(crude(shared_data, case, "impacted", turn_deg))


@pytest.mark.parametrize("kind", ["anatomical neck", "surgical neck", "tuberosity"])
def test_each_kind_of_fracture_is_refused(case, kind):
    with pytest.raises(Refusal, match="fracture"):
        plan_shoulder(case.broken(np.random.default_rng(0), kind, 25))


def test_five_millimetre_slices_give_the_same_plane_and_no_wear(case):
    found = assert_unchanged(case.thickened(0), case, 0.5, 2)
    assert not found.head.worn
    assert (found.resolution.slice_mm, found.resolution.pixel_mm) == (5, 0.98)
    assert found.head.wear_limit_mm > case.plan.head.wear_limit_mm


def test_anchors_with_streaks_are_measured_with_a_warning_and_a_wider_bound(case):
    pose = case.humerus.fit.atlas_to_world
    image = with_metal(np.random.default_rng(0), case.image, pose, 2)
    found = assert_unchanged(image, case, 0.7, 2.5)
    assert "metal" in [note.code for note in found.coded_notes]
    assert found.uncertainty.normal_deg > 1.3 * case.plan.uncertainty.normal_deg


def test_a_head_full_of_screws_is_still_found(case):
    rng, pose = np.random.default_rng(0), case.humerus.fit.atlas_to_world
    for _ in range(6):
        best, *_ = locate(
            overview(with_metal(rng, case.image, pose, 3)), Models().network("locator")
        )
        assert best.score > SURE_SCORE
        assert np.linalg.norm(best.center_mm - case.humerus.head.center_mm) < 8


@pytest.mark.parametrize("dry", [False, True])
def test_a_bone_in_air_is_measured(case, dry):
    assert_unchanged(case.in_air(dry), case, 1, 3)


@pytest.mark.parametrize(("shift_hu", "reach_mm"), [(-100, 500), (100, 500), (100, 62)])
def test_shifted_air_is_not_taken_for_lung(shared_data, shift_hu, reach_mm):
    base = run_shoulder(shared_data / "ct/native/sts-008.nii.gz")
    ball = base.humeri[0].head.center_mm + reach_mm * spread_directions(50)
    volume = window(base.input.volume, ball)
    (found,) = plan_shoulder(replace(volume, values=volume.values + shift_hu)).shoulders
    assert found.side == "left"
    assert changes(found, base.plan.shoulders[0], SAME)["normal_deg"] < 2


def test_a_mirrored_close_crop_says_that_its_side_rests_on_shape(case):
    crop = window(case.image, case.humerus.head.center_mm + 36 * spread_directions(50), 0)
    plan = plan_shoulder(replace(crop, values=crop.values[::-1]))
    assert plan.shoulders[0].side == "right"
    assert "side_by_shape" in plan.warnings
    assert "side_by_shape" not in [note.code for note in case.plan.coded_notes]


def test_a_sound_scan_with_thick_slices_shows_no_disease(shared_data):
    plan = plan_shoulder(shared_data / "ct/native/acrin-flt-001.nii.gz")
    assert [s.head.worn or s.head.osteophytes for s in plan.shoulders] == [False, False]


def test_a_sclerotic_joint_surface_is_not_taken_for_contrast(shared_data):
    plan = plan_shoulder(shared_data / "scapula/ct/lidc-0001-right.nii.gz")
    assert plan.shoulders[0].head.osteophytes
    assert "contrast" not in plan.warnings


def test_a_head_that_is_cut_off_is_not_called_broken(shared_data):
    scan = read_nifti(shared_data / "ct/coarse/lidc-0001.nii.gz")
    with pytest.raises(Refusal, match="cut off"):
        plan_shoulder(replace(scan, values=scan.values[..., :-2]), side="left")


def test_a_broken_head_does_not_cost_its_scapula(shared_data, case):
    scan = read_nifti(shared_data / "scapula/ct/lung1-001-left.nii.gz")
    plan = osteoplan.plan_shoulder(crude(shared_data, case, "impacted", 20, scan))
    assert [(r.bone, "fracture" in r.reason) for r in plan.refused] == [("humerus", True)]
    assert [scapula.side for scapula in plan.scapulae] == ["left"]


@pytest.mark.parametrize("bone", [None, "scapula"])
def test_a_scan_that_contradicts_its_tag_gives_no_scapula(shared_data, bone):
    scan = read_3d(shared_data / "scapula/ct/lung1-001-left.nii.gz")
    with pytest.raises(Refusal, match="mirrored"):
        osteoplan.plan_shoulder(replace(scan, laterality="right"), bone=bone)
