"""The refiner: from image profiles across a rough surface, the true surface and what lies on it."""

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from osteoplan.geometry.arrays import Array, unit
from osteoplan.geometry.filters import smooth_noise
from osteoplan.geometry.volume import Volume
from osteoplan.phantom.shoulder.cube import Phantom
from osteoplan.shoulder.ct.rays import CHANNELS, REACH, SIZE, Rays
from osteoplan.shoulder.ct.refine import BLUR
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM
from osteoplan.training.loop import Task, stacked
from osteoplan.training.shoulder.scans import TrainingScans
from osteoplan.training.unet import UNet

BATCH, ECHOES = 2, 2
MAX_LABEL_SLICE_MM = 3  # a real scan with thicker slices gives too rough a pseudo-label


def task(scans: TrainingScans) -> Task:
    """Train on heads, starting from their true surface blurred and displaced."""

    def batch(rng: Generator) -> list[Array]:
        return stacked(_sample(rng, scans) for _ in range(BATCH))

    return Task(
        "refiner",
        lambda: UNet(2, CHANNELS, 4, (64, 96, 128), halve=False),
        batch,
        _loss,
        scans.fingerprint,
        ECHOES,
    )


def aimed(rng: Generator, truth: Phantom, motion: Array) -> Rays:
    """The rays that a rough fit gives a head, after a motion in the bone frame."""
    bone_to_voxel = np.linalg.inv(truth.voxel_to_bone) @ motion
    linear = bone_to_voxel[:3, :3]
    normal, up = (
        unit(linear @ (way + rng.normal(0, 0.08, 3))) for way in (truth.normal, [0, 0, 1])
    )
    radius = RADIUS_MM * truth.scale * rng.uniform(0.93, 1.15)  # contrast makes it larger
    return Rays.of(bone_to_voxel[:3, 3] + rng.normal(0, 1, 3), radius, normal, up, linear[:, 1])


def first_errors_mm(rng: Generator, coated: Array) -> Array:
    """The errors of a first surface along each ray. Where that is `coated`, it may lie on top."""
    patches = np.clip(1 + rng.uniform(0, 0.6) * smooth_noise(rng, (SIZE, SIZE), 12), 0, 1.2)
    errors = coated * patches * max(rng.uniform(-1.2, 4.5), 0)
    for scale, size_mm in ((3, 0.4), (7, 0.8), (16, 0.8)):
        errors = errors + rng.uniform(0, size_mm) * smooth_noise(rng, (SIZE, SIZE), scale)
    return errors


def _exits_mm(rays: Rays, image: Volume) -> Array:
    """How far each ray runs inside a scan, at whose edge a first surface is closed."""
    steps = rays.directions @ image.world_to_voxel[:3, :3].T
    edges = np.where(steps > 0, image.values.shape, 0) - 0.5 - image.to_voxel(rays.origin_mm)
    return np.maximum((edges / steps).min(axis=-1), REACH[0] * rays.radius_mm)


def _sample(rng: Generator, scans: TrainingScans) -> tuple[Array, ...]:
    scan = scans.head(rng)
    while scan.truth.slice_step > MAX_LABEL_SLICE_MM or scan.truth.crack.any():
        scan = scans.head(rng)
    truth = scan.truth
    rays = aimed(rng, truth, np.eye(4))
    native = outer = rays.cast(Volume(truth.distance_mm, np.eye(4)))
    if truth.osteophyte_mm.any():
        native = rays.cast(Volume(truth.distance_mm + truth.osteophyte_mm, np.eye(4)))
    points = rays.surface(outer)
    coated = scan.sample(scan.coated, points)
    rough = ndimage.gaussian_filter(outer, rng.uniform(0, 1.8)) + first_errors_mm(rng, coated)
    rough += rng.normal(0, rng.choice([0.3, 0.9], p=[0.7, 0.3]))
    rough = ndimage.gaussian_filter(np.minimum(rough, _exits_mm(rays, scan.image)), BLUR)
    seen = (scan.sample(truth.known.view(np.uint8), points) > 0.99) & (
        scan.image.depth_mm(points) > 0
    )
    thickness = np.minimum(outer - native, 7)
    weights = rays.trust(outer) * seen, rays.trust(native) * seen
    return rays.profiles(scan.image, rough), outer - rough, thickness, coated, *weights


def _loss(
    output: Tensor,
    offset_mm: Tensor,
    osteophyte_mm: Tensor,
    coated: Tensor,
    weight: Tensor,
    native_weight: Tensor,
) -> Tensor:
    """Absolute errors, a Laplace scale that does not steer the surface, and cross-entropy."""
    error = (output[:, 0] - offset_mm).abs()
    spread = error.detach() * torch.exp(-output[:, 1]) + output[:, 1]
    contrast = functional.binary_cross_entropy_with_logits(output[:, 3], coated, reduction="none")
    thickness = functional.smooth_l1_loss(output[:, 2], osteophyte_mm, reduction="none", beta=0.5)
    total = weight * (error + 0.05 * spread + 0.1 * contrast) + native_weight * thickness
    return total.sum() / weight.sum()
