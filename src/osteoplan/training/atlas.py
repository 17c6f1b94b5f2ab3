"""Build the atlas from labelled humeri. It needs no PyTorch and takes under a minute."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from osteoplan.geometry.arrays import Array, basis, transform, unit
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.shapes import Disc
from osteoplan.geometry.surface import Surface
from osteoplan.phantom.bones import Bone
from osteoplan.shoulder.atlas import DEPTH_MM, Atlas
from osteoplan.shoulder.fit import COMPARE, SETTLE, Fit, everywhere, improve

POINTS = 2000
MARGIN_POINTS = 36
MODES = 120
KERNELS_MM = ((2.0, 30.0), (1.0, 13.0))  # standard deviation, and the length it acts over
# The head can tilt and twist on its shaft and on its neck: each hinge's direction and level in
# mm, and the turn's standard deviation in degrees.
HINGES = (((0, 0, 1), -34, 6), ((0, 0, 1), -22, 6), ((3, 0, 2.5), -12, 6), ((3, 0, 2.5), -4, 4))
SPREAD = 1.0  # the weight of the bones' own variation


def build(bones: Sequence[Bone], seed: int = 0) -> Atlas:
    """Register every bone to their mean, three times over, and average their planes on it."""
    surfaces = [_upper(bone.mesh) for bone in bones]
    first = surfaces[0].subset(surfaces[0].points_mm[:, 2] > -DEPTH_MM)
    picks = _spread(first.points_mm, np.random.default_rng(seed))
    points, normals = first.points_mm[picks], first.normals[picks]
    variation = np.zeros((POINTS, 3, 0))
    for _ in range(3):
        modes = _modes(points, variation[..., :0])
        atlas = Atlas(points, normals, modes, np.zeros(POINTS), points[:0], modes[:0])
        shapes, facings, heights = [], [], []
        for bone, surface in zip(bones, surfaces, strict=True):
            fit = Fit.start(atlas, np.eye(4))
            for stage in (COMPARE, SETTLE):
                fit = improve(fit, surface, everywhere, replace(stage, spur_mm=np.inf))
            above, facing, _ = surface.nearest(fit.points_mm())
            on_bone = fit.points_mm() - np.clip(above, -2, 2)[:, None] * facing
            shapes.append(transform(np.linalg.inv(fit.atlas_to_world), on_bone))
            facings.append(facing @ fit.axes)
            heights.append((on_bone - bone.center_mm) @ bone.normal)
        shares = _shares(bones)
        points, normals = np.tensordot(shares, shapes, 1), unit(np.tensordot(shares, facings, 1))
        variation = np.moveaxis(np.array(shapes) - points, 0, -1) * np.sqrt(shares) * SPREAD
    modes, height = _modes(points, variation), shares @ np.array(heights)
    weights = _margin(points, height)
    return Atlas(points, normals, modes, height, weights @ points, np.tensordot(weights, modes, 1))


def _upper(mesh: Mesh) -> Surface:
    high = mesh.vertices_mm[mesh.faces, 2].max(axis=1) > -DEPTH_MM - 20
    return Surface.of(Mesh(mesh.vertices_mm, mesh.faces[high]))


def _shares(bones: Sequence[Bone]) -> Array:
    """Weights under which each person counts once."""
    people = [bone.person for bone in bones]
    return np.array([1 / people.count(person) for person in people]) / len(set(people))


def _spread(points_mm: Array, rng: np.random.Generator) -> list[int]:
    """Farthest-point order, in which every first few are even too."""
    picks, apart = [int(rng.integers(len(points_mm)))], np.full(len(points_mm), np.inf)
    while len(picks) < POINTS:
        apart = np.minimum(apart, np.linalg.norm(points_mm - points_mm[picks[-1]], axis=1))
        picks.append(int(apart.argmax()))
    return picks


def _modes(points_mm: Array, variation: Array) -> Array:
    """The leading deformations: smooth random fields, turns on the shaft, and `variation`."""
    knots = points_mm[:400]

    def kernel(points: Array) -> Array:
        squares = cdist(points, knots, "sqeuclidean")
        return sum(size**2 * np.exp(-squares / (2 * length**2)) for size, length in KERNELS_MM)

    values, vectors = np.linalg.eigh(kernel(knots))
    fields = kernel(points_mm) @ (vectors[:, -MODES:] / np.sqrt(values[-MODES:]))
    columns = [np.einsum("pk,ij->pijk", fields, np.eye(3)).reshape(POINTS, 3, -1), variation]
    for axis, level_mm, turn_deg in HINGES:
        below = 1 / (1 + np.exp((points_mm @ unit(axis) - level_mm) / 4))
        swings = np.cross(np.eye(3)[:, None], points_mm) * below[:, None] * np.radians(turn_deg)
        columns.append(np.moveaxis(swings, 0, -1))
    stacked = np.concatenate(columns, axis=2).reshape(3 * POINTS, -1)
    leading = np.linalg.eigh(stacked.T @ stacked)[1][:, : -MODES - 1 : -1]
    return (stacked @ leading).reshape(POINTS, 3, MODES)


def _margin(points_mm: Array, heights_mm: Array) -> Array:
    """(MARGIN_POINTS, POINTS) weights that place the margin where the mean height is zero."""
    disc = Disc.fit(points_mm[np.abs(heights_mm) < 0.7], np.array([1, 0, 1]))
    x, y, _ = ((points_mm - disc.center_mm) @ basis(disc.normal, [0, 0, -1])).T
    rows = []
    for turn in np.linspace(0, 2 * np.pi, MARGIN_POINTS, endpoint=False):
        along_mm = np.angle((x + 1j * y) * np.exp(-1j * turn)) * disc.diameter_mm / 2
        near = np.exp(-(along_mm**2 + heights_mm**2) / (2 * 1.3**2))
        design = np.column_stack([np.ones(POINTS), along_mm, heights_mm])
        rows.append(np.linalg.solve((design.T * near) @ design, design.T * near)[0])
    return np.array(rows)
