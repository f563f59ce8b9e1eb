"""Small tables for notebooks. Every cell is escaped, as labels and terms are users' text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

from textnb.util.escaping import printable

MOST_ROWS = 20

# MathJax would otherwise take what lies between two dollar signs for a formula.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore" style="margin:0.5em 0">{}</div>'
_BAR = '<span style="display:inline-block;height:0.8em;width:{:.2f}em;background:{}"></span>'
_BAR_EMS = 7
_FOR = "#2a7fd4"
_AGAINST = "#e08a1e"


class Bar(NamedTuple):
    """A cell that shows a number from -1 to 1 by its length, and its sign by its colour."""

    size: float


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[Any]], *footer: str) -> str:
    """Floats and integers are set to the right, and all else to the left."""
    rows = list(rows)
    first = rows[0] if rows else header
    head = "".join(f'<th style="{_align(cell)}">{_text(name)}</th>' for name, cell in zip(header, first, strict=True))
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    table = f'<table style="margin-left:0"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    remarks = "".join(f'<div style="opacity:0.75">{_text(line)}</div>' for line in footer if line)
    return _FRAME.format(f"<div><b>{_text(caption)}</b></div>{table}{remarks}")


def _cell(value: Any) -> str:
    if isinstance(value, Bar):
        content = _BAR.format(_BAR_EMS * min(abs(value.size), 1), _FOR if value.size >= 0 else _AGAINST)
    else:
        content = _text(value)
    return f'<td style="{_align(value)}">{content}</td>'


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return f"{value:,}" if type(value) is int else escape(printable(value))


def _align(value: Any) -> str:
    return "text-align:right" if isinstance(value, int | float) else "text-align:left"
