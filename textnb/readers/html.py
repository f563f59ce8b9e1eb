"""The text that HTML shows, in a file or in mail. It takes time in proportion to the length."""

import re
from contextlib import suppress
from operator import itemgetter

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
_NOT_SHOWN = frozenset(
    ("-comment", "datalist", "iframe", "noembed", "noframes", "script", "style", "template", "title")
)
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
        pieces = _pieces(_tamed(html))
        self.is_exact = len(pieces) == 1  # Styles and comments do not carry over from one piece to the next.
        for piece in pieces:
            self._read(LexborHTMLParser(piece))
        self.text = "".join(self._shown)

    def _read(self, tree: LexborHTMLParser) -> None:
        """Go through the tree in order, without recursion, as it may be thousands deep."""
        from_sheets = self._matched_rules(tree)
        self.title = self.title or "".join([title.text() for title in tree.tags("title")[:1]])
        shown = self._shown
        node = tree.root
        look = css.PAGE
        unfinished: list[tuple[LexborNode | None, css.Look, str]] = []  # what to go on with after each open element
        while node is not None or unfinished:
            if node is None:
                node, look, gap = unfinished.pop()
                shown.append(gap)
            elif (tag := node.tag) == "-text":
                (self.hidden if look.hides_text else shown).append(node.text_content or "")
                node = node.next
            elif tag in _NOT_SHOWN:
                node = node.next
            else:
                outer = look
                is_block = tag in _BLOCKS
                if (attributes := node.attributes) or from_sheets:
                    look, is_block = self._styled(look, is_block, attributes, from_sheets.get(node.mem_id, ""))
                gap = "\n" if is_block and not look.removed else ""
                shown.append(gap)
                unfinished.append((node.next, outer, gap))
                node = node.first_child

    def _styled(
        self, look: css.Look, is_block: bool, attributes: dict[str, str | None], style: str
    ) -> tuple[css.Look, bool]:
        """Return an element's look and whether it is a block, and note the address in it."""
        for name in attributes:
            if name in _AS_STYLE:
                style = _AS_STYLE[name].format(attributes[name]) + style
        if style := style + (attributes.get("style") or ""):
            look, display = css.styled(look, style)
            is_block = not display.startswith(("inline", "contents")) if display else is_block
        if not look.removed and (address := attributes.get("href") or attributes.get("src")):
            self.addresses.append(address)
        return look, is_block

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


def _tamed(html: str) -> str:
    html = _FORMATTING_END.sub("</x-", _FORMATTING_START.sub("<x-", html))
    return html if len(html) < _FEW_ATTRIBUTES else _TAG.sub(itemgetter(1), html)


def _pieces(html: str) -> list[str]:
    if html.count("<") <= TAGS_AT_ONCE:
        return [html]
    return re.findall(rf"(?:[^<]*+<){{1,{TAGS_AT_ONCE}}}+[^<]*+", html)
