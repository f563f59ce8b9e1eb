"""The text that HTML shows, in a file or in mail. It takes time in proportion to the length."""

import re
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from textnb.readers import css
from textnb.readers.html_limits import renamed_selector, safe_pieces

MAX_STYLE_RULES = 300  # Each is matched against the whole tree.
_LONGEST_STYLE = 2_000
_IS_COSTLY = re.compile(r"[\s:]")

_BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li listing main marquee menu nav ol optgroup
    option p plaintext pre section select summary table td textarea th tr ul xmp""".split()  # noqa: SIM905
)
_NOT_SHOWN = frozenset(
    "-comment datalist desc iframe metadata noembed noframes rp script style template title".split()  # noqa: SIM905
)
# Some mail programs drop these tags and show what is in them, so that counts as hidden text and not as nothing.
_HIDDEN = frozenset(("audio", "dialog", "video"))
# Old attributes, and the declarations that they stand for. A link has a colour of its own.
_AS_STYLE = {
    "href": "color:link;",
    "color": "color:{};",
    "text": "color:{};",
    "bgcolor": "background:{};",
    "background": "background-image:url({});",
    "hidden": "display:none;",
}
_STYLING = frozenset((*_AS_STYLE, "src", "style"))


class Page:
    """A page as it is shown. Markup within a word, such as <span> or <wbr>, does not part the word."""

    def __init__(self, html: str) -> None:
        self.title = ""
        self.addresses: list[str] = []  # of the links and images that are shown
        self.hidden: list[str] = []  # the text that styles hide
        self._shown: list[str] = []
        self._rules_left = MAX_STYLE_RULES
        pieces = safe_pieces(html)
        self.is_exact = len(pieces) == 1  # Styles and comments do not carry over from one piece to the next.
        for piece in pieces:
            tree = LexborHTMLParser(piece)
            self._read(tree, self._matched_rules(tree, piece.count("<")))
        self.text = "".join(self._shown)

    def _read(self, tree: LexborHTMLParser, from_sheets: dict[int, str]) -> None:
        """Go through the tree in order, without recursion, as it may be thousands deep."""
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
                attributes = node.attributes
                style = from_sheets.get(node.mem_id, "") if from_sheets else ""
                if tag in _HIDDEN and "open" not in attributes:
                    style = "display:none;" + style
                if style or not _STYLING.isdisjoint(attributes):
                    look, is_block = self._styled(look, is_block, attributes, style)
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

    def _matched_rules(self, tree: LexborHTMLParser, tags: int) -> dict[int, str]:
        """Return the declarations that the style sheets give each element."""
        matched: dict[int, str] = {}
        for selector, declarations in reversed(css.rules("".join([sheet.text() for sheet in tree.tags("style")]))):
            # A selector such as ".a b" may search every ancestor of every element, and ":last-child" every sibling.
            cost = 1 + (tags // 500) ** 2 if _IS_COSTLY.search(selector) else 1
            if cost > self._rules_left:
                continue
            self._rules_left -= cost
            with suppress(SelectolaxError):
                for node in tree.css(renamed_selector(selector)):
                    matched[node.mem_id] = f"{declarations};{matched.get(node.mem_id, '')}"[-_LONGEST_STYLE:]
        return matched


def visible_text(html: str) -> str:
    """Return the title and the text of a page."""
    page = Page(html)
    return f"{page.title}\n{page.text}".strip()
