"""A list of labels in one cell, however a tool or language printed it."""

import ast
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import msgspec

from textnb.readers.columns.cells import string
from textnb.readers.columns.label_objects import object_labels

QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|“[^“”]*+”|‘[^‘’]*+’)"""
# Brackets, alone or after the name of a collection. Any name will do before quoted items, as in ARRAY['a'], but
# before bare ones it must be known: "Other(misc)" is one label.
WRAPPED = re.compile(
    r"""(?: c|list|set|frozenset|array|tensor|List|Set|Seq|Vector|Array|ArraySeq|ArrayBuffer|WrappedArray
          | [\w.@\#]+ (?=[(\[{]+["']) )?
        (?: \((.*?)(?:,\s*dtype=.*)?\) | \[(.*)\] | \{(.*)\} )
    | character\(0\)""",
    re.VERBOSE | re.DOTALL,
)
CLOSED_EARLY = re.compile(r"[^(\[{]*[)\]}]")  # as within "(a), (b)", whose outer brackets are no pair
# An item in brackets is quoted, or is a NumPy scalar, or is bare. Ruby puts a colon before a bare one.
ITEM = re.compile(
    rf"(?:np\.str_\(|[ub])?(?P<quoted>{QUOTED})\)?|np\.(?:\w+\()?(?P<scalar>[\d.]+|True|False)[)_]"
    r"|(?::(?=\w))?(?P<bare>[^,;\s][^,;]*)",
    re.DOTALL,
)
QUOTED_ITEMS = re.compile(rf"(?:\[1\] )?((?:{QUOTED}[\s,;]*)+)")  # R numbers the first item of a line.
BRACKETED_ITEMS = re.compile(r"(?:<[^<>]+>)+|(?:\[[^\[\]]+\]){2,}")  # as Stack Exchange writes tags
BULLETED_ITEMS = re.compile(r"(?:---\s+)?(?:[-*•] .+\s*)++")  # as in YAML
OBJECTS = re.compile(rf"\[?\s*\{{\s*u?{QUOTED}\s*:")
NUMBERS = re.compile(r"(?:\s*+(?:-?[\d.]++(?:e[-+]\d++)?|True|False))++\s*")  # which NumPy separates by spaces alone
NO_ITEM = ("None", "nan")  # what pandas leaves in the list of a record that had no labels
# The first that a cell has is its separator, so that a label may contain the others. doccano writes "a#b",
# and SharePoint "a;#b".
SEPARATORS = (r";#|[;|；\n\t]", r"[,，、،]", r"(?<=[\w#+)])#(?=\w)| +(?=#\w)")
ASIDE = r"\([^()]*\)"  # A separator within it is part of the label, as in "Drink (tea, coffee)".


def items(cell: Any) -> tuple[str, ...]:
    """Return the items of a real list, of a printed one such as "['a', 'b']", or of a bare one such as "a; b"."""
    if isinstance(cell, list | dict):
        return object_labels(cell) or ()
    text = string(cell).strip()
    if (printed := printed_items(text)) is not None:
        return printed
    if found := QUOTED_ITEMS.fullmatch(text):
        quoted = _unquoted_items(found[1])
        return (len(quoted) == 1 and printed_items(quoted[0])) or quoted  # JSON that was encoded twice
    if BRACKETED_ITEMS.fullmatch(text):
        return tuple(re.split(r"><|\]\[", text[1:-1]))
    if BULLETED_ITEMS.fullmatch(text):
        return tuple(item.strip() for item in re.findall(r"(?m)^\s*[-*•] (.+)", text))
    return tuple(text.split()) if _are_spaced_bits(text) else _separated_items(text)


def printed_items(text: str) -> tuple[str, ...] | None:
    """Return the items of a list that is in brackets; None if the text is no such list."""
    if OBJECTS.match(text) and (labels := object_labels(_literal(text))) is not None:
        return labels
    inside = _inside(text)
    if inside is None:
        return None
    inside = deeper if (deeper := _inside(inside)) is not None else inside  # as in frozenset({'a'})
    return tuple(inside.split()) if NUMBERS.fullmatch(inside) else _unquoted_items(inside)


def unusual_separator(names: Collection[str]) -> str | None:
    """Return what joins labels in names such as "a/b" or "a b", if "a" and "b" are also among the names."""
    known = set(names)
    uses = Counter(gap for name in known for gap in set(re.findall(r"(?<=\w)\W+(?=\w)", name)))
    for gap in sorted(uses, key=lambda gap: (-uses[gap], gap)):
        joined = [name.split(gap) for name in known if gap in name]
        explained = sum(not known.isdisjoint(pieces) for pieces in joined)
        if any(map(known.issuperset, joined)) and 2 * explained > len(joined):
            return gap
    return None


def _are_spaced_bits(text: str) -> bool:
    return bool(NUMBERS.fullmatch(text)) and all(re.fullmatch(r"[01](\.0*(e\+0+)?)?", bit) for bit in text.split())


def _separated_items(text: str) -> tuple[str, ...]:
    for separator in SEPARATORS:
        cuts = [found.span() for found in re.finditer(f"({ASIDE})|{separator}", text) if not found[1]]
        if cuts:
            bounds = [0, *(bound for cut in cuts for bound in cut), len(text)]
            pieces = (text[start:stop].strip() for start, stop in zip(bounds[::2], bounds[1::2], strict=True))
            return tuple(filter(None, pieces))
    return (text,) if text else ()


def _inside(text: str) -> str | None:
    found = WRAPPED.fullmatch(text.strip())
    inside = "".join(found.groups("")) if found else None
    return None if inside is None or CLOSED_EARLY.match(re.sub(QUOTED, "", inside)) else inside


def _unquoted_items(text: str) -> tuple[str, ...]:
    found = (item for item in ITEM.finditer(text) if item[0].strip() not in NO_ITEM)
    return tuple((item["scalar"] or item["bare"] or _unquoted(item["quoted"])).strip() for item in found)


def _unquoted(literal: str) -> str:
    value = _literal(literal) if "\\" in literal else None
    return value if isinstance(value, str) else literal[1:-1]


def _literal(text: str) -> Any:
    """Return the value that JSON or Python printed as this text, or None."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        pass
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
