"""The page's charts, drawn from the results alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from textnb.decide.metrics import wilson_interval
from textnb.report import Results
from textnb.report.drawing import COLOURS, GREY, Chart, as_svg, new_axes, styled
from textnb.report.scatter import scatter
from textnb.report.wording import decimal, noun, plural, quoted

BLUE, ORANGE = COLOURS[:2]
_GUIDE: Any = {"color": GREY, "linewidth": 1, "linestyle": (0, (3, 3))}
_UNIT = (-0.01, 1.01)


def charts(r: Results) -> dict[str, Chart]:
    """Return those that the results have data for, by name."""
    wanted = {
        "roc": (_roc, "curves"),
        "precision": (_precision, "curves"),
        "trade": (_thresholds, "thresholds") if r.get("thresholds") else (_confidence, "confidence"),
        "reliability": (_reliability, "reliability"),
        "learning": (_learning, "learning_curve"),
        "lengths": (_lengths, "length_histogram"),
        "picture": (scatter, "picture"),
    }
    with styled():
        return {name: draw(r) for name, (draw, needed) in wanted.items() if r.get(needed)}


def _roc(r: Results) -> Chart:
    axes, legend = _unit_square(), []
    axes.plot([0, 1], [0, 1], **_GUIDE)
    for colour, (label, curve) in zip(COLOURS, r["curves"].items(), strict=False):
        axes.plot([0, *curve["false_positive_rate"]], [0, *curve["recall"]], color=colour)
        legend.append((colour, f"{label} {decimal(r['classes'][label]['auc'])}"))
    if r["positive"]:
        axes.plot(r["false_positive_rate"], 1 - r["false_negative_rate"], "o", color=ORANGE, markersize=6)
        legend.append((ORANGE, "the present decisions"))
    return Chart("ROC curve", "False-positive rate", "Recall", as_svg(axes), legend, _areas(r))


def _precision(r: Results) -> Chart:
    axes, legend = _unit_square(), []
    for colour, (label, curve) in zip(COLOURS, r["curves"].items(), strict=False):
        axes.plot([0, *curve["recall"]], curve["precision"][:1] + curve["precision"], color=colour)
        legend.append((colour, f"{label} {decimal(r['classes'][label]['average_precision'])}"))
    if r["positive"]:
        axes.axhline(r["classes"][r["positive"]]["documents"] / r["documents"], **_GUIDE)
    return Chart("Precision and recall", "Recall", "Precision", as_svg(axes), legend, _areas(r))


def _areas(r: Results) -> str:
    is_sample = not r["positive"] and len(r["curves"]) < len(r["labels"])
    return "With the area under each curve" + ", for classes from the best to the worst" * is_sample + "."


def _thresholds(r: Results) -> Chart:
    axes, rows = _unit_square(), r["thresholds"]
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    lines = {"false_negative_rate": ORANGE, "false_positive_rate": BLUE, "error": COLOURS[8]}
    for key, colour in lines.items():
        axes.plot(_column(rows, "threshold"), _column(rows, key), color=colour)
    if (threshold := r["policy"].get("threshold")) is not None:
        axes.axvline(threshold, **_GUIDE)
    legend = list(zip(lines.values(), ("false negatives", "false positives", "all errors"), strict=True))
    x, remark = f"Threshold for {quoted(r['positive'])}", "Choose one with --positive and --threshold."
    return Chart("Errors by threshold", x, "Rate", as_svg(axes), legend, remark)


def _confidence(r: Results) -> Chart:
    axes, rows = _unit_square(), r["confidence"]
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.plot(_column(rows, "threshold"), 1 - _column(rows, "answered"), color=BLUE)
    axes.plot(_column(rows, "threshold"), _column(rows, "error"), color=ORANGE)
    axes.autoscale(axis="y")
    _in_percent(axes.yaxis)
    legend, remark = [(BLUE, "left unsure"), (ORANGE, "errors in the rest")], "Choose one with --min-confidence."
    return Chart("Errors by confidence", "Least confidence", "Rate", as_svg(axes), legend, remark)


def _reliability(r: Results) -> Chart:
    axes, rows = _unit_square(), r["reliability"]
    stated, observed, counts = (_column(rows, key) for key in ("stated", "observed", "documents"))
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.vlines(
        stated, *zip(*map(wilson_interval, observed, counts), strict=True), color=BLUE, alpha=0.3, linewidth=1.2
    )
    axes.scatter(stated, observed, s=8 + 70 * np.sqrt(counts / counts.max()), color=BLUE, linewidths=0, clip_on=False)
    remark = f"Points under the diagonal are overconfident. Larger ones hold more {noun(r)}s; bars are 95% intervals."
    return Chart("Reliability", "Stated probability", "Share that is right", as_svg(axes), [], remark)


def _learning(r: Results) -> Chart:
    axes, rows = new_axes(), r["learning_curve"]
    sizes = _column(rows, "documents")
    axes.fill_between(sizes, *_column(rows, "accuracy_interval").T, color=BLUE, alpha=0.12, linewidth=0)
    axes.plot(sizes, _column(rows, "accuracy"), "o-", color=BLUE)
    _logarithmic(axes)
    axes.set_xticks(sizes)
    _in_percent(axes.yaxis)
    answer = "Yes: it is still climbing." if r["more_labels_would_help"] else "The last doubling made no clear gain."
    answer += f" Tested on {rows[0]['tested']:,} held-out {noun(r)}s."
    return Chart("Would more labels help?", f"Training {noun(r)}s", "Accuracy", as_svg(axes), [], answer)


def _lengths(r: Results) -> Chart:
    axes, rows = new_axes(4.6, 2.1), r["length_histogram"]
    edges = np.array([rows[0]["from"], *_column(rows, "below")])
    axes.stairs(_column(rows, "documents"), edges, fill=True, color=BLUE, alpha=0.75)
    _logarithmic(axes)
    span = edges[-1] / edges[0]
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if span > 500 else (1, 2, 5) if span < 100 else (1, 3)))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(_short))
    return Chart("Lengths", "Tokens", plural(r), as_svg(axes), [])


def _unit_square() -> Axes:
    axes = new_axes()
    axes.set(xlim=_UNIT, ylim=_UNIT, xticks=np.linspace(0, 1, 5), yticks=np.linspace(0, 1, 5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0%}"))
    return axes


def _in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 2) + 0:g}%"))


def _logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(_short))


def _short(count: float, _: Any) -> str:
    return f"{count:,.0f}" if count < 10_000 else f"{count / 1000:,.0f}k"


def _column(rows: Sequence[Results], key: str) -> np.ndarray:
    return np.array([row[key] for row in rows], dtype=float)
