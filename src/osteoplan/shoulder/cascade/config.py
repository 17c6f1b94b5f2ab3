"""Every number that defines the cascade.

The paper gives the patches, the voxels, the layers, the count of votes and the kernel's reach.
Its text lacks the rest, so those are ours.
"""

from dataclasses import dataclass, replace
from typing import Literal

VOTES = 1024  # patches in each stage
KERNEL_SDS = 2.0  # where a vote's kernel is clipped

# Ours.
CUT_OUT_MM = 128.0
HIDDEN = 128  # channels of the two tanh layers
CANNY = (1.0, 3.0, 8.0)  # the blur in coarse voxels, and the two slopes in grey levels a voxel
UNIT_MM = 10.0  # of the networks' outputs
USUAL_RADIUS_MM = 22.0  # the fourth network gives the difference from this


@dataclass(frozen=True)
class Stage:
    """One network. Its patches come equally from `shells` shells that reach out to `reach_mm`."""

    name: str
    target: Literal["center", "tip", "radius"]
    size: int
    voxel_mm: float
    widths: tuple[int, ...]  # ours: the channels of each conv-conv-pool block
    reach_mm: float  # ours
    shells: int  # ours

    @property
    def model(self) -> str:
        """The name of its weights, without the suffix."""
        return f"cascade_{self.name}"


ROUGH = Stage("rough", "center", 32, 1.25, (8, 16, 48), reach_mm=72, shells=8)
CENTER = Stage("center", "center", 64, 0.6, (4, 8, 16, 48), reach_mm=28, shells=4)
TIP = replace(CENTER, name="tip", target="tip")
RADIUS = replace(CENTER, name="radius", target="radius")
STAGES = (ROUGH, CENTER, TIP, RADIUS)
