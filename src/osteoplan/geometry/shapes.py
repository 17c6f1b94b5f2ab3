"""Planes, circles and spheres, fitted to points."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from osteoplan.errors import GeometryError
from osteoplan.geometry.arrays import Array, basis

MIN_WIDTH_MM = 0.05
_SKEW = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


def _centred(points_mm: ArrayLike, rank: int, shape: str) -> tuple[Array, Array, Array]:
    """Points about their mean, the mean and the principal axes, if they span `rank` dimensions."""
    points = np.asarray(points_mm, dtype=float)
    if len(points) <= rank or not np.isfinite(points).all():
        raise GeometryError(f"Cannot fit a {shape} to {len(points)} points: give more, all finite.")
    mean = points.mean(axis=0)
    _, spread, axes = np.linalg.svd(points - mean, full_matrices=False)
    if spread[rank - 1] < MIN_WIDTH_MM * np.sqrt(len(points)):
        flat = "line" if rank == 2 else "plane"
        raise GeometryError(f"Cannot fit a {shape}: the points lie in one {flat}. Spread them out.")
    return points - mean, mean, axes


@dataclass(frozen=True, eq=False)
class Sphere:
    """A sphere or, with a two-dimensional centre, a circle."""

    center_mm: Array
    radius_mm: float

    @classmethod
    def fit(
        cls, points_mm: ArrayLike, weights: Array | None = None, outlier_mm: float = np.inf
    ) -> Self:
        """Minimise distances to (N, 2) or (N, 3) points, by a Cauchy loss of scale `outlier_mm`."""
        dims = np.shape(points_mm)[-1]
        points, mean, _ = _centred(points_mm, dims, "circle" if dims == 2 else "sphere")
        weights = np.ones(len(points)) if weights is None else weights
        design = np.column_stack([2 * points, np.ones(len(points))])
        weighted = design.T * weights
        center = np.linalg.solve(weighted @ design, weighted @ (points**2).sum(axis=1))[:dims]
        radius = np.average(np.linalg.norm(points - center, axis=1), weights=weights)
        for _ in range(20):
            lengths = np.linalg.norm(points - center, axis=1)
            design[:, :dims] = (points - center) / np.maximum(lengths, 1e-9)[:, None]
            weighted = design.T * (weights / (1 + ((lengths - radius) / outlier_mm) ** 2))
            step = np.linalg.lstsq(weighted @ design, weighted @ (lengths - radius))[0]
            center, radius = center + step[:dims], radius + step[dims]
            if np.abs(step).max() < 1e-3:
                break
        return cls(center + mean, float(radius))

    def residuals_mm(self, points_mm: Array) -> Array:
        """How far points lie outside."""
        return np.linalg.norm(points_mm - self.center_mm, axis=-1) - self.radius_mm


@dataclass(frozen=True, eq=False)
class Disc:
    """A circle in space: a plane with a centre and a size."""

    center_mm: Array
    normal: Array  # unit length
    diameter_mm: float

    @classmethod
    def fit(cls, points_mm: ArrayLike, toward: Array) -> Self:
        """The paper's rule: the SVD plane of (N, 3) points, and their least-squares circle in it.

        The normal takes the sign of `toward`.
        """
        points, mean, axes = _centred(points_mm, 2, "plane")
        frame = basis(axes[2] if axes[2] @ toward >= 0 else -axes[2])
        circle = Sphere.fit(points @ frame[:, :2])
        return cls(mean + frame[:, :2] @ circle.center_mm, frame[:, 2], 2 * circle.radius_mm)

    def heights_mm(self, points_mm: Array) -> Array:
        """How far points lie on the normal's side."""
        return (points_mm - self.center_mm) @ self.normal


def spread_directions(count: int) -> Array:
    """(count, 3) unit vectors spread evenly, on a Fibonacci spiral."""
    z = 1 - (2 * np.arange(count) + 1) / count
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])


def rotation(vectors: ArrayLike) -> Array:
    """The (..., 3, 3) rotations about (..., 3) vectors, by their lengths in radians."""
    vector = np.asarray(vectors, dtype=float)
    angle = np.linalg.norm(vector, axis=-1)[..., None, None]
    skew = (vector @ _SKEW).reshape(*vector.shape, 3)
    return (
        np.eye(3)
        + np.sinc(angle / np.pi) * skew
        + np.sinc(angle / np.pi / 2) ** 2 / 2 * skew @ skew
    )
