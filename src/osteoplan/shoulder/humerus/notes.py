"""The notes on one humerus: what calls for a look, and why a value is missing."""

from collections.abc import Iterator

from osteoplan.plan.humerus import Shoulder
from osteoplan.plan.notes import Note
from osteoplan.shoulder.humerus.bone import Humerus
from osteoplan.shoulder.humerus.checks import LITTLE_SEEN
from osteoplan.shoulder.humerus.shaft import SHORTEST_SHAFT

FLAT_RATIO = 1.14  # of the head's radius to the neck's; sound bones are near 1.05
POOR_FIT_MM = 0.45  # sound meshes and scans fit within about 0.35 mm
USUAL_INCLINATION_DEG = (115, 148)  # the widest published range
FULL_SHAFT = 2.4  # head radii; with less, the axis leans on where heads usually sit
MIN_CONTRAST = 0.25  # of the joint surface; a glenoid that touches the head covers less
RIM_CUT_OFF = 0.1  # of the neck and tuberosities


def cautions(shoulder: Shoulder, humerus: Humerus) -> Iterator[Note]:
    """What was seen in the scan or the bone that bears on the numbers."""
    head = shoulder.head
    if humerus.match.seen.mean() < LITTLE_SEEN:
        yield Note.warning(
            "few_landmarks",
            "Little more than the joint surface is in view, so the plane and the side rest on few "
            "landmarks. Check both, and use a wider scan if there is one.",
        )
    elif humerus.rim_unseen > RIM_CUT_OFF:
        yield Note.warning(
            "bone_cut_off",
            "The field of view cuts off part of the neck or tuberosities. The bone, and any cut "
            "through it, end where the image does.",
        )
    if not humerus.findings.side_confirmed:
        yield Note.warning(
            "side_by_shape",
            "The side rests on the bone's shape alone, so a mirrored image would give the other "
            "one. Check it against the patient's record.",
        )
    if humerus.findings.contrast > MIN_CONTRAST:
        yield Note.warning(
            "contrast",
            "The joint holds contrast, and the bone was measured under it. Check its outline.",
        )
    if humerus.findings.metal:
        yield Note.warning(
            "metal",
            "The head holds anchors or screws. Their streaks can shift the bone's outline or pass "
            "for osteophytes. Check the margin near them.",
        )
    if head.osteophytes:
        yield Note.warning(
            "osteophytes",
            "Bone that stands out at the rim was taken for osteophytes. The plane and margin "
            "ignore it; the cut's outline and size include it.",
        )
    if head.worn:
        yield Note.warning(
            "head_worn",
            f"The joint surface lies up to {head.flattening_mm:.1f} mm inside its sphere; a sound "
            f"head at this resolution gives up to {head.wear_limit_mm:.1f} mm. If the head is "
            "worn, its radius and height may differ from what they once were.",
        )
    if head.radius_mm > FLAT_RATIO * shoulder.plane.diameter_mm / 2:
        yield Note.warning(
            "head_worn",
            "The head is flatter than its neck suggests. Its sphere, and the prosthetic heads "
            "ranked by it, follow today's surface, which may be worn.",
        )
    if shoulder.fit_residual_mm > POOR_FIT_MM:
        yield Note.warning(
            "loose_fit",
            "The bone is rough or unusual, and the atlas fits it loosely. Check the margin.",
        )
    low, high = USUAL_INCLINATION_DEG
    if shoulder.inclination_deg is not None and not low <= shoulder.inclination_deg <= high:
        yield Note.warning(
            "inclination_unusual",
            f"The inclination is outside the published {low}° to {high}°. Check the shaft's axis, "
            "and look for an old or new fracture of the neck.",
        )


def on_axes(shoulder: Shoulder) -> Iterator[Note]:
    """Where the shaft's and the epicondyles' axes came from, or why they are missing."""
    shaft, radius_mm = shoulder.shaft, shoulder.head.radius_mm
    if shaft is None:
        yield Note.info(
            "short_shaft",
            "Inclination, offsets and head-to-tuberosity height need the whole width of the shaft "
            f"down to {SHORTEST_SHAFT * radius_mm + 2:.0f} mm below the head's centre, and less "
            "is in view.",
        )
    elif shaft.placed:
        yield Note.info(
            "shaft_placed", "A person placed the shaft's axis, so no angle has a bound."
        )
    elif shaft.reach_mm < FULL_SHAFT * radius_mm:
        yield Note.info(
            "shaft_extrapolated",
            f"The shaft is in view only to {shaft.reach_mm:.0f} mm below the head's centre. Its "
            "axis, and so inclination and offsets, rest partly on where heads usually sit, and "
            "would miss some of a bend at the surgical neck.",
        )
    if shaft and shoulder.head_to_tuberosity_mm is None:
        yield Note.info(
            "no_tuberosity",
            "Head-to-tuberosity height needs the greater tuberosity, which is cut off.",
        )
    if shoulder.epicondyles is None:
        yield Note.info(
            "no_elbow",
            "Retroversion needs the shaft and the whole elbow, and they are not clearly in view.",
        )
    elif shoulder.epicondyles.placed:
        yield Note.info(
            "epicondyles_placed", "A person placed the epicondyles, so retroversion has no bound."
        )
    if shoulder.offsets and shoulder.offsets.frame == "head_normal":
        yield Note.info(
            "offsets_frame",
            "Without the elbow, offsets are along and across the way that the head faces.",
        )
