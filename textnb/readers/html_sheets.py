"""A page's style sheets: which of their declarations reach which elements."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from textnb.readers import css
from textnb.readers.html_limits import renamed_selector

MAX_MATCHES = 1_500_000  # Each rule is matched against every element.
_LEAST_MATCHES = 100  # Reading a selector takes as long as so many.
_LONGEST_SELECTOR = 300

_BLOCK = re.compile(r"([^{}]*+)([{}]|\Z)")
_LISTED = re.compile(r"(?:[^,(]++|\([^)]*+\)?)++")
_FUNCTION = r":(?:is|not|where|nth-[\w-]++)\((?:[^\s>+~(),]|,\s*+|(?<=\dn)\+)*+\)"  # with no combinator in it
_COMPOUND = rf"(?:{_FUNCTION}|\[[^\]\[]*+\]|[^\s>+~()\[])++"  # a selector of one element
# That, or one within or after another. Longer selectors, and ":nth-child(2) ~ b", can take very long to match.
_SHORT = re.compile(rf"(?![^:]*+:[^~]*+~){_COMPOUND}(?:[\s>+~]++{_COMPOUND})?")
_STEP = re.compile(rf"({_COMPOUND})\s*+([>+~]?)")
_NESTED = re.compile(r":[\w-]{1,20}+\([^()]*+\)")
_ALWAYS = re.compile(r"@media\b(?:only|all|screen|and|\s|\(\s*min-width:\s*[12]?\d?\dpx\s*\))*+")
_MAY_SHOW = re.compile("(?i)display|visib|font|color|background|opacity|overflow|position|indent|margin|height|width")
_SEARCH = re.compile(r"[\s>+~]+|:")


class Rule(NamedTuple):
    selector: str
    declarations: str


class StyleSheets:
    def __init__(self) -> None:
        self._rules: list[Rule] = []
        self._matches_left = MAX_MATCHES

    def styles(self, tree: LexborHTMLParser, sheet: str, tags: int) -> dict[int, str]:
        """Add a sheet to those of the page's earlier pieces, and return the declarations of each element."""
        self._rules += sorted(_rules(sheet), key=_specificity)
        del self._rules[: -(self._matches_left // _LEAST_MATCHES + 1)]
        matched: dict[int, str] = {}
        for selector, declarations in reversed(self._rules):
            # A selector such as ".a b" may search every ancestor of every element, and ":last-child" every sibling.
            cost = (_LEAST_MATCHES + tags) * (1 + len(_SEARCH.findall(selector)) * tags // 50)
            if cost > self._matches_left:
                continue
            self._matches_left -= cost
            with suppress(SelectolaxError):
                for node in tree.css(renamed_selector(selector)):
                    matched[node.mem_id] = css.shortened(f"{declarations};{matched.get(node.mem_id, '')}")
        return matched


def _rules(sheet: str) -> Iterator[Rule]:
    """Yield the rules that can hide or show text. One that is not followed in full may apply to all it can reach."""
    for conditions, selectors, declarations in islice(_blocks(sheet), MAX_MATCHES // _LEAST_MATCHES):
        may_hide = css.styled(css.PAGE, declarations)[0].may_hide_text
        if not (may_hide or _MAY_SHOW.search(declarations)):
            continue
        for selector in map(str.strip, _LISTED.findall(selectors)):
            if not conditions and _SHORT.fullmatch(selector):
                yield Rule(selector, declarations)
            else:
                doubt = css.IN_DOUBT if may_hide and "dark" not in conditions else ""  # A theme sets both colours.
                yield Rule(_widened(selector[-_LONGEST_SELECTOR:]), doubt + css.perhaps(declarations))


def _widened(selector: str) -> str:
    """Return a selector that is quick to match and misses no element, as it takes the ancestors in any order."""
    if _SHORT.fullmatch(selector):
        return selector
    *steps, (last, _) = _STEP.findall(_NESTED.sub("", selector)) or [("*", "")]
    return "".join([f":is({compound} {last})" for compound, combinator in steps if combinator in ("", ">")]) or last


def _blocks(sheet: str) -> Iterator[tuple[str, str, str]]:
    """Yield each block's conditions, such as "@media print" or an outer selector; its selectors; and its content."""
    preludes: list[str] = []  # of the open blocks, but for those that always apply
    for text, brace in _BLOCK.findall(css.COMMENT.sub("", sheet)):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            preludes += [] if _ALWAYS.fullmatch(prelude) else [prelude]
        elif preludes:
            selectors = preludes.pop()
            yield preludes[0][:200] if preludes else "", selectors, css.shortened(text)


def _specificity(rule: Rule) -> tuple[int, int]:
    return rule.selector.count("#"), rule.selector.count(".") + rule.selector.count("[")
