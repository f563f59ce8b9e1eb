"""The report as one web page that has no script and fetches nothing."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from textnb import __version__
from textnb.report import Results
from textnb.report.measure.excerpts import shares_by_character
from textnb.report.render import captions, feed_tables, figures, matrix, tables
from textnb.report.render.charts import charts
from textnb.report.render.wording import noun, percent
from textnb.util.arrays import run_offsets
from textnb.util.escaping import printable


def page(results: Results, *, opening: bool = True) -> str:
    """Return the page. Without its `opening`, it has no heading, links or findings."""
    results = tables.in_reading_order(results)
    template = _environment().get_template("page.html")
    return template.render(r=results, charts=charts(results), noun=noun(results), opening=opening)


def notebook_cell(results: Results) -> str:
    """Return the findings as bare HTML, above a frame with the rest. The frame keeps the two style sheets apart."""
    return (
        _environment().get_template("notebook.html").render(r=results, rest=Markup.escape(page(results, opening=False)))
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, breakable=_breakable, thousands="{:,}".format)
    environment.globals.update(
        captions=captions, feed_tables=feed_tables, figures=figures, matrix=matrix, tables=tables
    )
    environment.globals.update(highlighted=_highlighted, version=__version__)
    return environment


def _without_controls(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(name: str) -> Markup:
    """Let a long name_like.this wrap between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./])(?=\D)", printable(name)))


def _highlighted(example: Results) -> Iterator[tuple[str, float]]:
    """Yield stretches of the text, each with its weight from -1 (against the decision) to 1."""
    text = example["text"]
    shares = shares_by_character(text, example.get("evidence", ()))
    strengths = shares / (np.abs(shares).max(initial=0) or 1)
    for start, end in pairwise(run_offsets(strengths).tolist()):
        yield text[start:end], float(strengths[start])
