"""Measurements and predictions, as the records of a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from osteoplan.geometry.arrays import Array
from osteoplan.plan import spine as plan
from osteoplan.plan.spine import SIDES, BySide, Side
from osteoplan.spine.balance import offset_mm
from osteoplan.spine.chain import Chain
from osteoplan.spine.curves import Curve
from osteoplan.spine.lenke import STRUCTURAL_DEG
from osteoplan.spine.measured import Measurement
from osteoplan.spine.model import BendingModel
from osteoplan.spine.predict import Prediction
from osteoplan.spine.vertebrae import SWAP_SIDES, Spine

SURGICAL_DEG = 45.0  # the least major curve that the published series speak for


@dataclass(frozen=True, eq=False)
class Bends:
    """What is known of both bends: a prediction of each, and the films that there are."""

    predicted: Mapping[Side, Prediction]
    measured: Mapping[Side, Measurement]

    def measured_deg(self, curve: Curve, side: Side) -> float | None:
        """The curve's angle on the film of that bend, if there is one that shows it."""
        return self.measured[side].angle_deg(curve) if side in self.measured else None

    def angle(self, curve: Curve, side: Side) -> plan.BendingAngle:
        """The measured angle with the prediction beside it, or else the prediction."""
        value, interval = (
            self.predicted[side].angle_deg(curve),
            self.predicted[side].interval_deg(curve),
        )
        measured = self.measured_deg(curve, side)
        if measured is None:
            return plan.BendingAngle(source="predicted", cobb_deg=value, interval_deg=interval)
        beside = plan.Estimate(value_deg=value, interval_deg=interval)
        return plan.BendingAngle(
            source="measured", cobb_deg=measured, interval_deg=None, prediction=beside
        )

    def corrected_deg(self, curve: Curve) -> Array:
        """Draws of the angle on bending toward the convexity; one value if it is known."""
        measured = self.measured_deg(curve, curve.convexity)
        if measured is not None:
            return np.array([measured])
        if curve.cobb_deg < STRUCTURAL_DEG:  # it cannot stay at an angle that it does not have
            return np.array([curve.cobb_deg])
        return self.predicted[curve.convexity].angle_draws_deg(curve)


def vertebrae(spine: Spine) -> tuple[plan.Vertebra, ...]:
    """The vertebrae as seen on the image, in the input's coordinates."""
    corners = spine.corners[:, SWAP_SIDES] if spine.mirrored else spine.corners
    tilts_deg = -spine.tilt_deg if spine.mirrored else spine.tilt_deg
    return tuple(
        plan.Vertebra(
            level=level,
            corners=outline if spine.has_endplates and not bridged else None,
            midpoint=midpoint,
            tilt_deg=tilt_deg,
            bridged=bridged,
        )
        for level, outline, midpoint, tilt_deg, bridged in zip(
            spine.levels,
            points(spine, corners),
            points(spine, spine.midpoints),
            tilts_deg.round(6).tolist(),
            spine.bridged.tolist(),
            strict=True,
        )
    )


def points(spine: Spine, values: Array) -> list[Any]:
    """Nested lists of (x, y), rounded only to shed the last digits of floating point."""
    return (spine.to_input(values).round(9) + 0.0).tolist()


def curves(
    spine: Spine,
    chain: Chain,
    found: Sequence[Curve],
    bends: Bends | None,
    structural: Sequence[Array],
) -> tuple[plan.Curve, ...]:
    """The plan's curves. `structural` holds draws for each, or nothing if there is no type."""
    major = max(found, key=lambda curve: curve.cobb_deg, default=None)
    described = []
    for i, curve in enumerate(found):
        bending = flexibility = None
        if bends:
            bending = BySide[plan.BendingAngle](**{s: bends.angle(curve, s) for s in SIDES})
            if curve.cobb_deg > 1:
                flexibility = 1 - bending[curve.convexity].cobb_deg / curve.cobb_deg
        described.append(
            plan.Curve(
                region=curve.region,
                upper=spine.levels[curve.upper],
                apex=spine.levels[curve.apex],
                lower=spine.levels[curve.lower],
                convexity=curve.convexity,
                cobb_deg=curve.cobb_deg,
                analytic_cobb_deg=chain.analytic_cobb_deg(curve),
                flexibility=flexibility,
                bending=bending,
                major=curve is major,
                apex_disc=curve.apex_disc,
                apical_translation_mm=offset_mm(spine, curve.apex),
                structural_probability=structural[i].mean() if structural else None,
            )
        )
    return tuple(described)


def predicted_shape(prediction: Prediction) -> plan.Shape:
    """The mean bent spine with its band."""
    spine, shape = prediction.spine, prediction.shape()
    half = prediction.model.interval_sds.mobility * shape.mobility_sd_deg
    return plan.Shape(
        vertebrae=vertebrae(replace(spine, corners=shape.corners)),
        mobility_deg=shape.mobility_deg,
        mobility_interval_deg=(shape.mobility_deg - half, shape.mobility_deg + half),
        band=tuple(points(spine, shape.band)),
    )


def measured_shape(films: Measurement, side: Side) -> plan.Shape:
    """The bending film's spine, laid on the standing one."""
    bent = replace(films.laid_on_standing(), mirrored=films.standing.mirrored)
    return plan.Shape(vertebrae=vertebrae(bent), mobility_deg=films.mobility_deg(side))


def basis(model: BendingModel, found: Sequence[Curve]) -> plan.BendingBasis:
    """Where the prediction comes from, in the words that every output repeats."""
    if model.patients is not None:
        statement = (
            f"Predicted bends come from a site's model of {model.patients} patients "
            f"({model.protocol}), and hold only for patients like those. They are not measurements."
        )
    else:
        statement = (
            "A predicted bend is a prediction from published averages for supine side-bending in "
            "unoperated adolescent idiopathic scoliosis. It is not a measurement. Neither it nor "
            "the Lenke probabilities and film advice have been validated on patients."
        )
        if max((curve.cobb_deg for curve in found), default=0) < SURGICAL_DEG:
            statement += (
                f" This spine is milder than those surgical series (no curve reaches "
                f"{SURGICAL_DEG:.0f}°), so its prediction is an extrapolation: do not rely on it."
            )
    return plan.BendingBasis(
        model="bundled" if model.patients is None else "site",
        protocol=model.protocol,
        patients=model.patients,
        statement=statement,
    )
