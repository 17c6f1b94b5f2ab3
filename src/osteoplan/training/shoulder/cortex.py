"""The cortex network: from image profiles across a rough surface, where the cortex is broken."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from osteoplan.geometry.arrays import Array, ramp, transform, unit
from osteoplan.geometry.crops import window
from osteoplan.geometry.volume import Volume, grid_points
from osteoplan.phantom.shoulder.tissue import mix
from osteoplan.shoulder.ct.fracture import BLUR, MARKED_RAYS
from osteoplan.shoulder.ct.rays import CHANNELS, Rays
from osteoplan.training.loop import Task, stacked
from osteoplan.training.shoulder.fracture import drawn, loss
from osteoplan.training.shoulder.refiner import aimed, first_errors_mm
from osteoplan.training.shoulder.scans import TrainingScan, TrainingScans, along_mm
from osteoplan.training.unet import UNet

ECHOES = 3
KIND_SHARES = (0.6, 0.2, 0.06, 0.14)  # it is needed most at the anatomical neck


def task(scans: TrainingScans) -> Task:
    """Train on pairs: a head as it is, and the same head broken in its scan's own voxels."""

    def batch(rng: Generator) -> list[Array]:
        return stacked(_pair(rng, scans.head(rng)))

    network = partial(UNet, 2, CHANNELS, 1, (32, 48, 64, 96), halve=False)
    return Task("cortex", network, batch, partial(loss, MARKED_RAYS), scans.fingerprint, ECHOES)


def _pair(rng: Generator, scan: TrainingScan) -> list[tuple[Array, Array]]:
    truth = scan.truth
    to_bone, to_cube = truth.voxel_to_bone, np.linalg.inv(truth.voxel_to_bone)
    distance = Volume(truth.distance_mm, np.eye(4))
    rays = aimed(rng, truth, np.eye(4))
    crack = Volume(truth.crack.view(np.uint8), np.eye(4))
    radii = rays.cast(distance)
    coated = scan.sample(scan.coated, rays.surface(radii))
    first = _sample(rng, rays, radii, coated, _partly_blurred(rng, scan), crack)
    if truth.crack.any():  # it was rendered broken, so it has no intact twin
        return [first]
    fracture, followed = drawn(rng, truth, KIND_SHARES)
    rays = aimed(rng, truth, followed)
    rest = rays.cast(distance)
    moved = rays.cast(Volume(truth.distance_mm, to_cube @ fracture.motion @ to_bone))
    before = transform(np.linalg.inv(fracture.motion) @ to_bone, rays.surface(moved))
    radii = rest + (moved - rest) * ramp(before @ fracture.across - fracture.level_mm, -3, 1)
    image = window(scan.image, rays.surface(radii + 7)[::3, ::3], margin=1)
    hu, broken = fracture.paint(
        rng,
        grid_points(to_bone @ image.voxel_to_world, image.values.shape).astype(np.float32),
        replace(scan.image, voxel_to_world=to_bone @ scan.image.voxel_to_world).sample,
        Volume(truth.distance_mm, to_bone).sample,
    )
    crack = replace(image, values=broken.view(np.uint8))
    return [first, _sample(rng, rays, radii, coated, replace(image, values=hu), crack)]


def _partly_blurred(rng: Generator, scan: TrainingScan) -> Volume:
    """Moving a fragment blurs it, as no real fracture does. So that must be no sign of one."""
    image, truth = scan.image, scan.truth
    if rng.random() < 0.5:
        return image
    way = unit(truth.normal + rng.normal(0, 0.2, 3))
    to_bone = truth.voxel_to_bone @ image.voxel_to_world
    share = ramp(along_mm(way, to_bone, image.values.shape) - rng.uniform(-5, 7), -1, 1)
    blurred = ndimage.gaussian_filter(image.values, rng.uniform(0.4, 0.6), radius=1)
    return replace(image, values=mix(image.values, blurred, share))


def _sample(
    rng: Generator, rays: Rays, radii_mm: Array, coated: Array, image: Volume, crack: Volume
) -> tuple[Array, Array]:
    rough = ndimage.gaussian_filter(radii_mm, rng.uniform(0, 1.5)) + first_errors_mm(rng, coated)
    marked = (crack.sample(rays.surface(radii_mm - 1), 0) > 0.5) & (rays.trust(radii_mm) > 0)
    return rays.profiles(image, ndimage.gaussian_filter(rough, BLUR)), marked
