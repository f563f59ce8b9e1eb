"""Keep from the HTML parser the markup on which it would take quadratic time or memory."""

import re

# Building a tree takes time in the square of its depth. So a longer page is cut, into ever shorter pieces.
MAX_TAGS = 20_000
SHORTEST_PIECE = 5_000  # tags
# Parsing takes time in the square of the attributes, and a shorter page has few enough.
LONG_PAGE = 100_000  # characters

# The parser repeats these tags in every later block if they are left open. Past so many repeats, <b> becomes <x-b>.
MAX_REPEATS = 50_000
_FORMATTING = r"(?=[aAbBcCeEfFiInNsStTuU])(?=(?i:[abisu]|font|big|code|em|nobr|small|strike|strong|tt)(?![\w-]))"
_FORMATTING_START = re.compile("<" + _FORMATTING)
_FORMATTING_END = re.compile("</" + _FORMATTING)
_FORMATTING_SELECTOR = re.compile(rf"(?<![^\s>+~(,]){_FORMATTING}\w+")

_ATTRIBUTE = r"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_TAG = rf"(?a)(</?[A-Za-z][^\s/>]*+)((?:{_ATTRIBUTE})++)?"
_NEEDED = re.compile("(?i)background|bgcolor|class|color|dir|hidden|href|id|link|open|popover|src|style|text")


def safe_pieces(html: str) -> list[str]:
    """Return the page in pieces to be parsed one by one. Any ordinary page is a single piece."""
    tags = html.count("<")
    renamed, formatting_tags = _FORMATTING_START.subn("<x-", html)
    if formatting_tags * tags > MAX_REPEATS:
        html = _FORMATTING_END.sub("</x-", renamed)
    if len(html) > LONG_PAGE:
        html = re.sub(_TAG, _with_needed_attributes, html)
    if tags <= MAX_TAGS:
        return [html]
    return re.findall(rf"(?:[^<]*+<){{1,{max(MAX_TAGS**2 // tags, SHORTEST_PIECE)}}}+[^<]*+", html)


def renamed_selector(selector: str) -> str:
    return _FORMATTING_SELECTOR.sub(r":is(\g<0>,x-\g<0>)", selector)


def _with_needed_attributes(tag: re.Match[str]) -> str:
    attributes = re.finditer(_ATTRIBUTE, tag[2] or "", re.ASCII)
    return " ".join([tag[1], *(attribute[0] for attribute in attributes if _NEEDED.fullmatch(attribute[1]))])
