"""The page's charts, drawn from the results alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textnb.decide.metrics import wilson_interval
from textnb.report import Results
from textnb.report.render.drawing import COLOURS, GREY, INK, Axis, Chart, Layer, dots, line, strokes
from textnb.report.render.scatter import scatter
from textnb.report.render.wording import decimal, noun, plural, quoted

_BLUE = COLOURS[0]
_ORANGE = COLOURS[1]


def charts(r: Results) -> dict[str, Chart]:
    """Return those that the results have data for, by name."""
    wanted = {
        "roc": (_roc, "curves"),
        "precision": (_precision, "curves"),
        "trade": (_thresholds, "thresholds") if r.get("thresholds") else (_confidence, "confidence"),
        "reliability": (_reliability, "reliability"),
        "learning": (_learning, "learning_curve"),
        "lengths": (_lengths, "length_histogram"),
        "confidence": (_confidence_spread, "confidence_histogram"),
        "picture": (scatter, "picture"),
    }
    return {name: draw(r) for name, (draw, needed) in wanted.items() if r.get(needed)}


def _roc(r: Results) -> Chart:
    layers = [_guide([0, 1], [0, 1])]
    legend = _areas(r, "auc")
    for colour, curve in zip(COLOURS, r["curves"].values(), strict=False):
        layers.append(line([0, *curve["false_positive_rate"]], [0, *curve["recall"]], colour))
    if r["positive"]:
        layers.append(dots([r["false_positive_rate"]], [1 - r["false_negative_rate"]], _ORANGE, 3.5))
        legend.append((_ORANGE, "the decisions made"))
    return Chart("ROC curve", _unit("False-positive rate"), _unit("Recall"), layers, legend, _about_areas(r))


def _precision(r: Results) -> Chart:
    layers = [
        line([0, *curve["recall"]], curve["precision"][:1] + curve["precision"], colour)
        for colour, curve in zip(COLOURS, r["curves"].values(), strict=False)
    ]
    if r["positive"]:
        layers.append(_guide([0, 1], [r["classes"][r["positive"]]["documents"] / r["documents"]] * 2))
    legend = _areas(r, "average_precision")
    return Chart("Precision and recall", _unit("Recall"), _unit("Precision"), layers, legend, _about_areas(r))


def _areas(r: Results, key: str) -> list[tuple[str, str]]:
    names = (f"{label}: {decimal(r['classes'][label][key])}" for label in r["curves"])
    return list(zip(COLOURS, names, strict=False))


def _about_areas(r: Results) -> str:
    is_sample = not r["positive"] and len(r["curves"]) < len(r["labels"])
    return "With the area under each curve" + ", for classes from the best to the worst" * is_sample + "."


def _thresholds(r: Results) -> Chart:
    at, *rates = _columns(r["thresholds"], "threshold", "false_negative_rate", "false_positive_rate", "error")
    legend = [(_ORANGE, "false negatives"), (_BLUE, "false positives"), (INK, "all errors")]
    layers = [line(at, rate, colour) for rate, (colour, _) in zip(rates, legend, strict=True)]
    layers.append(_guide([r["rule"] and r["rule"]["threshold"]] * 2, [0, 1]))
    x = _unit(f"Threshold for {quoted(r['positive'])}", "g")
    remark = "Choose one with --positive and --threshold."
    return Chart("Errors by threshold", x, _unit("Rate"), layers, legend, remark)


def _confidence(r: Results) -> Chart:
    at, answered, errors = _columns(r["confidence"], "threshold", "answered", "error")
    layers = [line(at, 1 - answered, _BLUE), line(at, errors, _ORANGE)]
    legend = [(_BLUE, "left unsure"), (_ORANGE, "errors in the rest")]
    remark = "Choose one with --min-confidence."
    y = _rates("Rate", [0, *(1 - answered), *errors])
    return Chart("Errors by confidence", _unit("Least confidence", "g"), y, layers, legend, remark)


def _reliability(r: Results) -> Chart:
    stated, observed, counts = _columns(r["reliability"], "stated", "observed", "documents")
    low, high = zip(*map(wilson_interval, observed, counts), strict=True)
    bars = strokes((stated, low), (stated, high), _BLUE, "faint", 1.2)
    layers = [_guide([0, 1], [0, 1]), bars, dots(stated, observed, _BLUE, 1.6 + 2.8 * (counts / counts.max()) ** 0.3)]
    remark = f"Points under the diagonal are overconfident. Larger ones hold more {noun(r)}s; bars are 95% intervals."
    return Chart("Reliability", _unit("Stated probability"), _unit("Share that is right"), layers, remark=remark)


def _learning(r: Results) -> Chart:
    sizes, accuracy, bounds = _columns(r["learning_curve"], "documents", "accuracy", "accuracy_interval")
    at = np.log(sizes)
    band = line([*at, *at[::-1]], [*bounds[:, 0], *bounds[::-1, 1]], _BLUE, "band")
    layers = [band, line(at, accuracy, _BLUE), dots(at, accuracy, _BLUE, 2.5)]
    x = _logarithmic(f"Training {noun(r)}s", sizes, sizes)
    y = _rates("Accuracy", bounds)
    answer = "Yes: it is still climbing." if r["more_labels_would_help"] else "The last doubling made no clear gain."
    answer += f" Tested on {r['learning_curve'][0]['tested']:,} held-out {noun(r)}s."
    return Chart("Would more labels help?", x, y, layers, remark=answer)


def _lengths(r: Results) -> Chart:
    starts, ends, counts = _columns(r["length_histogram"], "from", "below", "documents")
    edges = np.append(starts, ends[-1])
    span = ends[-1] / starts[0]
    steps = line(np.log(edges).repeat(2), [0, *counts.repeat(2), 0], _BLUE, "solid")
    round_numbers = np.outer(10 ** np.arange(9), (1,) if span > 500 else (1, 3) if span > 100 else (1, 2, 5))
    x = _logarithmic("Tokens", edges, round_numbers.ravel())
    y = Axis.over(plural(r), 0, 1.05 * max(counts.max(), 1), _short, finest=1)
    return Chart("Lengths", x, y, [steps], size=(280, 126))


def _confidence_spread(r: Results) -> Chart:
    starts, ends, now, before = _columns(r["confidence_histogram"], "from", "to", "share", "training_share")
    edges = np.append(starts, ends[-1]).repeat(2)
    layers = [line(edges, [0, *now.repeat(2), 0], _BLUE, "solid"), line(edges, [0, *before.repeat(2), 0], _ORANGE)]
    legend = [(_BLUE, "this data"), (_ORANGE, f"held-out training {noun(r)}s")][: 1 if np.isnan(before[0]) else 2]
    y = _rates(f"Share of {noun(r)}s", [0, *now, *before])
    return Chart("Confidence", _unit("Probability of the decision"), y, layers, legend)


def _guide(x: Any, y: Any) -> Layer:
    return line(x, y, GREY, "dashed", 1)


def _unit(name: str, spelling: str = ".0%") -> Axis:
    return Axis(name, -0.01, 1.01, {tick: format(tick, spelling) for tick in (0, 0.25, 0.5, 0.75, 1)})


def _rates(name: str, rates: Any) -> Axis:
    low = np.nanmin(rates)
    high = np.nanmax(rates)
    margin = (high - low) / 25 or 0.01
    return Axis.over(name, low - margin, high + margin, lambda rate: f"{100 * rate:g}%")


def _logarithmic(name: str, counts: np.ndarray, ticks: np.ndarray) -> Axis:
    """Return an axis for the logarithms of these counts."""
    labels = {np.log(tick): _short(tick) for tick in ticks if counts.min() <= tick <= counts.max()}
    return Axis(name, np.log(counts.min()) - 0.15, np.log(counts.max()) + 0.15, labels)


def _short(count: float) -> str:
    return f"{count:,.0f}" if count < 10_000 else f"{count / 1000:,.0f}k"


def _columns(rows: Sequence[Results], *keys: str) -> list[np.ndarray]:
    return [np.array([row[key] for row in rows], dtype=float) for key in keys]
