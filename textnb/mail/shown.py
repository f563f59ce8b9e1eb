"""What the recipient of a message is shown: its text, its links and the kinds of its attachments."""

import re

from textnb.mail.decoding import decoded_text
from textnb.mail.mime import MAX_PARTS, Content, MimePart, UnreadableError

MAX_TEXT_BYTES = 4 << 20  # of all the text and HTML parts
MAX_CUT_BYTES = 256 << 20  # A part's bytes are gone through once for each multipart around it.
ATTACHMENT_BYTES = 200_000  # of attached text files
SHORT_TEXT = 300  # Characters in a covering note, or in the preview that a newsletter hides for the list of messages.

_LINK = re.compile(r"""://([^\s"'<>]{1,200})""")
_SOFT_BREAK = re.compile(r" \r?\n>* ?")  # with the marks that quote the next line
_META_CHARSET = re.compile(rb"""(?i)<meta\s[^>]{0,200}?charset\s*+=\s*+["']?([\w:.-]+)""")
_DISPLAYED = ("text/plain", "text/html", "text/enriched")
_MARKUP = ("text/html", "text/enriched", "application/xhtml+xml")
_HTML_FILES = ("htm", "html", "shtml")


class Shown:
    def __init__(self, message: MimePart) -> None:
        self.texts: list[str] = []
        self.links: list[str] = []  # without their schemes
        self.sure_texts: list[str] = []  # the same two, without what only may be shown
        self.sure_links: list[str] = []
        self.attached: list[str] = []  # the media type and file extension of each attachment
        self.charset = ""  # the first that is declared
        self.hidden_letters = 0
        self._is_whole = True  # False if a limit left something unread
        self._room = MAX_TEXT_BYTES
        self._attached_texts: list[tuple[MimePart, Content]] = []
        try:
            self._walk(message)
            if sum(map(len, self.texts)) < SHORT_TEXT:  # The attachments may be the message.
                self._read_attached()
        except UnreadableError:
            self._is_whole = False

    @property
    def hides_text(self) -> bool:
        return self.hidden_letters > SHORT_TEXT

    @property
    def may_say_more(self) -> bool:
        """Whether the recipient may well see much that is not in `texts`."""
        is_all_attached = bool(self.attached) and not any(map(str.strip, self.texts))
        # Where most of the text seems hidden, a style that is not understood here may show it after all.
        is_mostly_hidden = self.hides_text and self.hidden_letters > _letters(self.texts)
        return is_all_attached or is_mostly_hidden or not self._is_whole

    def _walk(self, message: MimePart) -> None:
        pending = [(message, True)]  # and whether each is sure to be shown
        parts = 0
        cut_bytes = 0
        while pending:
            part, is_sure = pending.pop()
            content = part.content()
            children = part.children(content)
            parts += len(children)
            cut_bytes += len(part.body)
            if parts > MAX_PARTS or cut_bytes > MAX_CUT_BYTES:
                raise UnreadableError
            if not children:
                self._take(part, content, is_sure)
            elif content.media_type == "multipart/alternative":
                preferred, *others = _chosen(children)
                pending += [*((other, False) for other in others), (preferred, is_sure)]
            else:
                if content.media_type == "multipart/related":
                    children[1:] = map(_as_attachment, children[1:])
                pending += [(child, is_sure and not content.is_attachment) for child in reversed(children)]

    def _take(self, part: MimePart, content: Content, is_sure: bool) -> None:
        self.charset = self.charset or content.charset
        if _is_displayed(content) and not content.is_attachment:
            self._read(part, content, is_sure)
            return
        self.attached += (content.media_type, content.extension)
        if _is_markup(content) or content.media_type.startswith("text/") or content.extension.lower() == "txt":
            self._attached_texts.append((part, content))

    def _read_attached(self) -> None:
        room = ATTACHMENT_BYTES
        for part, content in self._attached_texts:
            if room > 0:
                self._read(part._replace(body=part.body[:room]), content, is_sure=False)
            room -= len(part.body)

    def _read(self, part: MimePart, content: Content, is_sure: bool) -> None:
        body = self._within_limit(part.decoded())
        if _is_markup(content):
            text, sure_text, addresses = self._read_html(body, content.charset)
        else:
            text = decoded_text(body, content.charset)
            text = sure_text = _SOFT_BREAK.sub("", text) if content.joins_lines else text
            addresses = []
        links = addresses + _LINK.findall(text)
        self.texts.append(text)
        self.links += links
        if is_sure:
            self.sure_texts.append(sure_text)
            self.sure_links += links if sure_text is text else addresses + _LINK.findall(sure_text)

    def _within_limit(self, body: bytes) -> bytes:
        """Of a body that passes the limit, return both ends: padding may stand before the text or after it."""
        if len(body) > self._room:
            self._is_whole = False
            half = min(self._room, ATTACHMENT_BYTES) // 8 * 4  # whole characters, also in UTF-32
            body = body[:half] + body[len(body) - half :]
        self._room -= len(body)
        return body

    def _read_html(self, html: bytes, charset: str) -> tuple[str, str, list[str]]:
        from textnb.readers.html import Page

        if not charset and (meta := _META_CHARSET.search(html, 0, 4096)):
            charset = meta[1].decode()
        page = Page(decoded_text(html, charset))
        self.hidden_letters += _letters(page.hidden)
        self._is_whole &= page.is_exact
        return page.text, page.sure_text, _LINK.findall(" ".join(page.addresses))


def _letters(texts: list[str]) -> int:
    return sum(map(str.isalnum, "".join(texts)))


def _is_displayed(content: Content) -> bool:
    """Other kinds of text, such as style sheets, are offered as files. A multipart that has no parts is plain text."""
    return content.media_type in _DISPLAYED or content.media_type.startswith("multipart/")


def _is_markup(content: Content) -> bool:
    return content.media_type in _MARKUP or (content.extension.lower() in _HTML_FILES and not _is_displayed(content))


def _as_attachment(part: MimePart) -> MimePart:
    """The later parts of a related multipart are only there for the first to refer to."""
    parameters = part.headers.get("content-disposition", "").partition(";")[2]
    return part._replace(headers={**part.headers, "content-disposition": f"attachment;{parameters}"})


def _chosen(alternatives: list[MimePart]) -> list[MimePart]:
    """Return the alternatives that may be shown. The others are a place to hide filler.

    By the standard that is the last one that a program can show, but some programs prefer HTML wherever it stands.
    """
    displayed = [part for part in alternatives if _is_displayed(part.content()) and part.body.strip()] or alternatives
    rich = [part for part in displayed if part.content().media_type.startswith(("text/html", "multipart/"))]
    return displayed[-1:] if not rich or rich[-1] is displayed[-1] else [rich[-1], displayed[-1]]
