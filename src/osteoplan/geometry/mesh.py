"""A triangle surface."""

from dataclasses import dataclass

from osteoplan.geometry.arrays import Array


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles that wind anticlockwise seen from outside."""

    vertices_mm: Array  # (N, 3)
    faces: Array  # (M, 3) indices
