"""Real scapulae with their clavicles, each as a right bone in its own scapular frame."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from osteoplan.datasets.scapulae import ScapulaMesh, scapula_meshes, template
from osteoplan.geometry.arrays import Array, affine
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.neighbours import Tree
from osteoplan.geometry.surface import Surface, distance_field
from osteoplan.geometry.volume import Volume
from osteoplan.shoulder.scapula.shape.atlas import ScapulaAtlas
from osteoplan.shoulder.scapula.shape.fit import CLOSE, Fit, Target, icp
from osteoplan.shoulder.scapula.shape.pose import search
from osteoplan.shoulder.shape_model.fit import everywhere

MARGIN_MM = 14


@dataclass(frozen=True, eq=False)
class Girdle:
    """One scapula, with the atlas fitted to it."""

    name: str
    mesh: Mesh
    fit: Fit
    clavicle: Mesh | None
    step_mm: float = 1.0  # of `field`

    @classmethod
    def of(cls, bone: ScapulaMesh, atlas: ScapulaAtlas) -> Self:
        """Fit the atlas, and move the bone into the frame of its landmarks."""
        target = Target.of(Surface.of(bone.mesh), everywhere)
        fit = icp(search(atlas, target)[0][1], target, CLOSE * 2)
        to_frame = np.linalg.inv(fit.landmarks.scapula_to_world)
        placed = Fit(atlas, to_frame @ fit.atlas_to_world, fit.coefficients)
        clavicle = bone.clavicle.moved(to_frame) if bone.clavicle else None
        return cls(bone.name, bone.mesh.moved(to_frame), placed, clavicle)

    @cached_property
    def field(self) -> Volume:
        """Signed distance to the scapula."""
        return _field(self.mesh, self.step_mm)

    @cached_property
    def clavicle_field(self) -> Volume | None:
        """Signed distance to the clavicle."""
        return _field(self.clavicle, 2.0) if self.clavicle else None

    def in_atlas(self, points_mm: Array) -> Array:
        """The atlas's coordinates of (N, 3) points near the bone."""
        vertices = self.fit.mesh.vertices_mm[:800]
        nearest = Tree(vertices).query(points_mm)[1]
        return points_mm + (self.fit.atlas.vertices_mm[:800] - vertices)[nearest]


def load_girdles(data: Path, use: str, atlas: ScapulaAtlas) -> list[Girdle]:
    """The scapulae of this `use`; the template is among those for training."""
    bones = scapula_meshes(data, use) + ([template(data)[0]] if use == "train" else [])
    return [Girdle.of(bone, atlas) for bone in bones]


def _field(mesh: Mesh, step_mm: float) -> Volume:
    low = mesh.vertices_mm.min(axis=0) - MARGIN_MM
    shape = (np.ptp(mesh.vertices_mm, axis=0) + 2 * MARGIN_MM) / step_mm
    return distance_field(mesh, affine(np.eye(3) * step_mm, low), tuple(shape.astype(int)))
