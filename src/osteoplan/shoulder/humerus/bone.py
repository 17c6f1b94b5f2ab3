"""One humerus with the atlas fitted to it, whatever kind of input it came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from osteoplan.anatomy import Side
from osteoplan.errors import OtherBone, Refusal
from osteoplan.geometry.arrays import Array, unit
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.shapes import Disc, Sphere
from osteoplan.geometry.surface import Surface
from osteoplan.shoulder.humerus.shaft import Shaft
from osteoplan.shoulder.shape_model.fit import Fit, Match, Seen


class HeadRefusal(Refusal):
    """A humeral head is there, but cannot be measured."""

    def __init__(
        self, reason: str, side: Side | None = None, center_mm: Array | None = None
    ) -> None:
        super().__init__(reason)
        self.side = side
        self.center_mm = center_mm  # where the locator saw it, in a CT


class LateralityConflict(HeadRefusal):
    """The scan may be mirrored or mislabelled, so no bone's side in it can be trusted."""


class NotHumerus(OtherBone):
    """What was found does not have the shape of an upper humerus."""


@dataclass(frozen=True, eq=False)
class Findings:
    """What a CT showed beside the bone's shape. The defaults are a mesh's."""

    surface_error_mm: float | None = None  # the refiner's estimate
    contrast: float = 0.0  # the share of the joint surface that it covers
    fracture: float = 0.0  # the signs of one, as a share of what is refused
    slice_step_mm: ArrayLike = (0, 0, 0)  # the vector across one slice
    metal: bool = False  # anchors or screws in the head
    side_confirmed: bool = True  # by the bone's place in the body, or by a tag


@dataclass(frozen=True, eq=False)
class Humerus:
    """A bone's surface and its fit."""

    mesh: Mesh
    surface: Surface  # the part that was imaged, without the caps where a scan ends
    seen: Seen
    fit: Fit
    osteophytes: Array  # per atlas point, how surely it lies under an osteophyte
    findings: Findings = Findings()
    sighted_mm: Array | None = None  # where the locator saw the head, in a CT
    native: Surface | None = None  # `surface` without its osteophytes, where a CT shows that
    shaft: Shaft | None = None
    elbow_mm: Array | None = None  # (2, 3): the lateral and medial epicondyles
    corrected_margin_mm: Array | None = None  # a person's or the cascade's, not the atlas's
    elbow_placed: bool = False  # by a person

    @property
    def margin_mm(self) -> Array:
        """The articular margin."""
        return self.fit.margin_mm if self.corrected_margin_mm is None else self.corrected_margin_mm

    @cached_property
    def plane(self) -> Disc:
        """The articular marginal plane, its normal into the head."""
        return Disc.fit(self.margin_mm, self.fit.plane.normal)

    @cached_property
    def match(self) -> Match:
        """How the fit meets the surface."""
        return Match.of(self.fit, self.native or self.surface, self.seen)

    @cached_property
    def joint_mm(self) -> Array:
        """Even points on the bone's own joint surface, clear of osteophytes."""
        match = self.match
        keep = (self.fit.atlas.heights_mm > 1) & (match.support > 0.5) & (self.osteophytes < 0.3)
        lift = match.heights_mm[keep] * self.fit.scale
        return match.points_mm[keep] - lift[:, None] * match.normals[keep]

    @cached_property
    def head(self) -> Sphere:
        """The least-squares sphere of the joint surface.

        A worn patch counts for less, and so does surface that lies along thick slices, since its
        level is known only to a part of their thickness.
        """
        step = np.asarray(self.findings.slice_step_mm)
        across = unit(self.joint_mm - self.fit.atlas_to_world[:3, 3]) @ unit(step)
        return Sphere.fit(self.joint_mm, 1 / (1 + step @ step / 4 * across**4), outlier_mm=1.5)

    @property
    def rim_unseen(self) -> float:
        """The share of the anatomical neck and the tuberosities that is out of view."""
        heights, levels = self.fit.atlas.heights_mm, self.fit.atlas.points_mm[:, 2]
        return float(1 - self.match.seen[(heights < 2) & ((heights > -8) | (levels > -5))].mean())

    @property
    def departure_mm(self) -> float:
        """The RMS distance from the joint surface to its sphere."""
        return float(np.sqrt(np.mean(self.head.residuals_mm(self.joint_mm) ** 2)))

    @property
    def residual_mm(self) -> float:
        """The RMS distance from atlas to bone, where it has bone and no osteophyte."""
        weights = self.match.support * (1 - self.osteophytes)
        return float(
            np.sqrt(np.average(self.match.heights_mm**2, weights=weights)) * self.fit.scale
        )

    def with_(self, **changes: Any) -> Self:
        """A copy with other axes or findings, which keeps the match and sphere already fitted."""
        changed = replace(self, **changes)
        vars(changed).update(vars(self) | changes)
        return changed

    def posterior(self, up: Array, medial: Array) -> Array:
        """The direction normal to both that points backward on this side."""
        return unit(np.cross(up, medial)) * (1 if self.fit.side == "right" else -1)
