"""Keep from the HTML parser the markup on which it would take quadratic time or memory."""

import re

# Building a tree takes time in the square of its depth. So a longer page is cut, into ever shorter pieces.
MAX_TAGS = 20_000
SHORTEST_PIECE = 5_000  # tags
# Parsing takes time in the square of the attributes, and a shorter page has few enough.
LONG_PAGE = 100_000  # characters

# These are renamed, as <x-b>. If they were left open, the parser would repeat them in every later block.
_FORMATTING = r"(?=[aAbBcCeEfFiInNsStTuU])(?=(?i:[abisu]|font|big|code|em|nobr|small|strike|strong|tt)(?![\w-]))"
_FORMATTING_START = re.compile("<" + _FORMATTING)
_FORMATTING_END = re.compile("</" + _FORMATTING)
_FORMATTING_SELECTOR = re.compile(r"(?<![^\s>+~(,])" + _FORMATTING)

_ATTRIBUTE = r"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_TAG = rf"(?a)(</?[A-Za-z][^\s/>]*+)((?:{_ATTRIBUTE})++)?"
_NEEDED = re.compile("(?i)background|bgcolor|class|color|dir|hidden|href|id|link|open|popover|src|style|text")


def safe_pieces(html: str) -> list[str]:
    """Return the page in pieces to be parsed one by one. Any ordinary page is a single piece."""
    html = _FORMATTING_END.sub("</x-", _FORMATTING_START.sub("<x-", html))
    if len(html) > LONG_PAGE:
        html = re.sub(_TAG, _with_needed_attributes, html)
    if (tags := html.count("<")) <= MAX_TAGS:
        return [html]
    return re.findall(rf"(?:[^<]*+<){{1,{max(MAX_TAGS**2 // tags, SHORTEST_PIECE)}}}+[^<]*+", html)


def renamed_selector(selector: str) -> str:
    return _FORMATTING_SELECTOR.sub("x-", selector)


def _with_needed_attributes(tag: re.Match[str]) -> str:
    attributes = re.finditer(_ATTRIBUTE, tag[2] or "", re.ASCII)
    return " ".join([tag[1], *(attribute[0] for attribute in attributes if _NEEDED.fullmatch(attribute[1]))])
