"""Keep from the HTML parser the markup on which it would take quadratic time or memory."""

import re

TAGS_AT_ONCE = 5_000  # Building a tree takes time in the square of its depth.
LONG_PAGE = (
    100_000  # Characters. Parsing takes time in the square of the attributes, and a shorter page has few enough.
)

# These are renamed, as <x-b>. If they were left open, the parser would repeat them in every later block.
_FORMATTING = r"(?=[aAbBcCeEfFiInNsStTuU])(?=(?i:[abisu]|font|big|code|em|nobr|small|strike|strong|tt)(?![\w-]))"
_FORMATTING_START = re.compile("<" + _FORMATTING)
_FORMATTING_END = re.compile("</" + _FORMATTING)
_FORMATTING_SELECTOR = re.compile(r"(?<![^\s>+])" + _FORMATTING)

_ATTRIBUTE = r"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_TAG = rf"(?a)(</?[A-Za-z][^\s/>]*+)((?:{_ATTRIBUTE})++)?"
_NEEDED = frozenset(("background", "bgcolor", "class", "color", "hidden", "href", "id", "open", "src", "style", "text"))


def safe_pieces(html: str) -> list[str]:
    """Return the page in pieces to be parsed one by one. Any ordinary page is a single piece."""
    html = _FORMATTING_END.sub("</x-", _FORMATTING_START.sub("<x-", html))
    if len(html) > LONG_PAGE:
        html = re.sub(_TAG, _with_needed_attributes, html)
    if html.count("<") <= TAGS_AT_ONCE:
        return [html]
    return re.findall(rf"(?:[^<]*+<){{1,{TAGS_AT_ONCE}}}+[^<]*+", html)


def renamed_selector(selector: str) -> str:
    return _FORMATTING_SELECTOR.sub("x-", selector)


def _with_needed_attributes(tag: re.Match[str]) -> str:
    attributes = re.finditer(_ATTRIBUTE, tag[2] or "", re.ASCII)
    return " ".join([tag[1], *(attribute[0] for attribute in attributes if attribute[1].lower() in _NEEDED)])
