"""A numbered, seeded set of training scans: cubes with disease painted on, and then scanned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from osteoplan.geometry.arrays import Array, affine, transform, unit
from osteoplan.geometry.crops import AIR_HU, window
from osteoplan.geometry.volume import Volume
from osteoplan.io.digest import arrays_sha256
from osteoplan.phantom.scanner import Scanner
from osteoplan.phantom.shoulder.cube import CUBE, MIDDLE, SIZE, Phantom, cached
from osteoplan.phantom.shoulder.disease import with_contrast, with_osteophytes
from osteoplan.phantom.shoulder.library import PARTS, Library
from osteoplan.phantom.shoulder.metal import with_metal
from osteoplan.training.shoulder.real_heads import RealHead

REAL_SHARE, CONTRAST_SHARE, METAL_SHARE, TIGHT_SHARE = 0.35, 0.35, 0.13, 0.15  # of the heads


@dataclass(frozen=True, eq=False)
class TrainingScan:
    """A scan in its phantom's voxel coordinates, with the truth."""

    image: Volume
    truth: Phantom  # its `known` leaves out padding, and it keeps no Hounsfield units
    coated: Array  # the voxels near bone that contrast covers

    def sample(self, field: Array, points_mm: Array) -> Array:
        """A field of the truth at (..., 3) points."""
        return Volume(field, np.eye(4)).sample(points_mm)


@dataclass(frozen=True, eq=False)
class TrainingScans:
    """Scan `index` shows the same part of the bone as the library's phantom `index`."""

    library: Library
    real: Sequence[RealHead] = ()
    count: int = 7200

    def head(self, rng: Generator) -> TrainingScan:
        """A random one of the heads."""
        while PARTS[(index := int(rng.integers(self.count))) % len(PARTS)] != "head":
            pass
        return self[index]

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the library, the real scans and their pseudo-labels."""
        arrays = (a.values for head in self.real for a in (head.image, head.distance))
        return f"{self.library.fingerprint}-{arrays_sha256(np.array([self.count]), *arrays)[:12]}"

    def __getitem__(self, index: int) -> TrainingScan:
        name = f"{self.fingerprint}-{index}.npz"
        arrays = cached(self.library.folder / name, lambda: self._make(index))
        return TrainingScan(
            Volume(arrays["image"].astype(np.float32), arrays["grid"]),
            Phantom.unpacked(arrays),
            np.unpackbits(arrays["coated"]).reshape(CUBE),
        )

    def _make(self, index: int) -> dict[str, Array]:
        rng = np.random.default_rng([self.library.seed, index, 1])
        is_head = PARTS[index % len(PARTS)] == "head"
        real = is_head and len(self.real) > 0 and rng.random() < REAL_SHARE
        if real:
            shares = np.array([2.0 if head.is_thin else 1.0 for head in self.real])
            phantom = self.real[rng.choice(len(shares), p=shares / shares.sum())].phantom(rng)
        else:
            phantom = self.library[index % self.library.count]
        plain, coated = phantom.hu, np.zeros(CUBE, bool)
        if is_head and not (phantom.osteophyte_mm.any() or phantom.crack.any()):
            phantom = with_osteophytes(rng, phantom) if rng.random() < 0.27 else phantom
        if is_head and rng.random() < CONTRAST_SHARE:
            phantom, coated = with_contrast(rng, phantom)
        image = _scanned(rng, phantom, plain, real)
        if is_head and rng.random() < METAL_SHARE:
            image = with_metal(
                rng, image, np.linalg.inv(phantom.voxel_to_bone), int(rng.integers(1, 4))
            )
        if is_head and rng.random() < TIGHT_SHARE:
            image, known = _tight(rng, image, phantom), np.ones(CUBE, bool)
        else:
            image, known = _field_of_view(rng, image)
        truth = replace(phantom, hu=np.zeros(0), known=phantom.known & known)
        scan = {"image": image.values.astype(np.int16), "grid": image.voxel_to_world}
        return truth.packed() | scan | {"coated": np.packbits(coated)}


def _scanned(rng: Generator, phantom: Phantom, plain_hu: Array, real: bool) -> Volume:
    """Scan with a random protocol and calibration. A real scan can only be made worse."""
    scanner, step, hu = Scanner.random(rng), phantom.slice_step, phantom.hu
    scanner = replace(scanner, profile=min(rng.uniform(0.4, 1.5), 1))
    if real:
        if hu is not plain_hu:
            hu = plain_hu + ndimage.gaussian_filter(hu - plain_hu, (0.4, 0.4, 0.3 * step))
        scanner = replace(scanner, noise_hu=scanner.noise_hu * rng.choice([0, 1]))
    if step > 1 and (step == 5 or rng.random() < 0.5):  # its own slices
        image = Volume(hu[..., ::step].astype(np.float32), np.diag([1.0, 1, step, 1]))
        image.values[...] += scanner.noise_hu / 2 * rng.standard_normal(image.values.shape)
    else:
        if real and (step > 1 or rng.random() < 0.5):
            scanner = replace(scanner, slice_mm=rng.uniform(max(step + 0.5, 3), 5.2))
        order = np.arange(3) if step > 1 else rng.permutation(3)
        image = scanner.scan(rng, Volume(hu.transpose(order), affine(np.eye(3)[:, order], [0] * 3)))
    offset_hu = rng.normal(0, rng.choice([12, 70], p=[0.8, 0.2]))
    return replace(image, values=image.values * rng.uniform(0.8, 1.25) + offset_hu)


def _tight(rng: Generator, image: Volume, phantom: Phantom) -> Volume:
    """Crop some or all faces to within a few millimetres of the joint surface."""
    shell = np.abs(phantom.distance_mm + phantom.osteophyte_mm) < 0.5
    is_joint = (phantom.bone_points_mm(shell) - phantom.center_mm) @ phantom.normal > 0
    index = image.to_voxel(np.argwhere(shell)[is_joint])
    cropped = rng.random((2, 3)) < rng.choice([0.5, 1])
    spare = np.where(cropped, rng.uniform(0, 4, (2, 3)), SIZE) / image.spacing_mm - 0.5
    box = np.array([index.min(axis=0) - spare[0], index.max(axis=0) + spare[1]])
    return window(image, transform(image.voxel_to_world, box), margin=0)


def _field_of_view(rng: Generator, image: Volume) -> tuple[Volume, Array]:
    """Crop some faces and blank one side: the scan, and the cube's voxels that were not blanked."""
    low, high = np.zeros(3, int), np.array(image.values.shape)
    for _ in range(rng.choice([0, 1, 2, 6], p=[0.55, 0.25, 0.12, 0.08])):
        axis = rng.integers(3)
        cut = int(rng.uniform(0, 0.36) * image.values.shape[axis])
        if rng.random() < 0.5:
            low[axis] = cut
        else:
            high[axis] = image.values.shape[axis] - cut
    values = image.values[tuple(slice(a, b) for a, b in zip(low, high, strict=True))]
    grid, known = image.voxel_to_world @ affine(np.eye(3), low), np.ones(CUBE, bool)
    if rng.random() < 0.12:  # the edge of the reconstructed circle
        way = unit(rng.normal(size=3))
        edge_mm = way @ MIDDLE + rng.uniform(10, 40)
        values[along_mm(way, grid, values.shape) > edge_mm] = AIR_HU
        known = along_mm(way, np.eye(4), CUBE) < edge_mm
    return Volume(values, grid), known


def along_mm(way: Array, voxel_to_world: Array, shape: tuple[int, ...]) -> Array:
    """Each voxel's position along a direction."""
    index = np.ogrid[tuple(map(slice, shape))]
    *steps, start = way @ voxel_to_world[:3]
    return start + sum(steps[axis] * index[axis] for axis in range(3))


def flipped_axes(rng: Generator) -> Array:
    """One of the cube's 48 symmetries."""
    return np.eye(3)[rng.permutation(3)] * rng.choice([-1, 1], 3)
