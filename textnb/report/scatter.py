"""The chart of a dense model's records, over its decision regions if it has two features."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from textnb.report import Results
from textnb.report.drawing import COLOURS, GREY, Chart, as_svg, new_axes
from textnb.report.wording import noun

_OTHERS = "#d5dae1"


def scatter(r: Results) -> Chart:
    picture, axes = r["picture"], new_axes(6.4, 4)
    commonest = [label for label, _ in Counter(picture["points"]["label"]).most_common()]
    coloured = {*list(dict.fromkeys([*commonest, *picture.get("decisions", ())]))[: len(COLOURS)]}
    colours = dict(zip((name for name in r["decisions"] if name in coloured), COLOURS, strict=False))
    title, remark = "Fisher's view", f"A sample of {noun(r)}s, seen from the direction that best parts the classes."
    if picture["kind"] == "regions":
        title, remark = "Decision boundaries", f"The shading is the decision; the dots are a sample of {noun(r)}s."
        _shade_regions(axes, picture, colours)
    _draw_points(axes, picture, sorted(commonest, key=colours.__contains__), colours)
    legend = [(colour, label) for label, colour in colours.items()]
    legend += [(_OTHERS, "the other classes")] * (len(commonest) > len(colours))
    x, y = ([f"{a['name']} = {value}" for value in a["categories"]] or a["name"] for a in picture["axes"])
    return Chart(title, x, y, as_svg(axes), legend, remark)


def _draw_points(axes: Axes, picture: Results, in_order: Sequence[str], colours: dict[str, str]) -> None:
    labels = np.array(picture["points"]["label"], dtype=object)
    x, y = (_spread_out(picture["points"][key], about) for key, about in zip("xy", picture["axes"], strict=True))
    style: Any = {"markersize": 3.2 if len(x) > 400 else 4.5, "markeredgewidth": 0, "alpha": 0.75}
    for label in in_order:
        axes.plot(x[labels == label], y[labels == label], "o", color=colours.get(label, _OTHERS), **style)
    for axis, about in zip((axes.xaxis, axes.yaxis), picture["axes"], strict=True):
        if about["categories"] or picture["kind"] == "fisher":
            axis.set_ticks([])


def _shade_regions(axes: Axes, picture: Results, colours: dict[str, str]) -> None:
    grid = np.array(picture["grid"])
    x, y = (np.linspace(about["range"][0], about["range"][1], len(grid)) for about in picture["axes"])
    for number in np.unique(grid):
        colour = colours.get(picture["decisions"][number], GREY)
        axes.contourf(x, y, (grid == number).astype(float), [0.5, 1.5], colors=[colour], alpha=0.14)
    axes.grid(False)


def _spread_out(points: Sequence[float], axis: Results) -> np.ndarray:
    """Scatter the records of a category across its band, or they would hide each other."""
    jitter = np.random.default_rng(list(axis["name"].encode())).uniform(-0.4, 0.4, len(points))
    return np.array(points) + jitter * bool(axis["categories"])
