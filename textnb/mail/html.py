"""The text that a message's HTML shows, in bounded time."""

import re

from selectolax.lexbor import LexborHTMLParser

MAX_TAGS = 8_000  # Building a tree takes time in the square of its depth.
_UNCHECKED_CHARACTERS = 50_000  # A tag takes time in the square of its attributes, but this much holds few enough.

_INLINE_MARKUP = re.compile(
    r"<(?:/?+(?ai:[abisu]|font|big|code|em|nobr|s(?:mall|pan|trike|trong)|tt)\b[^>]*+>?|!--[^<>]*-->)"
)
_TAG = re.compile(r"""(?a)(</?[A-Za-z][^\t\n\f\r />]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+""")


class HtmlReader:
    """Reads the HTML parts of one message, which share the limits."""

    def __init__(self) -> None:
        self._tags_left = MAX_TAGS
        self._characters = 0

    def visible(self, html: str) -> str:
        # Markup inside a word does not part it on screen. The parser drops the NULs, which keep new tags from forming.
        page = LexborHTMLParser(self._within_limits(_INLINE_MARKUP.sub("\0", html)))
        page.strip_tags(["script", "style"])
        return page.text(separator=" ", strip=True)

    def _within_limits(self, html: str) -> str:
        tags = html.count("<")
        if tags > self._tags_left:
            html = "<".join(html.split("<", self._tags_left + 1)[:-1])
        self._tags_left = max(self._tags_left - tags, 0)
        self._characters += len(html)
        return html if self._characters <= _UNCHECKED_CHARACTERS else _TAG.sub(r"\1", html)
