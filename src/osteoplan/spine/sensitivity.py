"""The paper's sensitivity map: what errors in α and β do to the rebuilt bend."""

from typing import Literal

import numpy as np

from osteoplan.geometry.arrays import Array
from osteoplan.plan.spine_paper import ErrorMap
from osteoplan.spine.chain import Chain

STEPS_PERCENT = np.arange(-20, 21, 2)


def perturbed_headings(standing: Chain, alpha: Array, beta_deg: Array) -> Array:
    """(21, 21, LINKS + 1) headings with every α, and every β, off by each of the steps."""
    factors = 1 + STEPS_PERCENT / 100
    by_alpha = standing.bend(alpha, 0 * beta_deg).headings_deg
    by_beta = standing.bend(0 * alpha, beta_deg).headings_deg
    return factors[:, None, None] * by_alpha + factors[:, None] * by_beta


def error_map(errors: Array, unit: Literal["mm", "percent", "deg"], required: float) -> ErrorMap:
    """Add to (21, 21) errors the linear law of the worst, and the tolerance that it allows."""
    ranges = STEPS_PERCENT[STEPS_PERCENT >= 0]
    within = np.maximum.outer(np.abs(STEPS_PERCENT), np.abs(STEPS_PERCENT))
    worst = np.array([errors[within <= limit].max() for limit in ranges])
    slope = float(worst @ ranges / (ranges @ ranges))
    return ErrorMap(
        unit=unit,
        errors=errors.round(3).tolist(),
        worst=worst.tolist(),
        per_percent=slope,
        required=required,
        tolerance_percent=required / slope if slope > 1e-9 and worst[0] < required else None,
    )
