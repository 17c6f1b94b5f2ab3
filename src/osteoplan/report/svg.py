"""Drawings and small charts, as lists of elements that a template turns into inline SVG."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from osteoplan.geometry.arrays import Array

_SIZE = (340, 250)
_LOW, _HIGH = np.array([52, 210]), np.array([330, 8])  # the corners of a chart's plot area


@dataclass
class Drawing:
    """Elements on a canvas whose y runs down."""

    title: str
    width: float
    height: float
    elements: list[tuple[str, dict[str, Any], str]] = field(default_factory=list)

    def add(self, tag: str, kind: str, text: str = "", **attributes: Any) -> None:
        """Append an element of the CSS class `kind`."""
        named = {name.replace("_", "-"): _rounded(value) for name, value in attributes.items()}
        self.elements.append((tag, {"class": kind, **named}, text))

    def path(self, points: ArrayLike, kind: str, closed: bool = False, **attributes: Any) -> None:
        """Append a line through (N, 2) points, or the polygon that they bound."""
        listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.asarray(points))
        self.add("polygon" if closed else "polyline", kind, points=listed, **attributes)

    def text(self, at: ArrayLike, text: str, kind: str = "", anchor: str = "middle") -> None:
        """Append text that is centred on `at` in height."""
        x, y = np.asarray(at)
        self.add("text", kind, text, x=x, y=y, dy="0.35em", text_anchor=anchor)


class Chart(Drawing):
    """A drawing with two labelled axes that span the given values."""

    def __init__(self, title: str, x: tuple[str, ArrayLike], y: tuple[str, ArrayLike]) -> None:
        super().__init__(title, *_SIZE)
        self._limits = np.array([[np.min(values), np.max(values)] for _, values in (x, y)], float)
        self._limits[:, 1] += 1e-6 * (np.diff(self._limits)[:, 0] < 1e-6)
        for axis, (low, high) in enumerate(self._limits):
            for tick in _ticks(low, high):
                ends = np.array([_LOW, _HIGH], float)
                ends[:, axis] = self.place([tick, tick])[axis]
                self.path(ends, "grid")
                shift, anchor = [((0, 11), "middle"), ((-5, 0), "end")][axis]
                self.text(ends[0] + shift, f"{tick:z.3g}".replace("-", "−"), "tick", anchor)
        middle = (_LOW + _HIGH) / 2
        self.text((middle[0], _SIZE[1] - 10), x[0], "tick")
        turn = f"translate(11 {middle[1]}) rotate(-90)"
        self.add("text", "tick", y[0], transform=turn, text_anchor="middle")

    def place(self, values: ArrayLike) -> Array:
        """Where (..., 2) data values fall on the canvas."""
        low, high = self._limits.T
        return _LOW + (np.asarray(values) - low) / (high - low) * (_HIGH - _LOW)

    def dots(self, values: ArrayLike, kind: str, radius: float = 1.6, **attributes: Any) -> None:
        """Append a dot at each of (N, 2) data values."""
        for x, y in self.place(np.reshape(values, (-1, 2))):
            self.add("circle", kind, cx=x, cy=y, r=radius, **attributes)

    def shade(self, grid: ArrayLike) -> None:
        """Fill the plot area with cells, by x then y, that darken with their value."""
        values = np.asarray(grid, float)
        width, height = np.abs(_HIGH - _LOW) / values.shape
        for (i, j), share in np.ndenumerate(values / max(values.max(), 1e-12)):
            if share > 0.01:
                x, y = _LOW[0] + i * width, _LOW[1] - (j + 1) * height
                self.add("rect", "cell", x=x, y=y, width=width, height=height, opacity=share)


def _ticks(low: float, high: float) -> Array:
    steps = 10 ** np.floor(np.log10((high - low) / 6)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= (high - low) / 6)]
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)


def _rounded(value: Any) -> Any:
    return round(float(value), 2) if isinstance(value, float) else value
