"""As much of CSS as decides whether text can be seen.

There are endless ways to hide text, but few properties that they can use. So the usual ways are worked out, and any
other use of those properties leaves the text in doubt.
"""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from textnb.readers.html_values import LEAST_OPACITY, Colour, colour_of, contrast, lengths, pixels

SMALLEST_FONT = 5  # pixels
CLEAR_FONT = 8
LEAST_CONTRAST = 40  # of 255, in the channel that differs most
CLEAR_CONTRAST = 100
OFF_SCREEN = 500  # pixels above or to the left
FAR = 5_000  # pixels below or to the right
NEAR = 200  # pixels either way
LONGEST_STYLE = 2_000  # characters

COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
IN_DOUBT = "mask:unknown;"  # a declaration that stands for whatever else may hide an element
_PERHAPS = "~"  # before the name of a property that may or may not apply

_NO_VALUE = ("", "inherit", "unset", "currentcolor")
_NO_EFFECT = ("none", "normal", "auto", "initial", "inherit", "1", "100%")
_SHRUNK = re.compile(
    r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|(?:scale[xy]?|circle|opacity)\(0?(?:\.0\d*)?[,)%]"
)
_EFFECT = re.compile(
    r"(?:-\w+-)?(?:animation|clip|contain|fill|filter|font-size-adjust|mask|mix-blend|mso-hide|offset|opacity|rotate"
    r"|scale|text-security|transform|translate|z-index|zoom)\b"
)
_OFFSET = re.compile(r"(?:bottom|inset|left|margin|padding|right|text-indent|top)\b")
_COMPUTED = re.compile(r"(?:var|calc|min|max|clamp|env|attr)\(|\\")
_INHERITED = frozenset(("color", "font", "letter-spacing", "line-height"))
_READ = _INHERITED | {"background", "display", "overflow", "position", "visibility"}
_SYNONYMS = {  # as far as hiding goes
    "font-size": "font",
    "background-color": "background",
    "-webkit-text-fill-color": "color",
    "overflow-x": "overflow",
    "overflow-y": "overflow",
}
_SIZES = ("height", "max-height", "width", "max-width")


class Look(Struct, frozen=True, cache_hash=True):
    """What an element passes on to those inside it."""

    colour: Colour = "default"  # never too faint: a rule that was passed over may have set another
    background: Colour = (255, 255, 255)
    font_size: float = 16
    visible: bool = True  # by the property `visibility`, which an inner element can turn back on
    removed: bool = False  # which no inner element can undo
    doubts: frozenset[str] = frozenset()  # the properties whose effect is not worked out
    hides_text: bool = False  # for any of these reasons
    may_hide_text: bool = False
    is_reversed: bool = False  # Its letters run from right to left.
    otherwise: "Look | None" = None  # if the declarations that may apply all do

    @property
    def is_gone(self) -> bool:
        """Whether it takes no room, whichever declarations apply."""
        return self.removed and self.hides_text


PAGE = Look()
STYLED_ELSEWHERE = Look(background="unknown")  # by a style sheet that is not in the page


def shortened(declarations: str) -> str:
    return declarations if len(declarations) <= LONGEST_STYLE else IN_DOUBT + declarations[-LONGEST_STYLE:]


def perhaps(declarations: str) -> str:
    """Mark declarations that may or may not apply."""
    return "".join([f"{_PERHAPS}{declaration.strip()};" for declaration in declarations.split(";")])


@lru_cache(maxsize=4096)
def styled(outer: Look, declarations: str) -> tuple[Look, str]:
    """Return the look of an element, and its property `display`. Text that is hidden only perhaps is in doubt."""
    look, display = _surely_styled(outer, declarations)
    if outer.otherwise or _PERHAPS in declarations:
        other, _ = _surely_styled(outer.otherwise or outer, declarations.replace(_PERHAPS, ""))
        look = replace(look, otherwise=other, hides_text=look.hides_text and other.hides_text)
    return look, display


def _surely_styled(outer: Look, declarations: str) -> tuple[Look, str]:
    style, removes, doubts = _declared(declarations)
    colour = outer.colour if style.get("color", "") in _NO_VALUE else colour_of(style["color"])
    background = _background(style, colour) or outer.background
    font_size = pixels(style["font"], outer.font_size, default=outer.font_size) if "font" in style else outer.font_size
    visible = style.get("visibility", "visible" if outer.visible else "hidden") not in ("hidden", "collapse")
    removed = outer.removed or removes
    doubts |= outer.doubts - _INHERITED.intersection(style)
    is_faint = colour == "transparent" or contrast(colour, background) < LEAST_CONTRAST
    hides = removed or not visible or font_size < SMALLEST_FONT or is_faint
    may_hide = hides or bool(doubts) or font_size < CLEAR_FONT or _may_be_faint(colour, background)
    is_reversed = style.get("direction") == "rtl" if "override" in style.get("unicode-bidi", "") else outer.is_reversed
    look = Look(colour, background, font_size, visible, removed, doubts, hides, may_hide, is_reversed)
    return look, style.get("display", "")


@lru_cache(maxsize=4096)
def _declared(declarations: str) -> tuple[dict[str, str], bool, frozenset[str]]:
    """Return the properties, whether they take an element out of sight, and those of them that may."""
    style = {}
    # The last declaration of a property wins, unless an earlier one is important.
    for declaration in sorted(COMMENT.sub("", declarations).lower().split(";"), key=lambda each: "!" in each):
        name, _, value = declaration.partition(":")
        if name := name.strip():
            style[_SYNONYMS.get(name, name)] = value.partition("!")[0].strip()
    removes = any(_removes(name, value, style) for name, value in style.items())
    return style, removes, frozenset(name for name, value in style.items() if _may_remove(name, value, style))


def _background(style: dict[str, str], colour: Colour) -> Colour | None:
    value = style.get("background-image", "").removeprefix("none") or style.get("background", "")
    background = colour if value == "currentcolor" else colour_of(value)
    return None if background in (*_NO_VALUE, "none", "transparent") else background


def _may_be_faint(colour: Colour, background: Colour) -> bool:
    """Text is black unless it says otherwise, and a picture behind it may be white."""
    colour = (0, 0, 0) if colour in ("default", "link") else colour
    background = PAGE.background if isinstance(background, str) else background
    return isinstance(colour, str) or contrast(colour, background) < CLEAR_CONTRAST


def _removes(name: str, value: str, style: dict[str, str]) -> bool:
    """Whether one property of an element's style takes it out of sight."""
    match name:
        case "display" | "content-visibility":
            return value in ("none", "hidden")
        case "opacity" if not any("animation" in other for other in style):  # which would fade it in
            return pixels(value, 1, default=1) < LEAST_OPACITY
        case "overflow" if value != "visible":
            return any(pixels(style.get(size, ""), 16, default=16) < SMALLEST_FONT for size in _SIZES)
        case "text-indent" | "margin" | "margin-left" | "margin-top":
            return _is_off_screen(value)
        case "left" | "top" | "right" if style.get("position") in ("absolute", "fixed", "relative"):
            return _is_off_screen(value)
        case "clip" | "clip-path" | "transform" | "filter":
            function, _, arguments = value.partition("(")
            return _is_off_screen(arguments) if function.startswith("translate") else bool(_SHRUNK.match(value))
    return False


def _may_remove(name: str, value: str, style: dict[str, str]) -> bool:
    if "\\" in name or (_COMPUTED.search(value) and (name in _READ or _OFFSET.match(name))):
        return True
    match name:
        case "display":
            return "column" in value
        case "position":
            return value in ("absolute", "fixed")
        case "overflow" if value != "visible":  # Layouts often clip a wide box that grows with its text.
            is_narrow = any(pixels(style.get(size, ""), FAR, default=FAR) < NEAR for size in _SIZES)
            return is_narrow or not style.keys().isdisjoint(("height", "max-height", "white-space"))
        case "line-height":
            return pixels(value, 16, default=16) < (CLEAR_FONT if value[-1:].isalpha() or "%" in value else 0.5)
        case "letter-spacing":
            return pixels(value, 16, default=0) < -2
    if _OFFSET.match(name):
        return any(abs(length) > NEAR for length in lengths(value, OFF_SCREEN))
    return bool(_EFFECT.match(name)) and value not in _NO_EFFECT


def _is_off_screen(offset: str) -> bool:
    return not -OFF_SCREEN < pixels(offset, 16, default=0) < FAR
