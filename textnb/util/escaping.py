"""Keep users' text as text on a terminal and in a spreadsheet."""

import re
import unicodedata

# Control characters, and the marks that reorder a line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Narrower than the numbers that textnb reads: only what every spreadsheet takes as a number, and so never runs.
_SPREADSHEET_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEEDS_QUOTES = re.compile('[",;\t\n\r]')  # Some spreadsheets split on semicolons and tabs whatever the file uses.


def printable(text: object) -> str:
    """Show control characters as JSON escapes, so that a terminal does not act on them."""
    return _ACTIVE.sub(lambda match: _escape(match[0]), str(text))


def _escape(character: str) -> str:
    return {"\n": "\\n", "\r": "\\r", "\t": "\\t"}.get(character) or f"\\u{ord(character):04x}"


def display_width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def csv_cell(text: str) -> str:
    """Quote a cell, with an apostrophe before anything but a number that a spreadsheet would run as a formula."""
    if _FORMULA.match(text) and not _SPREADSHEET_NUMBER.fullmatch(text.strip(" ")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
