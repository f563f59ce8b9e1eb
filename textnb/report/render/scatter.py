"""The chart of a dense model's records, over its decision regions if it has two features."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from textnb.report import Results
from textnb.report.render.drawing import COLOURS, GREY, Axis, Chart, Layer, dots, strokes
from textnb.report.render.wording import noun

_OTHERS = "var(--faint)"
_SIZE = 410, 266


def scatter(r: Results) -> Chart:
    picture = r["picture"]
    commonest = [label for label, _ in Counter(picture["points"]["label"]).most_common()]
    coloured = {*list(dict.fromkeys([*commonest, *picture.get("decisions", ())]))[: len(COLOURS)]}
    colours = dict(zip((name for name in r["decisions"] if name in coloured), COLOURS, strict=False))
    layers = list(_points(picture, sorted(commonest, key=colours.__contains__), colours))
    title = "Fisher's view"
    remark = f"A sample of {noun(r)}s, seen from the direction that best separates the classes."
    if picture["kind"] == "regions":
        title = "Decision boundaries"
        remark = f"The shading is the decision; the dots are a random sample of {noun(r)}s."
        layers = [*_regions(picture, colours), *layers]
    legend = [(colour, label) for label, colour in colours.items()]
    legend += [(_OTHERS, "the other classes")] * (len(commonest) > len(colours))
    x, y = (_axis(about, picture["kind"]) for about in picture["axes"])
    return Chart(title, x, y, layers, legend, remark, _SIZE)


def _axis(about: Results, kind: str) -> Axis:
    name = about["name"]
    low, high = about["range"]
    if about["categories"] or kind == "fisher":
        return Axis([f"{name} = {value}" for value in about["categories"]] or name, low, high, {})
    return Axis.over(name, low, high, _number)


def _number(value: float) -> str:
    """Write it in full, or with an exponent if that is much shorter."""
    full = np.format_float_positional(value, 12, fractional=False, trim="-")
    short = np.format_float_scientific(value, 11, trim="-", exp_digits=1).replace("+", "")
    return full if len(full) <= max(len(short), 6) else short


def _points(picture: Results, in_order: list[str], colours: dict[str, str]) -> Iterator[Layer]:
    labels = np.array(picture["points"]["label"], dtype=object)
    x, y = (_spread_out(picture["points"][key], about) for key, about in zip("xy", picture["axes"], strict=True))
    for label in in_order:
        own = labels == label
        yield dots(x[own], y[own], colours.get(label, _OTHERS), 1.6 if len(x) > 400 else 2.2, "cloud")


def _regions(picture: Results, colours: dict[str, str]) -> Iterator[Layer]:
    """Shade each run of one decision along a row of the grid with a line as thick as the row."""
    grid = np.array(picture["grid"])
    x, y = (np.linspace(about["range"][0], about["range"][1], len(grid) + 1) for about in picture["axes"])
    for number in np.unique(grid):
        rows, changes = np.diff(grid == number, prepend=False, append=False).nonzero()
        heights = (y[rows[::2]] + y[rows[::2] + 1]) / 2
        colour = colours.get(picture["decisions"][number], GREY)
        ends = (x[changes[::2]], heights), (x[changes[1::2]], heights)
        yield strokes(*ends, colour, "region", round(_SIZE[1] / len(grid) + 0.5, 1))


def _spread_out(points: list[float], axis: Results) -> np.ndarray:
    """Scatter the records of a category across its band, or they would hide each other."""
    jitter = np.random.default_rng(list(axis["name"].encode())).uniform(-0.4, 0.4, len(points))
    return np.array(points) + jitter * bool(axis["categories"])
