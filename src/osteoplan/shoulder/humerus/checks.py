"""Reasons, seen in a bone's shape, not to trust its plane."""

from collections.abc import Callable

import numpy as np

from osteoplan.anatomy import Side
from osteoplan.errors import Refusal
from osteoplan.geometry.arrays import Array, unit
from osteoplan.shoulder.humerus.bone import HeadRefusal, Humerus, NotHumerus
from osteoplan.shoulder.humerus.registration import Sides
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM
from osteoplan.shoulder.shape_model.fit import Fit

MAX_PIXEL_MM = 3.0  # the coarsest that the networks are trained on
MAX_SLICE_MM = 5.0  # likewise
EDGE_SLACK_MM = 0.8  # about twice the fit's error, so that a head that just fits is measured
RADII_MM = (14.0, 34.0)  # published adult heads have 17 to 28 mm
# Misfits are `Match.misfit`: an even error of 0.45 mm gives 0.18, and one of 0.9 mm gives 0.6.
MAX_MISFIT = 0.6  # for the rough fit; scapulae, clavicles, hips and knees lie above it
GOOD_MISFIT = 0.18  # a sound humerus on its true side
LITTLE_SEEN = 0.55  # of the atlas: a box round the joint surface alone shows about this much
CLOSE_MISFIT = 0.16  # with so few landmarks, only a fit as close as a sound bone's is trusted
BARE_DOME = 0.75  # of the rim out of view: any cap of a ball then passes for a joint surface
MIN_SIDE_MARGIN = 0.04  # a whole head fits the wrong side worse by several times this
MAX_DEFORMATION = 9.0  # the length of the coefficients; sound bones reach about 5
MAX_RESIDUAL_MM = 0.68  # about twice a sound bone's
MAX_STEP_MM = 1.5  # between joint surface and atlas, which follows wear but not a step
MAX_CREASE_MM2 = 40.0  # of joint surface that faces sideways: a step of 1 mm across the head
# One minus the median cosine between normals and radii, in a mask of 2 mm slices. Thicker ones
# leave terraces all over, whose area grows about as its square.
SMOOTH_DOME = 0.008
MAX_FACET_DEPTH_MM = 3.3  # a flat facet this deep was cut off; wear leaves none so flat
MAX_WEAR_MM = 7.0  # over a third of a head's height: it has collapsed

NOT_HUMERUS = (
    "The bone does not have the shape of an upper humerus: it is another bone, or a head that is "
    "in fragments, replaced or badly deformed. Check the input; plan such a case by hand."
)
CUT_OFF = (
    "The joint surface is cut off by the field of view. Use a scan or a segmentation that shows "
    "the whole humeral head."
)
INCOMPLETE = (
    "Part of the joint surface is missing: the head is cut off, collapsed or in fragments. "
    "Use a scan or a segmentation that shows it whole, or plan from the other shoulder."
)
FRAGMENTS = (
    "The humerus appears to have a fracture of its head, neck or a tuberosity. Its fragments have "
    "no single marginal plane. Plan from the other shoulder, or by hand."
)


def check_kind(sides: Sides) -> None:
    """Refuse a rough fit, as `search` returns it, to something that is no humerus."""
    misfit, fit = sides[0]
    if not misfit < MAX_MISFIT:
        raise NotHumerus(NOT_HUMERUS)
    if not RADII_MM[0] < (radius := fit.scale * RADIUS_MM) < RADII_MM[1]:
        raise NotHumerus(
            f"The head's radius is {radius:.0f} mm, outside the {RADII_MM[0]:.0f} to "
            f"{RADII_MM[1]:.0f} mm of a humerus. Check the unit or the voxel size."
        )


def check_side(sides: Sides, likely: Side | None = None) -> None:
    """Refuse a bone that fits about as well either way round, unless `likely` backs a good fit."""
    (misfit, fit), (other_misfit, _) = sides
    backed = fit.side == likely and misfit < GOOD_MISFIT
    if not (backed or other_misfit - misfit > max(MIN_SIDE_MARGIN, 0.2 * misfit)):
        raise HeadRefusal(
            "The bone fits a left and a right humerus about equally, so it may be another bone. "
            "If it is a humerus, use a finer scan or mesh that shows both tuberosities."
        )


def check_shape(humerus: Humerus, terrace_mm: float = 0.0) -> None:
    """Refuse a final fit that lacks joint surface, or that no intact humerus explains.

    `terrace_mm` is a mask's widest voxel step, which leaves steps on a sound head.
    """
    fit, match = humerus.fit, humerus.match
    joint = (fit.atlas.heights_mm > 0) & match.seen & (humerus.osteophytes < 0.3)
    if joint.sum() < 100 or np.mean(match.support[joint] < 0.1) > 0.02:
        raise HeadRefusal(INCOMPLETE, fit.side)
    if np.percentile(np.abs(match.heights_mm[joint]), 98) > MAX_STEP_MM:
        raise HeadRefusal(FRAGMENTS, fit.side)
    if (
        np.linalg.norm(fit.coefficients) > MAX_DEFORMATION
        or humerus.residual_mm > MAX_RESIDUAL_MM * fit.scale
    ):
        raise NotHumerus(NOT_HUMERUS)
    loose = match.seen.mean() < LITTLE_SEEN and match.misfit() > CLOSE_MISFIT
    if loose or humerus.rim_unseen > BARE_DOME:
        raise HeadRefusal(
            "Too little bone beyond the joint surface is clearly in view to place the margin. "
            "Use a scan that also shows the tuberosities.",
            fit.side,
        )
    _check_dome(humerus, terrace_mm)


def _check_dome(humerus: Humerus, terrace_mm: float) -> None:
    """Refuse a joint surface with a step in it, or with a slice or a large part of it gone."""
    surface, head, side = humerus.surface, humerus.head, humerus.fit.side
    inward = -head.residuals_mm(surface.points_mm)
    dome = (humerus.plane.heights_mm(surface.points_mm) > 5 + 3 * humerus.osteophytes.max()) & (
        inward > -9
    )
    normals, areas, inward = surface.normals[dome], surface.areas_mm2[dome], inward[dome]
    radial = (unit(surface.points_mm[dome] - head.center_mm) * normals).sum(axis=1)
    if not dome.any() or np.percentile(inward, 99) > MAX_WEAR_MM:
        raise HeadRefusal(INCOMPLETE, side)
    facet = areas[normals @ normals[inward.argmax()] > np.cos(np.radians(1))].sum()
    if facet > 200 and inward.max() > MAX_FACET_DEPTH_MM:
        raise HeadRefusal(CUT_OFF, side)
    roughness = max((1 - np.median(radial)) / SMOOTH_DOME, terrace_mm / 2, 1)
    if areas[radial < 0.8].sum() > MAX_CREASE_MM2 * roughness**2:
        raise HeadRefusal(FRAGMENTS, side)


def check_resolution(spacing_mm: Array, slice_mm: float = 0.0) -> None:
    """Refuse an image that is too coarse. Its widest step is taken as the slices'."""
    _, pixel, step = np.sort(spacing_mm)
    if pixel > MAX_PIXEL_MM + 0.01:
        raise Refusal(
            f"The pixels are {pixel:.2f} mm wide, and over {MAX_PIXEL_MM:.0f} mm the plane is "
            "unreliable. Use the scan at its original resolution."
        )
    if (thickness := max(step, slice_mm)) > MAX_SLICE_MM + 0.01:
        raise Refusal(
            f"The slices are {thickness:.2f} mm thick or apart, and over {MAX_SLICE_MM:.0f} mm the "
            "plane is unreliable. Use a thinner reconstruction."
        )


def joint_points_mm(fit: Fit) -> Array:
    """The fitted joint surface and margin: what must be in view for a head to be whole."""
    return np.concatenate([fit.points_mm()[fit.atlas.heights_mm > 0], fit.margin_mm])


def check_in_view(fit: Fit, depth_mm: Callable[[Array], Array]) -> None:
    """Refuse a head that reaches past the image's edge by more than the fit's own error."""
    if depth_mm(joint_points_mm(fit)).min() < -EDGE_SLACK_MM:
        raise HeadRefusal(CUT_OFF, fit.side)
