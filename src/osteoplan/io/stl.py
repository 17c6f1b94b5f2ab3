"""Binary STL."""

from pathlib import Path

import numpy as np

from osteoplan.geometry.arrays import Array, unit
from osteoplan.geometry.mesh import Mesh

HEADER_BYTES = 80
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def stl_bytes(mesh: Mesh) -> bytes:
    """A binary STL file. Its header tells 3D Slicer to take the coordinates as they are."""
    facets = np.zeros(len(mesh.faces), FACET)
    facets["corners"], facets["normal"] = mesh.vertices_mm[mesh.faces], unit(mesh.face_vectors())
    header = b"osteoplan SPACE=LPS".ljust(HEADER_BYTES)
    return header + len(facets).to_bytes(4, "little") + facets.tobytes()


def read_binary_stl(path: Path) -> Array | None:
    """The (M, 3, 3) corners of the triangles, or `None` if the size is not a binary STL's."""
    with path.open("rb") as stream:
        count = int.from_bytes(stream.read(HEADER_BYTES + 4)[HEADER_BYTES:], "little")
        spare = path.stat().st_size - stream.tell() - count * FACET.itemsize
        return np.fromfile(stream, FACET, count)["corners"] if 0 <= spare < FACET.itemsize else None
