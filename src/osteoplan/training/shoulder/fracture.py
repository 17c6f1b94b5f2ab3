"""The fracture network, learned from synthetic and real heads that are broken in the image."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from osteoplan.geometry.arrays import Array, affine, ramp, transform
from osteoplan.geometry.crops import channels, smoothed
from osteoplan.geometry.filters import smooth_noise
from osteoplan.geometry.volume import Volume, grid_points
from osteoplan.phantom.shoulder.cube import Phantom
from osteoplan.phantom.shoulder.fractures import KINDS, Fracture
from osteoplan.shoulder.ct.fracture import BIAS, CROP, GRID, MARKED_VOXELS, STEP_MM
from osteoplan.training.loop import Task, stacked
from osteoplan.training.shoulder.scans import TrainingScans
from osteoplan.training.unet import UNet

ECHOES = 2
KIND_SHARES = (0.25, 0.52, 0.04, 0.19)  # the cortex network sees little of the surgical neck


def task(scans: TrainingScans) -> Task:
    """Train on pairs: a head as it is, and the same head broken."""
    points = grid_points(GRID, CROP).astype(np.float32)

    def batch(rng: Generator) -> list[Array]:
        return stacked(_pair(rng, scans, points))

    network = partial(UNet, 3, 2, 1, (32, 48, 96), halve=True)
    return Task("fracture", network, batch, partial(loss, MARKED_VOXELS), scans.fingerprint, ECHOES)


def drawn(rng: Generator, truth: Phantom, shares: Sequence[float]) -> tuple[Fracture, Array]:
    """A fracture of one of `KINDS`, and how it moves the frame of a rough fit."""
    kind = KINDS[rng.choice(len(KINDS), p=shares)]
    fracture = Fracture.random(rng, kind, truth.center_mm, truth.normal, rng.triangular(12, 16, 35))
    if fracture.level_mm >= 0 and kind != "anatomical neck":
        return fracture, np.eye(4)
    # The frame goes with the head's centre, and takes any share of its turn.
    share = rng.random() ** (2 if kind == "anatomical neck" else 0.3)
    turn = Rotation.from_matrix(fracture.motion[:3, :3]) ** share
    return fracture, affine(turn.as_matrix(), fracture.motion[:3, 3])


def _pair(rng: Generator, scans: TrainingScans, grid_mm: Array) -> list[tuple[Array, ...]]:
    scan = scans.head(rng)
    truth = scan.truth
    bone_to_voxel = np.linalg.inv(truth.voxel_to_bone)

    def field(volume: Volume, outside: float, points_mm: Array) -> Array:
        index = transform((volume.world_to_voxel @ bone_to_voxel).astype(np.float32), points_mm)
        return map_coordinates(volume.values, np.moveaxis(index, -1, 0), order=1, cval=outside)

    hu = partial(field, smoothed(scan.image, STEP_MM), np.nan)
    if truth.crack.any():  # it was rendered broken, so it has no intact twin
        gap = partial(field, Volume(truth.crack.astype(np.float32), np.eye(4)), 0.0)
        views = (_jittered(rng, grid_mm) for _ in range(2))
        return [(channels(image := hu(at)), (gap(at) > 0.5) & ~np.isnan(image)) for at in views]
    distance = partial(field, Volume(truth.distance_mm, np.eye(4)), 8.0)
    points = _jittered(rng, grid_mm)
    fracture, followed = drawn(rng, truth, KIND_SHARES)
    intact = hu(points)
    broken, crack = fracture.paint(rng, transform(followed.astype("f4"), points), hu, distance)
    if rng.random() < 0.35:  # a real fracture is no sharper, and no less noisy, than its scan
        blur, noise = rng.uniform(0, 0.9, 3), rng.uniform(0, 35) * smooth_noise(rng, CROP, 1)
        intact, broken = (gaussian_filter(one, blur, radius=1) + noise for one in (intact, broken))
    if rng.random() < 0.3:  # a scan that ends close by, at any angle
        unknown = points @ Rotation.random(rng=rng).as_matrix()[0] > rng.uniform(22, 45)
        intact[unknown] = broken[unknown] = np.nan
    return [(channels(intact), np.zeros(CROP, bool)), (channels(broken), crack & ~np.isnan(broken))]


def _jittered(rng: Generator, grid_mm: Array) -> Array:
    """The crop's points as a rough fit places them: a little off, or far off and even mirrored."""
    turn = Rotation.from_rotvec(rng.normal(0, rng.choice([0.1, 0.35], p=[0.75, 0.25]), 3))
    size = rng.uniform(0.92, 1.08) * np.array([1, rng.choice([1, -1], p=[0.85, 0.15]), 1])
    motion = affine(turn.as_matrix() * size, rng.normal(0, 1.2, 3))
    points = transform(motion.astype(np.float32), grid_mm)
    below = ramp(points[..., 2], -15, -45)[..., None].astype(np.float32)
    # Intact heads sit on their shafts in many ways, too.
    return points + below * np.cross(rng.normal(0, 0.07, 3).astype(np.float32), points)


def loss(marked: int, output: Tensor, crack: Tensor) -> Tensor:
    """Cross-entropy of each place, and of each head by its `marked` likeliest places."""
    entropy = functional.binary_cross_entropy_with_logits
    logits, crack = output.flatten(1) + BIAS, crack.flatten(1)
    in_view = crack.sum(dim=1)
    broken, intact = (in_view > marked).float(), (in_view == 0).float()
    heads = entropy(logits.topk(marked).values.mean(dim=1), broken, broken + 2 * intact)
    return 5 * entropy(logits, crack, pos_weight=crack.new_tensor(3.0)) + 0.1 * heads
