"""The locator: a heat map of humeral head centres, learned from real scans and phantoms."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from osteoplan.datasets.scans import training_scans
from osteoplan.geometry.arrays import Array, affine, transform, unit
from osteoplan.geometry.crops import AIR_HU, channels, crop, smoothed
from osteoplan.geometry.filters import smooth_noise
from osteoplan.geometry.volume import Volume, centred_grid, grid_points
from osteoplan.io.digest import arrays_sha256
from osteoplan.phantom.shoulder.cube import MIDDLE
from osteoplan.phantom.shoulder.library import PARTS
from osteoplan.phantom.shoulder.metal import with_metal
from osteoplan.phantom.shoulder.tissue import mix
from osteoplan.shoulder.ct.locate import STEP_MM, overview, without_metal
from osteoplan.training.loop import Task, stacked
from osteoplan.training.shoulder.scans import TrainingScans, flipped_axes
from osteoplan.training.unet import UNet

BATCH = 8
CROP = (32, 32, 32)
SIGMA_MM = 7.0
METAL_SHARE, BARE_SHARE = 0.25, 0.15  # of the real crops, and of the phantoms


@dataclass(frozen=True, eq=False)
class Case:
    """A real scan at 4 mm, its head centres, and points in bone to draw hard negatives from."""

    volume: Volume
    heads_mm: Array
    bone_mm: Array


def task(scans: TrainingScans, folder: Path) -> Task:
    """Train on those scans, and on the whole ones that `labels.json` in `folder` marks "train"."""
    cases = _cases(folder)

    def batch(rng: Generator) -> list[Array]:
        return stacked(_sample(rng, cases, scans) for _ in range(BATCH))

    data = arrays_sha256(*(a for case in cases for a in (case.volume.values, case.heads_mm)))
    return Task(
        "locator",
        lambda: UNet(3, 2, 1, (16, 32, 48), halve=True),
        batch,
        _loss,
        scans.fingerprint + data,
    )


def _cases(folder: Path) -> list[Case]:
    cases = []
    for scan, entry in training_scans(folder, "native", "coarse"):
        heads = [shoulder["head_center_mm"] for shoulder in entry.get("shoulders", {}).values()]
        heads += entry.get("head_centers_mm", {}).values()
        volume = overview(scan)
        bone = transform(volume.voxel_to_world, np.argwhere(volume.values > 130))
        cases.append(Case(volume, np.reshape(heads, (-1, 3)), bone))
    return cases


def _sample(rng: Generator, cases: Sequence[Case], scans: TrainingScans) -> tuple[Array, Array]:
    hu, offsets = _real(rng, cases) if rng.random() < 0.75 else _phantom(rng, scans)
    hu = np.where(hu > 60, 60 + (hu - 60) * np.exp(rng.normal(0, 0.3)), hu)
    hu += rng.uniform(0, 20) * smooth_noise(rng, CROP, 1.5) + rng.normal(0, 12)
    nearest = np.linalg.norm(offsets, axis=-1).min(axis=0, initial=100)
    for _ in range(rng.choice([0, 1, 2, 6], p=[0.45, 0.25, 0.15, 0.15])):
        edge = np.moveaxis(hu, rng.integers(3), 0)[:: rng.choice([-1, 1])]
        edge[: rng.integers(1, 13)] = np.nan if rng.random() < 0.8 else AIR_HU
    if rng.random() < 0.03:  # a metal head, so that it is found and refused for what it is
        hu[(nearest < rng.uniform(17, 25)) & (hu > -500)] = 3000
    return channels(without_metal(hu)), np.exp(-0.5 * (nearest / SIGMA_MM) ** 2)


def _real(rng: Generator, cases: Sequence[Case]) -> tuple[Array, Array]:
    case = cases[int(rng.integers(len(cases)))]
    if rng.random() < 0.2:  # more often where there is no shoulder: hips and knees look like one
        case = rng.choice(np.array([c for c in cases if not len(c.heads_mm)] or [case]))
    places = case.heads_mm if len(case.heads_mm) and rng.random() < 0.5 else case.bone_mm
    turn = Rotation.from_rotvec(unit(rng.normal(size=3)) * rng.uniform(0, 1)).as_matrix()
    axes = turn @ flipped_axes(rng) @ (np.eye(3) + rng.normal(0, 0.05, (3, 3)))
    place, volume = rng.choice(places), case.volume
    middle = place + rng.normal(0, 16, 3)
    grid = centred_grid(middle, axes, CROP, STEP_MM * np.exp(rng.normal(0, 0.12)))
    hu = volume.resample(grid, CROP, np.nan).values
    if rng.random() < METAL_SHARE:  # in any bone, so that metal is no sign of a head
        hu += _screws(rng, place).resample(grid, CROP, 0).values
    return hu, grid_points(grid, CROP) - case.heads_mm[:, None, None, None]


def _screws(rng: Generator, place_mm: Array) -> Volume:
    """What a few screws round a place, and their streaks, add to an overview."""
    shape, pose = (48, 48, 32), affine(Rotation.random(rng=rng).as_matrix(), place_mm)
    blank = Volume(np.zeros(shape), centred_grid(place_mm, np.eye(3), shape, STEP_MM / 2))
    return smoothed(with_metal(rng, blank, pose, int(rng.integers(1, 5))), STEP_MM)


def _phantom(rng: Generator, scans: TrainingScans) -> tuple[Array, Array]:
    index = int(rng.integers(scans.count))
    scan = scans[index]
    grid = centred_grid(MIDDLE + rng.normal(0, 6, 3), flipped_axes(rng), CROP, STEP_MM)
    hu = crop(scan.image, grid, CROP)
    if rng.random() < BARE_SHARE:  # a specimen in air
        hu = mix(AIR_HU, hu, crop(Volume(scan.truth.distance_mm < 0.5, np.eye(4)), grid, CROP))
        hu = np.nan_to_num(hu, nan=AIR_HU)
    hu = np.nan_to_num(hu, nan=rng.choice([np.nan, 40, AIR_HU], p=[0.4, 0.5, 0.1]))
    head = np.linalg.inv(scan.truth.voxel_to_bone)[:3, 3]
    heads = np.reshape([] if PARTS[index % len(PARTS)] == "elbow" else head, (-1, 1, 1, 1, 3))
    return hu, grid_points(grid, CROP) - heads


def _loss(output: Tensor, heat: Tensor) -> Tensor:
    """Cross-entropy with more weight on confident false peaks."""
    logits = output[:, 0] - 5
    weight = 1 + 4 * (torch.sigmoid(logits).detach() - heat).abs()
    return 200 * functional.binary_cross_entropy_with_logits(logits, heat, weight)
