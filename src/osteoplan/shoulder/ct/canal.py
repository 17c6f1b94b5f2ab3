"""The wall of the upper shaft, halfway between its outer surface and its medullary canal."""

from dataclasses import replace

import numpy as np

from osteoplan.geometry.surface import Surface
from osteoplan.shoulder.ct.field_of_view import FieldOfView
from osteoplan.shoulder.humerus.bone import Humerus
from osteoplan.shoulder.humerus.shaft import LEVELS

STEP = 0.025  # lengths are in head radii
DEPTHS = np.arange(-0.1, 0.45, STEP)  # from outside the bone to the middle of the canal
CORTEX_DEPTH = 0.2  # the thickest cortex has its peak nearer the surface than this
MIN_CORTEX_HU = 50  # above both the marrow and the tissue outside


def shaft_wall(view: FieldOfView, humerus: Humerus) -> Surface:
    """The middle of the cortex. Where there is none, the surface is a cut's, and is left out."""
    surface, head = humerus.surface, humerus.head
    levels = (head.center_mm - surface.points_mm) @ humerus.fit.axes[:, 2] / head.radius_mm
    wall = surface.subset((levels > LEVELS[0] - 0.5) & (levels < LEVELS[-1] + 0.5))
    inward = -wall.normals * head.radius_mm
    hu = view.sample(wall.points_mm[:, None] + inward[:, None] * DEPTHS[:, None])
    cortex = hu[:, DEPTHS < CORTEX_DEPTH]
    peak = cortex.max(axis=1)
    beneath = np.arange(len(DEPTHS)) > cortex.argmax(axis=1)[:, None]
    marrow = hu.min(axis=1, where=beneath, initial=np.inf)
    has_cortex = peak - np.maximum(marrow, hu[:, 0]) > MIN_CORTEX_HU
    # The canal begins where the image has fallen halfway from the cortex to the marrow.
    excess = (hu - (peak + marrow)[:, None] / 2)[has_cortex]
    first = ((excess < 0) & beneath[has_cortex]).argmax(axis=1)
    before, after = (excess[np.arange(len(first)), first - k] for k in (1, 0))
    thickness = DEPTHS[first] - STEP * after / (after - before)
    wall = wall.subset(has_cortex)
    return replace(wall, points_mm=wall.points_mm + inward[has_cortex] * thickness[:, None] / 2)
