"""Lengths and colours, as CSS and HTML's old attributes write them."""

import re
from contextlib import suppress
from functools import lru_cache

Colour = tuple[float, ...] | str  # red, green and blue from 0 to 255; or a name, which is only like itself

LEAST_OPACITY = 0.1

_LENGTH = re.compile(r"([-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z%]*)")
_ONE_TERM = re.compile(r"calc\(\s*+([^\s()*/]++)\s*+\)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16, "vw": 10, "vh": 8}
_RELATIVE = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_HEXADECIMAL = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")  # Attributes may leave out the "#".
_WORD = re.compile(r"[#\w-]++(?:\([^()]{0,100}\))?")


def lengths(value: str, outer: float) -> list[float]:
    """Read the lengths in pixels, those with a unit first: `font` may start with a weight."""
    value = _ONE_TERM.sub(r"\1", value)
    found = _LENGTH.findall(value.partition("/")[0]) if "(" not in value else []
    return [
        float(number) * (_PIXELS.get(unit) or _RELATIVE[unit] * outer)
        for number, unit in sorted(found, key=lambda length: not length[1])
        if unit in _PIXELS or unit in _RELATIVE
    ]


def pixels(value: str, outer: float, default: float) -> float:
    return next(iter(lengths(value, outer)), default)


@lru_cache(maxsize=1024)
def colour_of(value: str) -> Colour:
    """Read the first colour: `background` may have other words too. An image or a gradient has no one colour."""
    words = [] if "url(" in value or "gradient(" in value else _WORD.findall(value)
    return next(filter(None, map(_colour, words[:10])), "none" if "none" in words else value)


def _colour(word: str) -> Colour | None:
    if found := _HEXADECIMAL.fullmatch(word):
        return tuple(bytes.fromhex(found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1])))
    from tinycss2.color4 import Color, parse_color

    with suppress(NotImplementedError, ValueError):  # The colour is in a rare space, or its numbers are endless.
        if isinstance(colour := parse_color(word), Color):
            channels = tuple(255 * (channel or 0) for channel in colour.to("srgb").coordinates)
            return "transparent" if colour.alpha < LEAST_OPACITY else word if colour.alpha < 0.5 else channels
    return None


def contrast(first: Colour, second: Colour) -> float:
    """Return the difference in the channel that differs most."""
    if isinstance(first, str) or isinstance(second, str):
        return 0 if first == second else 255
    return max(abs(one - other) for one, other in zip(first, second, strict=True))
