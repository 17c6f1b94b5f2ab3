"""A square picture of a plane in space, with lines over it."""

import io
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from osteoplan.geometry.arrays import Array, ramp
from osteoplan.geometry.volume import Volume

WINDOW_HU = (-200, 900)
PIXELS = 300


@dataclass(frozen=True, eq=False)
class Figure:
    """A square picture, with lines over it in millimetres from its middle."""

    caption: str
    center_mm: Array
    right: Array
    up: Array
    half_mm: float
    labels: tuple[str, ...]  # of the left and right edges
    lines: list[tuple[str, str]] = field(default_factory=list)  # CSS class, and SVG path
    pictures: list[bytes] = field(default_factory=list)  # JPEG

    @property
    def toward(self) -> Array:
        """The direction to the viewer."""
        return np.cross(self.right, self.up)

    @property
    def pixels_mm(self) -> Array:
        """The (rows, columns, 3) places of a slice's pixels."""
        steps = ((np.arange(PIXELS) + 0.5) / PIXELS * 2 - 1) * self.half_mm
        return self.center_mm + steps[:, None] * self.right - steps[:, None, None] * self.up

    def greys(self, image: Volume) -> Array:
        """A CT's slice in the bone window, from 0 to 255."""
        points = self.pixels_mm
        return 255 * ramp(image.sample(points), *WINDOW_HU) * (image.depth_mm(points) > 0)

    def circle(self, center_mm: ArrayLike, radius_mm: float) -> Array:
        """The points of a circle that faces the viewer."""
        turns = np.linspace(0, 2 * np.pi, 90)[:, None]
        return np.add(center_mm, radius_mm * (np.cos(turns) * self.right + np.sin(turns) * self.up))

    def flat(self, points_mm: Array) -> Array:
        """(N, 2) positions, y downward."""
        return (points_mm - self.center_mm) @ np.column_stack([self.right, -self.up])

    def draw(self, style: str, points_mm: Array, shown: Array | None = None) -> None:
        """Add a line through 3-D points, broken where `shown` is false."""
        shown = np.ones(len(points_mm), bool) if shown is None else shown
        verbs = np.where(np.r_[False, shown[:-1]], "L", "M")[shown]
        flat = self.flat(points_mm[shown])
        path = "".join(f"{verb}{x:.2f} {y:.2f}" for verb, (x, y) in zip(verbs, flat, strict=True))
        self.lines.append((style, path))

    def paint(self, pixels: Array) -> None:
        """Set the picture, from grey or RGB values of 0 to 255."""
        stored = io.BytesIO()
        Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(stored, "JPEG", quality=90)
        self.pictures.append(stored.getvalue())
