"""The text that HTML shows, in a file or in mail. It takes time in proportion to the length."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from textnb.readers import css
from textnb.readers.html_limits import safe_pieces
from textnb.readers.html_sheets import StyleSheets

_BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li listing main marquee menu nav ol optgroup
    option p plaintext pre section select summary table td textarea th tr ul xmp""".split()  # noqa: SIM905
)
_NOT_SHOWN = frozenset(
    "-comment datalist desc iframe metadata noembed noframes rp script style template title".split()  # noqa: SIM905
)
# The styles that some tags have unless they are open.
_TAG_STYLES = {
    # Some mail programs drop these tags and show what is in them, so that counts as hidden text and not as nothing.
    **dict.fromkeys(("audio", "dialog", "video"), "display:none;"),
    "bdo": "unicode-bidi:bidi-override;",
    **dict.fromkeys(("small", "x-small", "sub", "sup"), "font-size:83%;"),
    **dict.fromkeys(
        "applet canvas details marquee math meter noscript object progress rt select svg textarea xml".split(),  # noqa: SIM905
        css.IN_DOUBT,
    ),
}
# Old attributes, and the declarations that they stand for. A link has a colour of its own.
_AS_STYLE = {
    "href": "color:link;",
    "color": "color:{};",
    "text": "color:{};",
    "bgcolor": "background:{};",
    "background": "background-image:url({});",
    "dir": "direction:{};",
    "hidden": "display:none;",
    "popover": css.IN_DOUBT,
}
_STYLING = frozenset((*_AS_STYLE, "src", "style"))


class Page:
    """A page as it is shown. Markup within a word, such as <span> or <wbr>, does not part the word."""

    def __init__(self, html: str) -> None:
        self.title = ""
        self.addresses: list[str] = []  # of the links and images that are shown
        self.hidden: list[str] = []  # the text that styles hide
        self._shown: list[str] = []
        self._doubted: list[int] = []  # the positions in `_shown` of text that may be hidden too
        sheets = StyleSheets()
        pieces = safe_pieces(html)
        self.is_exact = len(pieces) == 1  # Elements and comments do not carry over from one piece to the next.
        for piece in pieces:
            tree = LexborHTMLParser(piece)
            self._read(tree, sheets.styles(tree, _sheet(tree), piece.count("<")))
        self.text = "".join(self._shown)
        for position in self._doubted:
            self._shown[position] = ""
        self.sure_text = "".join(self._shown) if self._doubted else self.text

    def _read(self, tree: LexborHTMLParser, from_sheets: dict[int, str]) -> None:
        """Go through the tree in order, without recursion, as it may be thousands deep."""
        self.title = self.title or "".join([title.text() for title in tree.tags("title")[:1]])
        shown = self._shown
        node = tree.root
        look = css.STYLED_ELSEWHERE if tree.css_first("link[rel~=stylesheet i]") else css.PAGE
        unfinished: list[tuple[LexborNode | None, css.Look, str]] = []  # what to go on with after each open element
        while node is not None or unfinished:
            if node is None:
                node, look, gap = unfinished.pop()
                shown.append(gap)
            elif (tag := node.tag) == "-text":
                text = node.text_content or ""
                if look.may_hide_text and not look.hides_text and text.strip():
                    self._doubted.append(len(shown))
                (self.hidden if look.hides_text else shown).append(text[::-1] if look.is_reversed else text)
                node = node.next
            elif tag in _NOT_SHOWN:
                node = node.next
            else:
                outer = look
                is_block = tag in _BLOCKS
                attributes = node.attributes
                style = from_sheets.get(node.mem_id, "") if from_sheets else ""
                if tag in _TAG_STYLES and "open" not in attributes:
                    style = _TAG_STYLES[tag] + style
                if style or not _STYLING.isdisjoint(attributes):
                    look, is_block = self._styled(look, is_block, attributes, style)
                gap = "\n" if is_block and not look.is_gone else ""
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
            look, display = css.styled(look, css.shortened(style))
            is_block = not display.startswith(("inline", "contents")) if display else is_block
        if not look.is_gone and (address := attributes.get("href") or attributes.get("src")):
            self.addresses.append(address)
        return look, is_block


def _sheet(tree: LexborHTMLParser) -> str:
    """Return the page's style sheets, after the rule that an old attribute of its body stands for."""
    link = tree.body and tree.body.attributes.get("link")
    return "".join([f"[href] {{color:{link}}}" if link else "", *map(_under_its_media, tree.tags("style"))])


def _under_its_media(sheet: LexborNode) -> str:
    media = re.sub(r"[^\w\s(:)-]", "_", sheet.attributes.get("media") or "")
    return f"@media {media} {{{sheet.text()}}}" if media else sheet.text()


def visible_text(html: str) -> str:
    """Return the title and the text of a page."""
    page = Page(html)
    return f"{page.title}\n{page.text}".strip()
