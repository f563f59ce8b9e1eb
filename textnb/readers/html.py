"""The words of a web page."""

import re

from selectolax.lexbor import LexborHTMLParser

INLINE = re.compile(r"</?(?:b|i|u|em|strong|font|mark|small|sub|sup|wbr)(?=[\s/>])", re.IGNORECASE)
OTHER = re.compile(r"</?(?!(?:wbr|script|style)[\s/>])[a-z][^\s/<>]*", re.IGNORECASE)


def visible_text(page: str) -> str:
    # Building a tree takes time in the square of its depth, so tags are first renamed to ones that hold nothing.
    tree = LexborHTMLParser(OTHER.sub(" <br", INLINE.sub("<wbr", page)))
    tree.strip_tags(["script", "style"])
    return tree.root.text().strip() if tree.root else ""
