"""The humerus's angles, offsets and sizes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from osteoplan.errors import Refusal
from osteoplan.geometry.arrays import Array, angle_deg, basis, reject, transform, unit
from osteoplan.geometry.surface import Surface
from osteoplan.shoulder.humerus.bone import Humerus
from osteoplan.shoulder.humerus.elbow import LEVELS, WIDTHS, epicondyles
from osteoplan.shoulder.humerus.shaft import HEAD_OFFSET, SHORTEST_SHAFT, Shaft, shaft_axis
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM, Atlas

GROOVE_MM = 6.0  # the neck's width, from the margin to where the tuberosity begins
MIN_PLACED_SPAN_MM = 15.0  # over less, a slip of 1 mm turns the axis by 4°
MAX_PLACED_TILT_DEG = 35.0  # from the atlas's axis: seven standard deviations of inclination


@dataclass(frozen=True, eq=False)
class Frame:
    """The anatomical directions of a humerus whose shaft is in view."""

    shaft: Shaft
    elbow_mm: Array | None  # (2, 3): the lateral and medial epicondyles
    medial: Array  # along the epicondyles or, without them, the way that the head faces
    posterior: Array

    @classmethod
    def of(cls, humerus: Humerus) -> Self | None:
        """The frame of a humerus from `with_axes`, or None if too little shaft is in view."""
        shaft, elbow, normal = humerus.shaft, humerus.elbow_mm, humerus.plane.normal
        if shaft is None:
            return None
        medial = unit(reject(normal if elbow is None else elbow[1] - elbow[0], shaft.up))
        return cls(shaft, elbow, medial, humerus.posterior(shaft.up, medial))

    def inclination_deg(self, normal: Array) -> float:
        """The neck-shaft angle of a plane."""
        return 180 - angle_deg(normal, self.shaft.up)

    def version_deg(self, normal: Array) -> float:
        """How far a plane faces backward of `medial`."""
        return float(np.degrees(np.arctan2(normal @ self.posterior, normal @ self.medial)))

    def retroversion_deg(self, normal: Array) -> float | None:
        """The version against the epicondyles, if they are in view."""
        return None if self.elbow_mm is None else self.version_deg(normal)

    def normal(self, inclination_deg: float, version_deg: float) -> Array:
        """The normal of the plane with these angles."""
        tilt, turn = np.radians([180 - inclination_deg, version_deg])
        across = np.cos(turn) * self.medial + np.sin(turn) * self.posterior
        return np.cos(tilt) * self.shaft.up + np.sin(tilt) * across


def with_axes(humerus: Humerus, elbow_atlas: Atlas, wall: Surface | None = None) -> Humerus:
    """The humerus with its shaft and its epicondyles, as far as they are in view.

    The shaft's axis runs through the middle of its `wall`, or else of the bone's surface.
    """
    shaft = shaft_axis(wall or humerus.surface, humerus.head, humerus.fit.axes)
    if shaft is None or shaft.reach_mm < (SHORTEST_SHAFT - 1e-6) * humerus.head.radius_mm:
        return humerus
    elbow = epicondyles(humerus, shaft, elbow_atlas)
    if elbow is not None and reject(elbow[1] - elbow[0], shaft.up) @ humerus.plane.normal < 0:
        elbow = None  # no humerus is twisted by 90°: the arm turned between two series
    return humerus.with_(shaft=shaft, elbow_mm=elbow)


def shaft_handles_mm(humerus: Humerus) -> Array:
    """Two (2, 3) points on the shaft's axis, or near it if none was found, for placing it."""
    radius, shaft = humerus.head.radius_mm, humerus.shaft
    if shaft is None:
        return transform(
            humerus.fit.atlas_to_world, RADIUS_MM * np.array([[*-HEAD_OFFSET, z] for z in (0, -2)])
        )
    return shaft.point_mm - np.outer([0, max(shaft.reach_mm, 2 * radius)], shaft.up)


def with_placed_axes(
    humerus: Humerus, shaft_mm: Array | None = None, epicondyles_mm: Array | None = None
) -> Humerus:
    """The humerus with axes that a person placed. None keeps the automatic one.

    Args:
        humerus: The bone.
        shaft_mm: (2, 3) points on the shaft's axis, in either order.
        epicondyles_mm: (2, 3): the lateral epicondyle, then the medial one.

    Raises:
        Refusal: If the points cannot be this bone's.
    """
    if shaft_mm is not None:
        humerus = humerus.with_(shaft=_placed_shaft(humerus, np.asarray(shaft_mm, float)))
    if epicondyles_mm is not None:
        ends = np.asarray(epicondyles_mm, float)
        _check_epicondyles(humerus, ends)
        humerus = humerus.with_(elbow_mm=ends, elbow_placed=True)
    return humerus


def _placed_shaft(humerus: Humerus, ends_mm: Array) -> Shaft:
    head, along = humerus.head, ends_mm[0] - ends_mm[1]
    if not np.linalg.norm(along) >= MIN_PLACED_SPAN_MM:
        raise Refusal(f"Put the shaft's two points at least {MIN_PLACED_SPAN_MM:.0f} mm apart.")
    up = unit(along) * (1 if along @ humerus.fit.axes[:, 2] > 0 else -1)
    offset = reject(ends_mm[0] - head.center_mm, up)
    if (
        angle_deg(up, humerus.fit.axes[:, 2]) > MAX_PLACED_TILT_DEG
        or np.linalg.norm(offset) > head.radius_mm
    ):
        raise Refusal("This axis does not run up the shaft into the head. Put it in the canal.")
    reach_mm = float(((head.center_mm - ends_mm) @ up).max())
    return Shaft(head.center_mm + offset, up, reach_mm, placed=True)


def _check_epicondyles(humerus: Humerus, ends_mm: Array) -> None:
    if (shaft := humerus.shaft) is None:
        raise Refusal("Retroversion is measured round the shaft's axis. Place that first.")
    radius, medial = humerus.head.radius_mm, reject(ends_mm[1] - ends_mm[0], shaft.up)
    levels = (shaft.point_mm - ends_mm) @ shaft.up / radius
    if not (
        np.all((levels > LEVELS[0] - 1) & (levels < LEVELS[1] + 1))
        and WIDTHS[0] - 0.4 < np.linalg.norm(medial) / radius < WIDTHS[1] + 0.4
    ):
        raise Refusal("These points are not where an elbow can be. Put one on each epicondyle.")
    if medial @ humerus.plane.normal < 0:
        raise Refusal("The head would face laterally. Swap the lateral and medial epicondyles.")


def widths_mm(outline_mm: Array, normal: Array) -> tuple[float, float]:
    """The greatest and the least calliper width of a loop, within its plane."""
    turns = np.radians(np.arange(180))
    widths = np.ptp(outline_mm @ basis(normal)[:, :2] @ [np.cos(turns), np.sin(turns)], axis=0)
    return float(widths.max()), float(widths.min())


def head_to_tuberosity_mm(humerus: Humerus, up: Array) -> float | None:
    """How far the top of the head lies above the greater tuberosity's, if that is in view."""
    atlas, match = humerus.fit.atlas, humerus.match
    # The atlas is sampled every 2 mm, so read its height where the tuberosity begins by weight.
    x, y, z = atlas.points_mm.T
    crest = (
        np.exp(-0.5 * (atlas.heights_mm + GROOVE_MM) ** 2) * (x < -8) * (np.abs(y) < 10) * (z > 0)
    )
    if np.average(match.seen, weights=crest) < 0.95:
        return None
    levels = match.points_mm @ up
    tuberosity = np.average(levels, weights=crest * np.exp(levels - levels.max()))
    return float(levels[atlas.heights_mm > -2].max() - tuberosity)
