"""The largest three-dimensional input that is read. Each is checked before the work it bounds."""

import math
from collections.abc import Sequence

from osteoplan.errors import InputError

MAX_VOXELS = 2_000_000_000  # 512 × 512 × 7,600
MAX_BYTES = 8 * 10**9  # of voxels in one image, or of an unpacked zip
MAX_DEFLATED_BYTES = 300 * 10**6  # of one DICOM file in the deflated transfer syntax
MAX_FILES = 100_000  # in one folder or zip
MAX_MESH_BYTES = 500 * 10**6  # a binary STL of 10 million triangles


def check_grid(name: str, shape: Sequence[int], voxel_bytes: int = 2) -> None:
    """Refuse an image that is too large to hold."""
    count = math.prod(int(length) for length in shape)
    if count > MAX_VOXELS or count * voxel_bytes > MAX_BYTES:
        raise InputError(
            f"{name} is too large: it claims {' × '.join(map(str, shape))} voxels, and the limit "
            f"is {MAX_VOXELS:,} voxels and {MAX_BYTES / 1e9:g} GB. Crop it to the upper arm."
        )
