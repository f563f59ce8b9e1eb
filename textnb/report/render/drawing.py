"""The geometry of a chart, which the page's template writes out as SVG."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

# page.css gives each colour a value for light pages and for dark ones.
COLOURS = tuple(f"var(--c{number})" for number in range(20))
GREY = "var(--grey)"
INK = "var(--ink)"


class Axis(NamedTuple):
    name: str | list[str]  # or the names of its equal bands
    low: float
    high: float
    ticks: dict[float, str]

    @classmethod
    def over(cls, name: str, low: float, high: float, spell: Callable[[float], str], finest: float = 0) -> Axis:
        """Put a few ticks on round numbers."""
        least = max((high - low) / 6, finest)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        ticks = (step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1))
        return cls(name, low, high, {tick: spell(tick) for tick in ticks})

    def fractions(self, values: Any) -> np.ndarray:
        """Return how far along the axis the values lie, from 0 to 1."""
        return (np.array(values, dtype=float) - self.low) / (self.high - self.low)


class Layer(NamedTuple):
    x: Any  # None or NaN breaks a line
    y: Any
    colour: str
    style: str = ""  # a class in page.css
    width: float = 0  # of the line; 0 for dots
    radius: Any = 0  # of the dots, one for all or one each


def line(x: Any, y: Any, colour: str, style: str = "", width: float = 1.7) -> Layer:
    return Layer(x, y, colour, style, width=width)


def strokes(starts: Any, ends: Any, colour: str, style: str, width: float) -> Layer:
    """Draw separate straight lines. `starts` and `ends` are each a pair of x and y coordinates."""
    x, y = np.stack([starts, ends, np.full(np.shape(starts), np.nan)], axis=2).reshape(2, -1)
    return line(x, y, colour, style, width)


def dots(x: Any, y: Any, colour: str, radius: Any, style: str = "") -> Layer:
    return Layer(x, y, colour, style, radius=radius)


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    legend: Sequence[tuple[str, str]] = ()  # colours and what they stand for
    remark: str = ""
    size: tuple[int, int] = (200, 154)  # inside the margins

    def across(self, values: Any) -> Any:
        return (self.size[0] * self.x.fractions(values)).round(1).tolist()

    def down(self, values: Any) -> Any:
        return (self.size[1] * (1 - self.y.fractions(values))).round(1).tolist()

    def path(self, layer: Layer) -> str:
        """Return a line as SVG path data."""
        steps = []
        command = "M"
        for x, y in zip(self.across(layer.x), self.down(layer.y), strict=True):
            if math.isnan(x + y):
                command = "M"
            else:
                steps.append(f"{command}{x:g} {y:g}")
                command = "L"
        return "".join(steps)

    def circles(self, layer: Layer) -> list[tuple[float, float, float]]:
        """Return each dot's centre and radius."""
        radii = np.broadcast_to(layer.radius, len(layer.x)).round(1).tolist()
        found = zip(self.across(layer.x), self.down(layer.y), radii, strict=True)
        return [circle for circle in found if not math.isnan(sum(circle))]
