"""The text that HTML shows, in a file or in mail. It takes time in proportion to the length."""

import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from textnb.readers import css

TAGS_AT_ONCE = 5_000  # Building a tree takes time in the square of its depth.
MAX_ATTRIBUTES = 50  # A tag takes time in the square of their number.
MAX_STYLE_RULES = 200  # Each is matched against the whole tree.

_BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li listing main marquee menu nav ol optgroup
    option p plaintext pre section select summary table td textarea th tr ul xmp""".split()  # noqa: SIM905
)
_NOT_SHOWN = frozenset(("-comment", "datalist", "iframe", "noembed", "noframes", "script", "style", "template"))
# These are renamed: if they are left open, the parser repeats them in every later block, which takes quadratic memory.
_FORMATTING = r"(?=[aAbBcCeEfFiInNsStTuU])(?=(?i:[abisu]|font|big|code|em|nobr|small|strike|strong|tt)(?![\w-]))"
_FORMATTING_START = re.compile("<" + _FORMATTING)
_FORMATTING_END = re.compile("</" + _FORMATTING)
_FORMATTING_SELECTOR = re.compile(r"(?<![^\s>])" + _FORMATTING)
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_TAG = re.compile(rf"(?a)(</?[A-Za-z][^\s/>]*+(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+)(?:{_ATTRIBUTE})*+")
_FEW_ATTRIBUTES = 30_000  # characters that cannot hold enough attributes to matter
# Old attributes, and the declarations that they stand for. A link has a colour of its own.
_AS_STYLE = {
    "href": "color:link;",
    "color": "color:{};",
    "text": "color:{};",
    "bgcolor": "background:{};",
    "background": "background-image:url({});",
    "hidden": "display:none;",
}


class Page:
    """A page as it is shown. Markup within a word, such as <span> or <wbr>, does not part the word."""

    def __init__(self, html: str) -> None:
        self.title = ""
        self.addresses: list[str] = []  # of the links and images that are shown
        self.hidden: list[str] = []  # the text that styles hide
        self._shown: list[str] = []
        self._rules_left = MAX_STYLE_RULES
        for piece in _pieces(_tamed(html)):
            self._read(LexborHTMLParser(piece))
        self.text = "".join(self._shown)

    def _read(self, tree: LexborHTMLParser) -> None:
        from_sheets = self._matched_rules(tree)
        # for each open element: its children to come, its look, where its text goes, and what follows it
        stack = [(iter(tree.css("html")[:1]), css.Look(), self._shown, "")]
        while stack:
            children, look, texts, gap = stack[-1]
            for node in children:
                if (tag := node.tag) == "-text":
                    texts.append(node.text_content or "")
                elif tag == "title":
                    self.title = self.title or node.text()
                elif tag not in _NOT_SHOWN:
                    stack.append(self._entered(node, tag, look, texts, from_sheets))
                    break
            else:
                self._shown.append(gap)
                stack.pop()

    def _entered(
        self, node: LexborNode, tag: str | None, look: css.Look, texts: list[str], from_sheets: dict[int, str]
    ) -> tuple[Iterator[LexborNode], css.Look, list[str], str]:
        is_block = tag in _BLOCKS
        attributes = node.attributes
        if (attributes or from_sheets) and (style := _declarations(attributes, from_sheets.get(node.mem_id, ""))):
            look, hides_text, display = css.styled(look, style)
            texts = self.hidden if hides_text else self._shown
            is_block = not look.removed and (not display.startswith(("inline", "contents")) if display else is_block)
        if attributes and not look.removed and (address := attributes.get("href") or attributes.get("src")):
            self.addresses.append(address)
        gap = "\n" if is_block and not look.removed else ""
        self._shown.append(gap)
        return node.iter(include_text=True), look, texts, gap

    def _matched_rules(self, tree: LexborHTMLParser) -> dict[int, str]:
        """Return the declarations that the style sheets give each element."""
        rules = css.rules("".join([sheet.text() for sheet in tree.tags("style")]))[-self._rules_left :]
        matched: dict[int, str] = {}
        for selector, declarations in rules if self._rules_left else ():
            self._rules_left -= 1
            with suppress(SelectolaxError):
                for node in tree.css(_FORMATTING_SELECTOR.sub("x-", selector)):
                    matched[node.mem_id] = f"{matched.get(node.mem_id, '')}{declarations};"[-2000:]
        return matched


def visible_text(html: str) -> str:
    """Return the title and the text of a page."""
    page = Page(html)
    return f"{page.title}\n{page.text}".strip()


def _declarations(attributes: dict[str, str | None], from_sheets: str) -> str:
    old = [_AS_STYLE[name].format(value) for name, value in attributes.items() if name in _AS_STYLE]
    return "".join(old) + from_sheets + (attributes.get("style") or "")


def _tamed(html: str) -> str:
    html = _FORMATTING_END.sub("</x-", _FORMATTING_START.sub("<x-", html))
    return html if len(html) < _FEW_ATTRIBUTES else _TAG.sub(r"\1", html)


def _pieces(html: str) -> list[str]:
    if html.count("<") <= TAGS_AT_ONCE:
        return [html]
    return re.findall(rf"(?:[^<]*+<){{1,{TAGS_AT_ONCE}}}+[^<]*+", html)
