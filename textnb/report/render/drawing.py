"""Charts as inline SVG. Users' text never enters a drawing: the page sets it, in the reader's own fonts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
import numpy as np
from markupsafe import Markup

GREY = "#9aa3af"
COLOURS = (
    "#2563eb", "#e8710a", "#0d9f6e", "#d6336c", "#7c3aed", "#a16207", "#0891b2", "#65a30d", "#1e293b", "#f472b6",
    "#93c5fd", "#facc15", "#6ee7b7", "#991b1b", "#c4b5fd", "#d6b98c", "#115e59", "#fca5a5", "#312e81", "#d946ef",
)  # fmt: skip
# margins, in the units of a chart's size
_LEFT = 40
_BOTTOM = 22
_RIGHT = 14
_TOP = 6


class Axis(NamedTuple):
    """It also serves leather as a scale."""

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

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)


class Layer(NamedTuple):
    shape: leather.Shape
    x: Any  # None or NaN breaks a line
    y: Any
    style: str = ""  # a class in page.css


def line(x: Any, y: Any, colour: str, style: str = "", width: float = 1.7) -> Layer:
    return Layer(leather.Line(colour, width), x, y, style)


def strokes(starts: Any, ends: Any, colour: str, style: str, width: float) -> Layer:
    """Draw separate straight lines. `starts` and `ends` are each a pair of x and y coordinates."""
    x, y = np.stack([starts, ends, np.full(np.shape(starts), np.nan)], axis=2).reshape(2, -1)
    return line(x, y, colour, style, width)


def dots(x: Any, y: Any, colour: str, radius: Any, style: str = "") -> Layer:
    radii = np.broadcast_to(radius, len(x)).round(1).tolist()
    return Layer(leather.Dots(colour, lambda point: radii[point.i]), x, y, style)


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    legend: Sequence[tuple[str, str]] = ()  # colours and what they stand for
    remark: str = ""
    size: tuple[int, int] = (200, 154)  # inside the margins

    @property
    def svg(self) -> Markup:
        box = f"{-_LEFT} {-_TOP} {_LEFT + self.size[0] + _RIGHT} {_TOP + self.size[1] + _BOTTOM}"
        root = Element("svg", {"viewBox": box, "aria-hidden": "true"})
        root.extend(self._ticks(axis, side) for axis, side in ((self.x, "bottom"), (self.y, "left")) if axis.ticks)
        frame = line([self.x.low, self.x.low, self.x.high], [self.y.high, self.y.low, self.y.low], "#cbd2db", width=0.8)
        for shape, x, y, style in (frame, *self.layers):
            pairs = np.array([x, y], dtype=float).T.tolist()
            points = [(None, None) if math.isnan(sum(pair)) else pair for pair in pairs]
            if any(None not in point for point in points):
                drawn = shape.to_svg(*self.size, self.x, self.y, leather.Series(points), None)
                SubElement(root, "g", {"class": style}).extend(drawn)
        return Markup(tostring(root, encoding="unicode"))

    def _ticks(self, axis: Axis, side: str) -> Element:
        return leather.Axis(list(axis.ticks), lambda tick, *_: axis.ticks[tick]).to_svg(*self.size, axis, side)
