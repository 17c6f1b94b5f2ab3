import json
from dataclasses import replace

import numpy as np
import pytest

from osteoplan import Refusal, plan_shoulder
from osteoplan.evaluation.shoulder import bones, scans
from osteoplan.evaluation.shoulder.planes import Scores, changes, plane_errors
from osteoplan.io.volumes.nifti import read_nifti
from osteoplan.phantom.shoulder.bones import load_bones

RAISED_ARM = "scapula/ct/tcga-bc-a3kf-right.nii.gz"


@pytest.fixture(scope="module")
def on_scans(shared_data):
    return scans.evaluate(shared_data / "ct", None, repeats=1, seed=0).values


@pytest.fixture(scope="module")
def on_bones(shared_data):
    scores, folder = Scores(), shared_data / "bones"
    for bone in load_bones(folder, "test only"):
        bones.evaluate(bone, folder, None, np.random.default_rng(0), scores)
    return scores.values


def pooled(values, check, quantity):
    found = [
        v for (c, q), vs in values.items() if c.startswith(check) and q == quantity for v in vs
    ]
    assert found
    return found


def test_nothing_sound_is_refused_or_given_the_wrong_side(on_scans, on_bones):
    sound = {key: found for key, found in on_scans.items() if "six faces" not in key[0]}
    assert not any(pooled(on_scans, "cropped", "wrong_side"))
    too_short = "shaft of 1.35 head radii"  # which gives no inclination
    assert all(on_bones[too_short, "refused"])
    for values in (sound, {key: found for key, found in on_bones.items() if key[0] != too_short}):
        assert not any(pooled(values, "", "refused") + pooled(values, "", "wrong_side"))
    assert len(pooled(on_scans, "labels", "center_mm")) == 11


@pytest.mark.parametrize(("check", "mm", "deg"), [("labels", 1.3, 4.7), ("turned", 0.4, 1.2)])
def test_mean_errors_on_real_ct(on_scans, check, mm, deg):
    assert np.mean(pooled(on_scans, check, "center_mm")) < mm
    assert np.mean(pooled(on_scans, check, "normal_deg")) < deg
    assert np.mean(pooled(on_scans, "labels", "radius_mm")) < 0.7


def test_left_and_right_agree_and_no_sound_head_is_dented(on_scans):
    assert len(differences := pooled(on_scans, "left against right", "radius_mm")) == 5
    assert max(differences) < 1
    assert max(pooled(on_scans, "labels", "dent_mm")) < 1.5


def test_50_mm_of_shaft_give_the_inclination_of_straight_and_tilted_heads(on_bones):
    assert np.mean(on_bones[bones.SHORT, "inclination_deg"]) < 3
    assert np.mean(pooled(on_bones, f"{bones.SHORT}, head tilted", "inclination_deg")) < 3


def test_the_epicondylar_axis_of_held_out_bones_is_near_its_marks(on_bones):
    assert max(pooled(on_bones, "epicondyles", "axis_deg")) < 3


@pytest.mark.parametrize(
    ("check", "mm", "deg"),
    [
        ("rigid", 0.2, 0.5),
        ("decimated", 0.5, 1.5),
        ("cut 80", 0.5, 1.5),
        ("head t", 0.5, 2),
        ("3 mm osteophytes, lower", 1, 3),
    ],
)
def test_worst_changes_on_held_out_bones(on_bones, check, mm, deg):
    assert max(pooled(on_bones, check, "center_mm")) < mm
    assert max(pooled(on_bones, check, "normal_deg")) < deg


def test_every_mesh_file_has_its_side_and_lies_near_its_label(shared_data):
    labels = json.loads((shared_data / "bones/labels.json").read_bytes())["humeri"]
    for name, label in labels.items():
        (found,) = plan_shoulder(shared_data / "bones" / name).shoulders
        errors = plane_errors(found, label["center_mm"], label["normal"])
        assert found.side == label["side"]
        assert errors["center_mm"] < 2.5
        assert errors["normal_deg"] < 8
        assert (found.retroversion_deg is None) == ("u35" in name)


@pytest.mark.parametrize("axis", [1, 2])
def test_a_flipped_scan_without_lungs_is_refused(shared_data, axis):
    volume, flip = read_nifti(shared_data / "ct/native/sts-008.nii.gz"), np.ones(4)
    flip[axis] = -1
    with pytest.raises(Refusal, match="mirrored"):
        plan_shoulder(replace(volume, voxel_to_world=np.diag(flip) @ volume.voxel_to_world))


def test_dicom_and_nifti_of_one_scan_agree(shared_data):
    dicom, nifti = (
        plan_shoulder(shared_data / "ct" / name, side="left").shoulders[0]
        for name in ("dicom/sts-008", "native/sts-008.nii.gz")
    )
    errors = changes(dicom, nifti, np.eye(4))
    assert errors["center_mm"] < 0.3
    assert errors["normal_deg"] < 1


@pytest.mark.parametrize(
    "name",
    [
        "ct/dicom/jpeg2000-abdomen",
        "ct/coarse/sts-007-hip.nii.gz",
        "ct/coarse/sts-047-knee.nii.gz",
        "ct/coarse/acrin-flt-001-abdomen.nii.gz",
        "ct/coarse/lung4d-113.nii.gz",
        "ct/coarse/openkbp-24.nii.gz",
        "bones/robo4-left-scapula.ply",
        "bones/robo4-right-clavicle.ply",
    ],
)
def test_no_measurable_head_is_refused(shared_data, name):
    with pytest.raises(Refusal):
        plan_shoulder(shared_data / name, bone="humerus")


def test_a_raised_arm_whose_joint_surface_just_fits_gets_a_warning_and_wide_bounds(shared_data):
    plan = plan_shoulder(shared_data / RAISED_ARM, bone="humerus")
    assert plan.shoulders[0].side == "right"
    assert "few_landmarks" in plan.warnings
    assert plan.shoulders[0].uncertainty.normal_deg > 5


@pytest.mark.parametrize("slices", [1, 2, 3])
def test_a_cap_of_a_right_head_is_neither_measured_nor_refused_as_a_left_one(shared_data, slices):
    scan = read_nifti(shared_data / RAISED_ARM)
    with pytest.raises(Refusal, match=r"humerus: (The joint surface is cut|Too little)") as refused:
        plan_shoulder(replace(scan, values=scan.values[..., :-slices]))
    assert "Left" not in str(refused.value)
