"""The words of a web page."""

from selectolax.lexbor import LexborHTMLParser


def visible_text(page: str) -> str:
    tree = LexborHTMLParser(page)
    tree.strip_tags(["script", "style", "template", "noscript"])
    return tree.root.text(separator=" ").strip() if tree.root else ""
