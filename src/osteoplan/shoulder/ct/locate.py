"""Find humeral heads in a whole scan."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from osteoplan.geometry.arrays import Array, affine, transform
from osteoplan.geometry.crops import channels, corners, crop, scan_axes
from osteoplan.geometry.volume import Volume, centred_grid
from osteoplan.weights.network import Network

STEP_MM = 4.0
MIN_SCORE = 0.15
MAX_CANDIDATES = 6
METAL_HU = 1300  # at 4 mm only metal, and the thickest cortex of a shaft, stay so dense
APART = 18  # voxels: two heads are never nearer


@dataclass(frozen=True, eq=False)
class Candidate:
    """A place that looks like a humeral head's centre, with a score from 0 to 1."""

    center_mm: Array
    score: float


def overview(volume: Volume) -> Volume:
    """The whole scan at 4 mm, NaN outside it, on a grid that the locator can take."""
    strides = np.maximum(np.floor(STEP_MM / 2 / volume.spacing_mm + 0.05), 1).astype(int)
    starts = (np.array(volume.values.shape) - 1) % strides // 2
    thinned = Volume(
        volume.values[tuple(slice(a, None, s) for a, s in zip(starts, strides, strict=True))],
        volume.voxel_to_world @ affine(np.diag(strides), starts),
    )
    axes = scan_axes(volume)
    box = transform(volume.voxel_to_world, corners(volume.values.shape)) @ axes
    shape = tuple(int(n) * 8 for n in np.ceil((np.ptp(box, axis=0) + 16) / STEP_MM / 8))
    grid = centred_grid(axes @ box.mean(axis=0), axes, shape, STEP_MM)
    return Volume(crop(thinned, grid, shape), grid)


def locate(coarse: Volume, network: Network) -> list[Candidate]:
    """The peaks of the locator's heat map over an `overview`, best first."""
    heat = special.expit(network(channels(without_metal(coarse.values))[None])[0, 0] - 5)
    found: list[Candidate] = []
    while len(found) < MAX_CANDIDATES and heat.max() >= MIN_SCORE:
        peak = np.array(np.unravel_index(heat.argmax(), heat.shape))
        low = np.maximum(peak - 6, 0)
        block = heat[tuple(slice(a, b + 7) for a, b in zip(low, peak, strict=True))]
        middle = low + ndimage.center_of_mass(np.maximum(block - block.max() / 2, 0))
        found.append(Candidate(transform(coarse.voxel_to_world, middle), float(block.max())))
        heat[tuple(slice(max(a - APART, 0), a + APART + 1) for a in peak)] = 0
    return found


def without_metal(hu: Array) -> Array:
    """Cancellous bone in place of metal and its halo."""
    metal = hu > METAL_HU
    return (
        np.where(ndimage.maximum_filter(metal, 3), np.clip(hu, 50, 200), hu) if metal.any() else hu
    )
