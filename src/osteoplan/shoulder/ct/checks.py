"""Reasons, seen in a CT, not to trust a head's plane."""

from osteoplan.errors import Refusal
from osteoplan.geometry.arrays import Array, unit
from osteoplan.geometry.shapes import spread_directions
from osteoplan.shoulder.ct.field_of_view import FieldOfView
from osteoplan.shoulder.ct.refine import Refined
from osteoplan.shoulder.humerus import checks
from osteoplan.shoulder.humerus.bone import HeadRefusal, Humerus
from osteoplan.shoulder.humerus.notes import MIN_CONTRAST
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM
from osteoplan.shoulder.shape_model.fit import Fit

# Above each HU and within so many mm of the centre, the most mm³: more than a few screws hold;
# and, clear of any contrast in the joint, more than any sclerosis.
DENSE = ((2500, 28, 2500), (1600, 17, 4000))
LEAST_METAL_MM3 = 30  # of the second kind: a small anchor has twice as much
MAX_SURFACE_ERROR_MM = 0.45  # sound scans reach about 0.3, at 5 mm slices
MAX_COATED_ERROR_MM = 0.29  # contrast that is told from the bone seldom gives more
MAX_UNDECIDED = 0.28  # sclerosis gives up to about 0.2; a film as bright as cortex, 0.3 or more
MAX_RIM_UNSEEN = 0.25  # with more cut off, the refiner lacks bare cortex to compare the joint with
ARTHRITIC_MM = 2.5  # of osteophyte; the edge of a film of contrast reads as less

CONTRAST = (
    "The joint seems to hold contrast that cannot be told from the bone. Use a series without "
    "contrast, or with thinner slices."
)
NO_CORTEX = (
    "The neck or tuberosities are cut off, and without them the joint surface cannot be told from "
    "contrast. Use a scan that shows the whole upper humerus."
)
PROSTHESIS = (
    "The humeral head holds a prosthesis, other large metal or undiluted contrast, so its native "
    "margin cannot be seen. Use an earlier scan, or plan from the other shoulder."
)
INDISTINCT = "The bone's edge is too indistinct to measure. Use a thinner or less noisy series."
MISSING_SLICES = (
    "A run of slices through the humeral head is missing. Export the whole series again."
)


def check_surface(humerus: Humerus, refined: Refined) -> None:
    """Refuse a surface that is misshapen or indistinct, naming contrast where that is the cause."""
    side, coated = humerus.fit.side, refined.contrast > MIN_CONTRAST
    # Sclerosis looks like faint contrast, and comes with osteophytes.
    unclear = refined.undecided > MAX_UNDECIDED and refined.osteophyte_mm.max() < ARTHRITIC_MM
    if (coated or unclear) and humerus.rim_unseen > MAX_RIM_UNSEEN:
        raise HeadRefusal(NO_CORTEX, side)
    try:
        checks.check_shape(humerus)
    except Refusal as refusal:
        if coated:
            raise HeadRefusal(CONTRAST, side) from refusal
        raise
    if unclear or (coated and refined.joint_error_mm > MAX_COATED_ERROR_MM):
        raise HeadRefusal(CONTRAST, side)
    if refined.error_mm > MAX_SURFACE_ERROR_MM:
        raise HeadRefusal(INDISTINCT, side)


def check_whole(view: FieldOfView, fit: Fit) -> None:
    """Refuse a head whose joint surface reaches a gap, an edge of the scan, or padding."""
    joint = checks.joint_points_mm(fit)
    if view.in_gap(joint).any():
        raise HeadRefusal(MISSING_SLICES, fit.side)
    checks.check_in_view(fit, view.depth_mm)
    # The fit can follow an edge that padding cut, so look just outside it too.
    outside = joint + 1.5 * unit(joint - fit.atlas_to_world[:3, 3])
    if view.blank(joint).mean() > 0.005 or view.blank(outside).mean() > 0.06:
        raise HeadRefusal(checks.CUT_OFF, fit.side)


def why_hidden(view: FieldOfView, center_mm: Array) -> str | None:
    """Why a head that could not be fitted may have failed: most of one is not in the scan."""
    ball = center_mm + 0.7 * RADIUS_MM * spread_directions(200)
    if view.in_gap(ball).any():
        return MISSING_SLICES
    return None if view.seen(ball).all() else checks.CUT_OFF


def holds_prosthesis(view: FieldOfView, center_mm: Array) -> bool:
    """Whether the head holds more dense matter than bone, contrast and a few screws explain."""
    return any(view.dense_mm3(center_mm, reach, hu) > most for hu, reach, most in DENSE)


def holds_metal(view: FieldOfView, fit: Fit) -> bool:
    """Whether an anchor or a screw reaches into the head."""
    hu, reach_mm, _ = DENSE[1]
    return view.dense_mm3(fit.atlas_to_world[:3, 3], fit.scale * reach_mm, hu) > LEAST_METAL_MM3
