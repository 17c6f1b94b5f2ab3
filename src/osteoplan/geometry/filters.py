"""Separable resampling as three matrix products, which is far faster than filtering."""

from collections.abc import Sequence

import numpy as np

from osteoplan.geometry.arrays import Array


def tent(targets: Array, count: int, width: float = 1.0) -> Array:
    """The (targets, count) weights that interpolate samples 0 to count − 1 at `targets`.

    A `width` above one averages over that many samples each way, to prevent aliasing.
    """
    offsets = np.clip(targets, 0, count - 1)[:, None] - np.arange(count)
    weights = np.maximum(1 - np.abs(offsets) / max(width, 1.0), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def gaussian(targets: Array, count: int, sigma: float) -> Array:
    """The (targets, count) weights of a Gaussian average, `sigma` in samples."""
    exponent = -0.5 * ((targets[:, None] - np.arange(count)) / sigma) ** 2
    weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
    weights[weights < 1e-5] = 0  # denormal numbers slow the products
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def separable(values: Array, matrices: Sequence[Array]) -> Array:
    """Apply one (new, old) matrix along each axis."""
    for matrix in matrices:
        values = np.tensordot(values.astype(np.float32, copy=False), matrix, axes=(0, 1))
    return values


def smooth_noise(rng: np.random.Generator, shape: Sequence[int], scale: float) -> Array:
    """A random field of unit variance whose features are about `scale` samples across."""
    counts = [int(size / scale) + 4 for size in shape]
    matrices = [
        gaussian(np.arange(size) / scale + rng.uniform(1, 2), count, 0.65)
        for size, count in zip(shape, counts, strict=True)
    ]
    matrices = [m / np.linalg.norm(m, axis=1, keepdims=True) for m in matrices]
    return separable(rng.standard_normal(counts, np.float32), matrices)
