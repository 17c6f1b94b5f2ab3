"""What the readers of three-dimensional input return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from osteoplan.geometry.arrays import Array
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.volume import Volume
from osteoplan.plan.base import Source


@dataclass(frozen=True, eq=False)
class Gap:
    """A run of missing slices: the slab where `low_mm < point @ normal < high_mm`, in LPS."""

    normal: Array
    low_mm: float
    high_mm: float


@dataclass(frozen=True, eq=False)
class CtScan:
    """Hounsfield units in LPS. Padding outside the reconstructed field is `PADDING_HU`."""

    volume: Volume
    source: Source
    slice_mm: float  # the larger of slice thickness and the usual step between slices
    laterality: Literal["left", "right"] | None = None
    gaps: tuple[Gap, ...] = ()
    # Other CT of this frame of reference, such as the elbow. Each access reads it from disk.
    companions: Sequence[Volume] = ()
    notes: tuple[str, ...] = ()
    alternatives: tuple[str, ...] = ()  # the `series` to try next, if this one shows no shoulder


@dataclass(frozen=True, eq=False)
class BoneSurface:
    """The outer surface of one bone, from a mesh or a mask; its shaft may be open."""

    mesh: Mesh
    source: Source
    frame: Literal["LPS", "mesh"]
    mm_per_unit: float = 1.0  # `mesh` is the file's coordinates times this
    mask: Volume | None = None  # the bone's voxels on the input's grid, if it came from a mask
    notes: tuple[str, ...] = ()


PADDING_HU = -2000
