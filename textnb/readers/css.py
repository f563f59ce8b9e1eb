"""As much of CSS as decides whether text can be seen."""

import re
from functools import lru_cache
from typing import NamedTuple

from textnb.readers.html_values import LEAST_OPACITY, Colour, alike, colour_of, pixels

SMALLEST_FONT = 5  # pixels
OFF_SCREEN = 500  # pixels above or to the left
FAR = 5_000  # pixels below or to the right

_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_NO_VALUE = ("", "inherit", "unset", "currentcolor")
_SHRUNK = re.compile(
    r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|(?:scale[xy]?|circle|opacity)\(0?(?:\.0\d*)?[,)%]"
)
_COMPOUND = r"(?:[\w.#*-]++(?:\[[^\]]*+\])?|\[[^\]]*+\])(?::(?:first|last|only|nth)-[\w-]++(?:\([\w+ -]*+\))?)?"
# Selectors of one element, or of one within or after another. Longer ones can take very long to match.
_SELECTOR = re.compile(rf"{_COMPOUND}(?:[\s>+]++{_COMPOUND})?")
_ALWAYS = re.compile(r"@media\b(?:only|all|screen|and|\s|\(\s*min-width:\s*[12]?\d?\dpx\s*\))*+")
_MATTERS = re.compile(r"display|visib|font|color|background|opacity|overflow|position|indent|margin|clip|transform")
_SYNONYMS = {  # as far as hiding goes
    "font-size": "font",
    "background-color": "background",
    "-webkit-text-fill-color": "color",
    "overflow-x": "overflow",
    "overflow-y": "overflow",
}
_SIZES = ("height", "max-height", "width", "max-width")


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
    background = colour_of(style.get("background-image", "").removeprefix("none") or style.get("background", ""))
    look = Look(
        outer.colour if colour in _NO_VALUE else colour_of(colour),
        outer.background if background in (*_NO_VALUE, "none", "transparent") else background,
        pixels(style.get("font", ""), outer.font_size, default=outer.font_size),
        style.get("visibility", "visible" if outer.visible else "hidden") not in ("hidden", "collapse"),
        outer.removed or any(_removes(name, value, style) for name, value in style.items()),
    )
    is_faint = look.colour == "transparent" or alike(look.colour, look.background)
    hides_text = look.removed or not look.visible or look.font_size < SMALLEST_FONT or is_faint
    return look._replace(hides_text=hides_text), style.get("display", "")


def rules(sheet: str) -> list[tuple[str, str]]:
    """Return the selectors and declarations that can hide or show text on any screen, the most specific last."""
    found = []
    preludes: list[str] = []  # of the open blocks, but for those that always apply
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", _COMMENT.sub("", sheet)):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            preludes += [] if _ALWAYS.fullmatch(prelude) else [prelude]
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
        style[_SYNONYMS.get(name, name)] = value.partition("!")[0].strip()
    return style


def _removes(name: str, value: str, style: dict[str, str]) -> bool:
    """Whether one property of an element's style takes it out of sight."""
    match name:
        case "display" | "content-visibility":
            return value in ("none", "hidden")
        case "opacity":
            return pixels(value, 1, default=1) < LEAST_OPACITY
        case "overflow" if value != "visible":
            return any(pixels(style.get(size, ""), 16, default=16) <= 1 for size in _SIZES)
        case "text-indent" | "margin" | "margin-left" | "margin-top":
            return _is_off_screen(value)
        case "left" | "top" | "right" if style.get("position") in ("absolute", "fixed", "relative"):
            return _is_off_screen(value)
        case "clip" | "clip-path" | "transform" | "filter":
            function, _, arguments = value.partition("(")
            return _is_off_screen(arguments) if function.startswith("translate") else bool(_SHRUNK.match(value))
    return False


def _is_off_screen(offset: str) -> bool:
    return not -OFF_SCREEN < pixels(offset, 16, default=0) < FAR
