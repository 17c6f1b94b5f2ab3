"""The scapula's finder: from a coarse crop, the bone and each of its voxels' place in the atlas."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from osteoplan.geometry.arrays import Array, affine, transform
from osteoplan.geometry.crops import channels
from osteoplan.geometry.neighbours import Tree
from osteoplan.geometry.volume import Volume, centred_grid
from osteoplan.phantom.scapula.library import WHOLE_SHAPE, WHOLE_STEP_MM, Library
from osteoplan.shoulder.scapula.ct.frames import COORDINATE_MM, FINDER_SHAPE, FINDER_STEP_MM
from osteoplan.training.loop import Task, stacked
from osteoplan.training.scapula.real import Example
from osteoplan.training.scapula.views import cut_short
from osteoplan.training.unet import UNet

BATCH = 2
REAL_SHARE = 0.45
OTHER_SIDE_SHARE = 0.12  # a left scapula, which must not be marked
ON_BONE_MM = 2.3  # from the nearest marked voxel of 3 mm


def task(library: Library, real: Sequence[Example]) -> Task:
    """Train on the library's whole shoulders, and on real CT."""

    def batch(rng: Generator) -> list[Array]:
        return stacked(sample(rng, library, real) for _ in range(BATCH))

    return Task("scapula_finder", lambda: UNet(3, 2, 4, (16, 32, 56, 80), halve=True), batch, _loss)


def sample(rng: Generator, library: Library, real: Sequence[Example]) -> tuple[Array, ...]:
    """The input, which voxels are on the bone, their atlas coordinates, and which are in view."""
    if real and rng.random() < REAL_SHARE:
        example, turn, size = real[int(rng.integers(len(real)))], 0.2, 0.08
        shift = rng.normal(0, rng.choice([8, 50], p=[0.55, 0.45]), 3)
    else:
        example, turn, size = _synthetic(rng, library), 0.06, 0.03
        shift = rng.normal(0, rng.choice([5, 16]), 3)
    axes = Rotation.from_rotvec(rng.normal(0, turn, 3)).as_matrix() @ (
        (np.eye(3) + rng.normal(0, size / 2, (3, 3))) * np.exp(rng.normal(0, size))
    )
    grid = centred_grid(example.middle_mm + shift, axes, FINDER_SHAPE, FINDER_STEP_MM)
    hu = cut_short(rng, example.image, 0.4).resample(grid, FINDER_SHAPE, np.nan).values
    hu += rng.uniform(0, 20) * rng.standard_normal(FINDER_SHAPE, np.float32)
    on, places = np.zeros(FINDER_SHAPE, bool), np.zeros((3, *FINDER_SHAPE), np.float32)
    if len(example.bone_mm):
        below = np.floor(transform(np.linalg.inv(grid), example.bone_mm)).astype(int)
        for corner in np.argwhere(np.ones((2, 2, 2))):
            on[tuple(np.clip(below + corner, 0, np.array(FINDER_SHAPE) - 1).T)] = True
        apart, nearest = Tree(example.bone_mm).query(transform(grid, np.argwhere(on)))
        places[:, on] = example.atlas_mm[nearest].T / COORDINATE_MM
        on[on] = apart < ON_BONE_MM
    if rng.random() < OTHER_SIDE_SHARE:
        hu, on = hu[::-1], np.zeros_like(on)
    return channels(hu), on & (hu > -700), places, ~np.isnan(hu)


def _synthetic(rng: Generator, library: Library) -> Example:
    whole, grid = library.whole(rng), affine(np.eye(3) * WHOLE_STEP_MM, np.zeros(3))
    middle = transform(grid, (np.array(WHOLE_SHAPE) - 1) / 2)
    return Example(
        Volume(whole["hu"], grid), middle, whole["index"] * WHOLE_STEP_MM, whole["atlas"]
    )


def _loss(output: Tensor, on: Tensor, places: Tensor, seen: Tensor) -> Tensor:
    """Cross-entropy for the bone, and a robust error of the coordinates on it."""
    marked = functional.binary_cross_entropy_with_logits(output[:, 0], on, seen * (1 + 2 * on))
    misses = functional.smooth_l1_loss(output[:, 1:], places, reduction="none", beta=0.05)
    return 8 * marked + (misses.sum(dim=1) * on).sum() / (on.sum() + 500)
