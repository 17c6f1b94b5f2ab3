"""Nearest points and connected nodes, without the cost of importing SciPy."""

import os

import numpy as np

from osteoplan.geometry.arrays import Array

# Its OpenMP reads this once, at import. More threads would spin, and hang a forked process.
_limit, os.environ["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS"), "1"
from pykdtree.kdtree import KDTree  # noqa: E402

del os.environ["OMP_NUM_THREADS"]
os.environ.update({"OMP_NUM_THREADS": _limit} if _limit else {})


class Tree:
    """A k-d tree of (N, 3) points."""

    def __init__(self, points: Array) -> None:
        self._tree = KDTree(np.ascontiguousarray(points, float), 24) if len(points) else None

    def query(self, points: Array, reach: float = np.inf, count: int = 1) -> tuple[Array, Array]:
        """For (M, 3) points, the distance to the nearest and its index; past `reach`, inf and N.

        With a `count` over one, each is (M, count), nearest first.
        """
        if self._tree is None:
            return np.full(len(points), np.inf), np.zeros(len(points), int)
        points = np.ascontiguousarray(points, float)
        distance, index = self._tree.query(points, count, distance_upper_bound=min(reach, 1e30))
        return distance, index.astype(int)


def densest(points: Array, radius: float) -> tuple[Array, int]:
    """The one of (N, 3) points that has the most others within `radius`, and how many those are."""
    centred = points - points.mean(axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    rows = np.column_stack([2 * centred, radius**2 - squares, np.ones(len(points))])
    columns = np.column_stack([centred, np.ones(len(points)), -squares]).T.astype(np.float32)
    rows = rows.astype(np.float32)  # a row times a column is radius² less their distance²
    rough = np.count_nonzero(rows @ columns[:, :: len(points) // 300 + 1] > 0, axis=1)
    likely = np.sort(np.argsort(-rough, kind="stable")[:150])
    counts = np.count_nonzero(rows[likely] @ columns > 0, axis=1)
    return points[likely[counts.argmax()]], int(counts.max())


def components(count: int, start: Array, end: Array) -> Array:
    """For each of `count` nodes, the lowest node that links from `start` to `end` join it to."""
    root = np.arange(count)
    while len(start):
        np.minimum.at(root, np.maximum(start, end), np.minimum(start, end))
        while (root != (above := root[root])).any():
            root = above
        start, end = root[start], root[end]
        start, end = start[start != end], end[start != end]
    return root
