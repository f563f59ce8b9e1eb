"""The report as one web page that has no script and fetches nothing."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from textnb import __version__
from textnb.report import Results
from textnb.report.measure.examples import shares_by_character
from textnb.report.render import figures, tables
from textnb.report.render.charts import charts
from textnb.report.render.wording import noun, percent, tags
from textnb.util.arrays import run_offsets
from textnb.util.escaping import printable


def page(results: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, tags=tags, breakable=_breakable, thousands="{:,}".format)
    environment.globals.update(tables=tables, figures=figures, highlighted=_highlighted, version=__version__)
    results = tables.in_reading_order(results)
    return environment.get_template("page.html").render(r=results, charts=charts(results), noun=noun(results))


def _without_controls(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(name: str) -> Markup:
    """Let a long name_like.this wrap between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./])", printable(name)))


def _highlighted(mistake: Results) -> Iterator[tuple[str, float]]:
    """Yield stretches of the text, each with its weight from -1 (against the decision) to 1."""
    text = mistake["text"]
    shares = shares_by_character(text, mistake["evidence"])
    strengths = shares / (np.abs(shares).max(initial=0) or 1)
    for start, end in pairwise(run_offsets(strengths).tolist()):
        yield text[start:end], float(strengths[start])
