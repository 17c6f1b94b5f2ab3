"""Sorting slices into stacks: parallel, along one line, and one to a position."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from osteoplan.errors import InputError
from osteoplan.geometry.arrays import Array, reject, unit
from osteoplan.io.dicom.frames import Frame, Image
from osteoplan.io.dicom.pixels import decode

MIN_SLICES = 4
SAME_MM = 0.02


@dataclass(frozen=True, eq=False)
class Stack:
    """Slices in order along their normal."""

    frames: list[Frame]
    key: str = ""  # what --series calls it

    @property
    def image(self) -> Image:
        """The file that speaks for the series."""
        return self.frames[0].image

    @cached_property
    def pixel_axes_mm(self) -> Array:
        """The (2, 3) steps from a pixel to the next in its row, and in its column."""
        grid = np.array(self.frames[0].grid)
        return unit(grid[:6].reshape(2, 3)) * grid[[7, 6], None]

    @cached_property
    def normal(self) -> Array:
        """The unit normal of the slices."""
        return unit(np.cross(*self.pixel_axes_mm))

    @cached_property
    def positions_mm(self) -> Array:
        """Each slice's first pixel."""
        return np.array([frame.position_mm for frame in self.frames])

    @cached_property
    def heights_mm(self) -> Array:
        """Each slice's place along the normal."""
        return self.positions_mm @ self.normal

    @property
    def steps_mm(self) -> Array:
        """The distance from each slice to the next."""
        return np.diff(self.heights_mm)

    @cached_property
    def step_mm(self) -> float:
        """The usual distance between slices."""
        return float(np.quantile(self.steps_mm, 0.5, method="lower"))

    @cached_property
    def slice_mm(self) -> float:
        """The larger of the slices' thickness and their usual step."""
        return round(max(self.step_mm, float(np.median([f.thickness_mm for f in self.frames]))), 3)

    @cached_property
    def box_mm(self) -> Array:
        """The lowest and highest LPS coordinates in view, (2, 3)."""
        across = self.pixel_axes_mm * np.array(self.image.shape)[[2, 1], None]
        corners = self.positions_mm[[0, -1], None] + [[0, 0], [0, 1], [1, 0], [1, 1]] @ across
        return np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])

    @cached_property
    def description(self) -> str:
        """The series description."""
        return str(self.image.header.get("SeriesDescription") or "")[:64]

    @property
    def title(self) -> str:
        """The stack as a message names it."""
        words = f'"{self.description}", ' if self.description else ""
        return f"{self.key} ({words}{len(self.frames)} slices of {self.slice_mm:g} mm)"


def build_stacks(frames: Iterable[Frame]) -> list[Stack]:
    """Every stack of at least `MIN_SLICES`, each with a key of its own. Strays are dropped."""
    groups = _group(frames, _series)
    for split in (_by_grid, _by_acquisition, _by_repeat, _by_line):
        groups = [part for group in groups if len(group) >= MIN_SLICES for part in split(group)]
    stacks = [Stack(group) for group in groups if len(group) >= MIN_SLICES]
    stacks.sort(key=lambda stack: (stack.image.text("SeriesInstanceUID"), stack.frames[0].order))
    numbers = [stack.image.text("SeriesNumber") or "1" for stack in stacks]
    return [
        replace(stack, key=n if numbers.count(n) == 1 else f"{n}.{numbers[: i + 1].count(n)}")
        for i, (stack, n) in enumerate(zip(stacks, numbers, strict=True))
    ]


def _group(frames: Iterable[Frame], key: Callable[[Frame], Hashable]) -> list[list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return list(groups.values())


def _series(frame: Frame) -> Hashable:
    tags = ("SeriesInstanceUID", "SeriesNumber", "FrameOfReferenceUID", "ConvolutionKernel")
    return (*map(frame.image.text, tags), frame.image.shape[1:])


def _by_grid(frames: list[Frame]) -> list[list[Frame]]:
    """Split by orientation and pixel size, and sort each part along its normal."""
    grids = np.array([frame.grid for frame in frames])
    left, parts = np.ones(len(frames), bool), []
    while left.any():
        alike = left & (np.abs(grids - grids[left.argmax()]).max(axis=1) < 1e-3)
        part = Stack([frames[i] for i in np.flatnonzero(alike)])
        parts.append([part.frames[i] for i in np.argsort(part.heights_mm)])
        left &= ~alike
    return parts


def _by_acquisition(frames: list[Frame]) -> list[list[Frame]]:
    """Split acquisitions that pass over the same range; those that follow each other are one."""
    parts = _group(frames, lambda frame: frame.acquisition)
    ranges = [Stack(part).heights_mm[[0, -1]] for part in parts]
    for (low, high), (next_low, next_high) in pairwise(ranges):
        if min(high, next_high) - next_low > max(0.5 * min(high - low, next_high - next_low), 10):
            return parts
    return [frames]


def _by_repeat(frames: list[Frame]) -> list[list[Frame]]:
    """Drop copies; give the n-th different slice at each position to the n-th stack."""
    breaks = np.flatnonzero(Stack(frames).steps_mm > SAME_MM) + 1
    parts = defaultdict(list)
    for start, stop in pairwise([0, *breaks, len(frames)]):
        here = frames[start:stop]
        if len(here) > 1:
            here = [same[0] for same in _group(here, _identity)]
        if max(Counter(frame.order for frame in here).values()) > 1:
            raise InputError(
                f"{here[0].image.file.name} and {here[1].image.file.name} are different slices "
                "with the same position and number, so two scans are mixed. Export just one."
            )
        for rank, frame in enumerate(sorted(here, key=lambda frame: frame.order)):
            parts[rank].append(frame)
    return list(parts.values())


def _identity(frame: Frame) -> Hashable:
    """What a slice shares with a copy of itself, even one given a new UID."""
    if frame.image.shape[0] > 1:
        return frame.order, frame.image.text("SOPInstanceUID")
    return frame.order, hash(next(decode(frame.image)).tobytes())


def _by_line(frames: list[Frame]) -> list[list[Frame]]:
    """Split where the field of view jumps sideways; a gantry's tilt moves it steadily."""
    stack = Stack(frames)
    sideways = reject(np.diff(stack.positions_mm, axis=0), stack.normal)
    steps = stack.steps_mm[:, None]
    jumps = sideways - np.median(sideways / steps, axis=0) * steps
    jumps[np.linalg.norm(jumps, axis=1) < 0.25 + 0.02 * steps[:, 0]] = 0
    offsets = dict(zip(frames, np.cumsum([np.zeros(3), *jumps], axis=0), strict=True))
    return _group(frames, lambda frame: tuple(np.round(2 * offsets[frame])))
