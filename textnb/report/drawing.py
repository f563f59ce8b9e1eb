"""Matplotlib axes as inline SVG. Users' text never enters a drawing: the page sets it, in the reader's own fonts."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

GREY = "#9aa3af"
COLOURS = (
    "#2563eb", "#e8710a", "#0d9f6e", "#d6336c", "#7c3aed", "#a16207", "#0891b2", "#65a30d", "#1e293b", "#f472b6",
    "#93c5fd", "#facc15", "#6ee7b7", "#991b1b", "#c4b5fd", "#d6b98c", "#115e59", "#fca5a5", "#312e81", "#d946ef",
)  # fmt: skip
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "textnb",  # The same results give the same page.
    "text.usetex": False,
    "font.size": 9,
    "lines.linewidth": 1.7,
    "lines.markersize": 4,
    "axes.edgecolor": "#cbd2db",
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#edf0f4",
    "xtick.color": "#5b6675",
    "ytick.color": "#5b6675",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}
_MARGINS = 0.5, 0.24, 0.2, 0.08  # inches: left, bottom, right, top. Fixed, as fitting them would double the time.
# The file's wrapping, page-wide styles, and ids that would repeat from chart to chart.
_UNWANTED = re.compile(r'\A.*?<svg[^>]*>|<style.*?</style>|(?<=<g) id="[^"]*"|font: [^;]*; |(?<=\n) +', re.DOTALL)


class Chart(NamedTuple):
    title: str
    x: str | list[str]  # the axis's name, or those of its equal bands
    y: str | list[str]
    svg: Markup
    legend: list[tuple[str, str]]  # colours and what they stand for
    remark: str = ""


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def new_axes(width: float = 3.5, height: float = 2.5) -> Axes:
    left, bottom, right, top = _MARGINS
    box = left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height
    return Figure((width, height), frameon=False).add_axes(box)


def as_svg(axes: Axes) -> Markup:
    figure: Any = axes.figure
    FigureCanvasSVG(figure).print_svg(
        text := io.StringIO(), metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    width, height = figure.get_size_inches() * 72
    return Markup(f'<svg viewBox="0 0 {width:g} {height:g}" aria-hidden="true">{_UNWANTED.sub("", text.getvalue())}')
