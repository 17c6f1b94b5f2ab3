"""A numbered, seeded set of training phantoms, each rendered once and kept on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from osteoplan.geometry.arrays import Array
from osteoplan.geometry.filters import smooth_noise
from osteoplan.geometry.volume import centred_grid, grid_points
from osteoplan.io.digest import arrays_sha256
from osteoplan.phantom.shoulder.anatomy import Shape, build
from osteoplan.phantom.shoulder.bones import Bone
from osteoplan.phantom.shoulder.cube import CUBE, Phantom, cached
from osteoplan.phantom.shoulder.tissue import paint
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM

PARTS = ("head",) * 7 + ("shaft", "elbow", "elbow")


@dataclass(frozen=True, eq=False)
class Library:
    """Phantom `index` shows the part `PARTS[index % len(PARTS)]`."""

    bones: Sequence[Bone]
    folder: Path
    seed: int
    count: int = 2400

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the bones, their labels and the seed."""
        arrays = (a for b in self.bones for a in (b.mesh.vertices_mm, b.center_mm, b.normal))
        return arrays_sha256(np.array([self.seed, self.count]), *arrays)[:12]

    def __getitem__(self, index: int) -> Phantom:
        def make() -> dict[str, Array]:
            rng = np.random.default_rng([self.seed, index])
            return _render(rng, self.bones, PARTS[index % len(PARTS)]).packed()

        return Phantom.unpacked(cached(self.folder / f"{self.fingerprint}-{index}.npz", make))


def _render(rng: Generator, bones: Sequence[Bone], part: str) -> Phantom:
    if part == "head":
        shape, middle = Shape.blend(rng, bones), np.array([0, 0, -4.0])
    else:
        whole = [bone for bone in bones if bone.is_whole]
        bone = whole[rng.integers(len(whole))]
        along = rng.uniform(35, 200) if part == "shaft" else bone.length_mm - rng.uniform(10, 75)
        vertices = bone.mesh.vertices_mm
        shape, middle = Shape.of(bone), vertices[np.abs(vertices[:, 2] + along) < 5].mean(axis=0)
    scale = rng.uniform(17, 30) / RADIUS_MM
    linear = (
        Rotation.random(rng=rng).as_matrix() @ (np.eye(3) + rng.normal(0, 0.03, (3, 3))) / scale
    )
    voxel_to_bone = centred_grid(middle + rng.normal(0, 4.5, 3), linear, CUBE, 1.0)
    points = grid_points(voxel_to_bone, CUBE).astype(np.float32)
    broad, fine = rng.uniform(0, 1.5), rng.uniform(0, 0.5)
    for axis in range(3):
        points[..., axis] += broad * smooth_noise(rng, CUBE, 22) + fine * smooth_noise(rng, CUBE, 6)
    girdles = [bone for bone in bones if bone.girdle]
    lone = not girdles or middle[2] < -110 or rng.random() < 0.07
    girdle = None if lone else girdles[rng.integers(len(girdles))].girdle_field
    arthritic = part == "head" and rng.random() < 0.3
    anatomy = build(
        rng,
        shape,
        girdle,
        points,
        osteophyte_mm=arthritic * rng.uniform(1, 7),
        wear_mm=arthritic * max(rng.uniform(-1, 4), 0),
        broken=part == "head" and rng.random() < 0.1,
    )
    return Phantom.of(paint(rng, anatomy), anatomy, shape, voxel_to_bone)
