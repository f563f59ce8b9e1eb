"""A list of labels in one cell, however a tool or language printed it."""

import ast
import re
from typing import Any

import msgspec

from textnb.readers.columns.cells import string

QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# The brackets of Python, JSON, NumPy and PostgreSQL; the calls of R, Scala and Python; and Label Studio's object.
WRAPPED = re.compile(
    r"""\{\s*["']choices["']:\s*(\[.*\])\s*\}
    | (?:c|list|set|frozenset|array|tensor|List|Set|Vector|Array|ArraySeq|WrappedArray) \((.*?)(?:,\s*dtype=.*)?\)
    | character\(0\)
    | \[(.*)\] | \((.*)\) | \{(.*)\}""",
    re.VERBOSE | re.DOTALL,
)
CLOSED_EARLY = re.compile(r"[^(\[{]*[)\]}]")  # as within "(a), (b)", whose outer brackets are no pair
ITEM = re.compile(rf"(?:np\.str_\(|[ub])?({QUOTED})\)?|([^,;\s][^,;]*)", re.DOTALL)
SCORE = rf"({QUOTED}): *([01](?:\.\d+)?|[Tt]rue|[Ff]alse)"
NUMBERS = re.compile(r"[\d.\s]+|(?:\s*(?:True|False))+\s*")  # which NumPy separates by spaces alone
# The first that a cell has is its separator, so that a label may contain the others. doccano writes "a#b",
# and SharePoint "a;#b".
SEPARATORS = tuple(map(re.compile, (r";#|[;|；\n\t]", r"[,，、]", r"(?<=[\w#+)])#(?=\w)| +(?=#\w)")))


def items(cell: Any) -> tuple[str, ...]:
    """Return the items of a real list, of a printed one such as "['a', 'b']", or of a bare one such as "a; b"."""
    if isinstance(cell, list):
        return tuple(string(item).strip() for item in cell)
    if is_label_object(cell):
        return items(cell["choices"]) if "choices" in cell else tuple(key for key in cell if (cell[key] or 0) >= 0.5)
    text = string(cell).strip()
    if (printed := printed_items(text)) is not None:
        return printed
    if re.fullmatch(rf"{QUOTED}(?:\s*[,;]\s*{QUOTED})*,?", text):
        return _unquoted_items(text)
    if re.fullmatch(r"(?:<[^<>]+>)+", text):  # as Stack Exchange writes tags
        return tuple(text[1:-1].split("><"))
    if re.fullmatch(r"[01](?: +[01])+", text):
        return tuple(text.split())
    separator = next((separator for separator in SEPARATORS if separator.search(text)), SEPARATORS[0])
    return tuple(filter(None, map(str.strip, separator.split(text))))


def is_label_object(cell: Any) -> bool:
    """Whether it is a score from 0 to 1 for each label, as in spaCy, or Label Studio's {"choices": [...]}."""
    if not isinstance(cell, dict):
        return False
    if "choices" in cell:
        return isinstance(cell["choices"], list) and len(cell) == 1
    return all(score is None or (isinstance(score, int | float) and 0 <= score <= 1) for score in cell.values())


def printed_items(text: str) -> tuple[str, ...] | None:
    """Return the items of a list that is in brackets; None if the text is no such list."""
    inside = _inside(text)
    if inside is None:
        return None
    if scores := re.fullmatch(rf"(?:\s*{SCORE}\s*,?)+", inside) and re.findall(SCORE, inside):
        return tuple(_unquoted(name) for name, score in scores if score[0] not in "Ff" and score >= "0.5")
    inside = deeper if (deeper := _inside(inside)) is not None else inside  # as in frozenset({'a'})
    return tuple(inside.split()) if NUMBERS.fullmatch(inside) else _unquoted_items(inside)


def _inside(text: str) -> str | None:
    found = WRAPPED.fullmatch(text.strip())
    inside = "".join(found.groups("")) if found else None
    return None if inside is None or CLOSED_EARLY.match(re.sub(QUOTED, "", inside)) else inside


def _unquoted_items(text: str) -> tuple[str, ...]:
    return tuple((_unquoted(literal) if literal else bare).strip() for literal, bare in ITEM.findall(text))


def _unquoted(literal: str) -> str:
    """Undo the escapes of Python and JSON."""
    if "\\" not in literal:
        return literal[1:-1]
    try:
        return str(msgspec.json.decode(literal) if literal[0] == '"' else ast.literal_eval(literal))
    except (ValueError, SyntaxError, msgspec.DecodeError):
        return literal[1:-1]
