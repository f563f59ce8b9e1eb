"""As much of CSS as decides whether text can be seen."""

import re
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[float, ...] | str  # red, green and blue from 0 to 255; or a name, which is only like itself

SMALLEST_FONT = 3  # pixels
LEAST_CONTRAST = 24  # of 255, in the channel that differs most
LEAST_OPACITY = 0.1
OFF_SCREEN = 500  # pixels above or to the left

_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+)"
_LENGTH = re.compile(rf"({_NUMBER})([a-z%]*)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16}
_RELATIVE = {"em": 1, "ex": 0.5, "%": 0.01}
_COLOUR = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b|rgba?\(([^)]*)\)")
_NAMED = {
    **dict.fromkeys(("white", "snow", "ivory", "ghostwhite", "whitesmoke", "floralwhite", "mintcream"), "#fff"),
    "black": "#000",
    "red": "#f00",
    "blue": "#00f",
    "yellow": "#ff0",
    "gray": "#808080",
    "silver": "#c0c0c0",
}
_NO_VALUE = ("", "inherit", "unset", "currentcolor")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|(?:scale[xy]?|circle)\(0[,)]")
# Selectors of one element, or of one within another. Longer ones can take very long to match.
_SELECTOR = re.compile(r"(?:[\w.#*-]++(?:\[[^\]]*+\])?|\[[^\]]*+\])(?:[\s>]++[\w.#-]++)?")
_ALWAYS = re.compile(r"@media\s+(?:only\s+)?(?:all|screen)\s*")
_MATTERS = re.compile(r"display|visib|font|color|background|opacity|overflow|position|indent|margin|clip|transform")


class Look(NamedTuple):
    """What an element passes on to those inside it."""

    colour: Colour = "default"  # never faint: a rule that was passed over may have set another
    background: Colour = (255, 255, 255)
    font_size: float = 16
    visible: bool = True  # by the property `visibility`, which an inner element can turn back on
    removed: bool = False  # which no inner element can undo
    hides_text: bool = False  # for any of these reasons


PAGE = Look()


@lru_cache(maxsize=4096)
def styled(outer: Look, declarations: str) -> tuple[Look, str]:
    """Return the look of an element, and its property `display`."""
    style = _properties(declarations)
    colour = style.get("color", "")
    background = style.get("background-image", "").removeprefix("none") or style.get("background", "")
    look = Look(
        outer.colour if colour in _NO_VALUE else _colour(colour),
        outer.background if background in (*_NO_VALUE, "none", "transparent") else _colour(background),
        _pixels(style.get("font", ""), outer.font_size, default=outer.font_size),
        style.get("visibility", "visible" if outer.visible else "hidden") not in ("hidden", "collapse"),
        outer.removed or _is_removed(style),
    )
    is_faint = look.colour == "transparent" or _alike(look.colour, look.background)
    hides_text = look.removed or not look.visible or look.font_size < SMALLEST_FONT or is_faint
    return look._replace(hides_text=hides_text), style.get("display", "")


def rules(sheet: str) -> list[tuple[str, str]]:
    """Return the selectors and declarations that can hide or show text on any screen, the most specific last."""
    found = []
    preludes: list[str] = []  # of the open blocks, but for those that always apply
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", _COMMENT.sub("", sheet)):
        if brace == "{":
            preludes += [] if _ALWAYS.fullmatch(prelude := text.rpartition(";")[2].strip()) else [prelude]
        elif preludes:
            selectors = map(str.strip, preludes.pop().split(","))
            if not preludes and _MATTERS.search(text.lower()):
                found += [(selector, text) for selector in selectors if _SELECTOR.fullmatch(selector)]
    return sorted(found, key=lambda rule: (rule[0].count("#"), rule[0].count(".") + rule[0].count("[")))


def _properties(declarations: str) -> dict[str, str]:
    """The last declaration of a property wins, unless an earlier one is important."""
    style = {}
    for declaration in sorted(_COMMENT.sub("", declarations).lower().split(";"), key=lambda each: "!" in each):
        name, _, value = declaration.partition(":")
        name = name.strip()
        style[{"font-size": "font", "background-color": "background"}.get(name, name)] = value.partition("!")[0].strip()
    return style


def _is_removed(style: dict[str, str]) -> bool:
    def least(*names: str) -> float:
        return min(_pixels(style.get(name, ""), 16, default=OFF_SCREEN) for name in names)

    moved = ("left", "top") if style.get("position") in ("absolute", "fixed", "relative") else ()
    return (
        style.get("display") == "none"
        or _pixels(style.get("opacity", ""), 1, default=1) < LEAST_OPACITY
        or (style.get("overflow") == "hidden" and least("height", "max-height", "width", "max-width") <= 1)
        or least("text-indent", "margin-left", "margin-top", *moved) <= -OFF_SCREEN
        or any(_CLIPPED.match(style.get(name, "")) for name in ("clip", "clip-path", "transform"))
    )


def _pixels(value: str, outer: float, default: float) -> float:
    """Read the first length that has a unit, or else the first number: `font` may start with a weight."""
    lengths = _LENGTH.findall(value.partition("/")[0]) if "(" not in value else []
    for number, unit in sorted(lengths, key=lambda length: not length[1]):
        if unit in _PIXELS or unit in _RELATIVE:
            return float(number) * (_PIXELS.get(unit) or _RELATIVE[unit] * outer)
    return default


def _colour(value: str) -> Colour:
    if not (found := _COLOUR.match(_NAMED.get(value, value))) or "url(" in value:
        return value
    if digits := found[1]:
        return tuple(bytes.fromhex(digits if len(digits) == 6 else "".join(digit * 2 for digit in digits)))
    channels = [float(number) * (2.55 if unit else 1) for number, unit in _LENGTH.findall(found[2])]
    return "transparent" if len(channels) == 4 and channels[3] < LEAST_OPACITY else tuple(channels[:3])


def _alike(first: Colour, second: Colour) -> bool:
    if isinstance(first, str) or isinstance(second, str) or not len(first) == len(second) == 3:
        return first == second
    return all(abs(one - other) < LEAST_CONTRAST for one, other in zip(first, second, strict=True))
