"""Counts and texts as people read them."""


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    """Return the start of a text on one line. Unlike `textwrap.shorten`, it also cuts scripts that have no spaces."""
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length and len(text) <= 4 * length else line[: length - 1] + "…"
