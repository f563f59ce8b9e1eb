import base64
import quopri

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textnb.mail import html as mail_html
from textnb.mail.headers import with_headers
from textnb.mail.records import message_records

TEXT = "Grüße aus Köln, cheap watches for everyone"
LETTER = (
    b"From: Ann <ann@example.org>\nTo: bob@example.net\nSubject: Lunch on\n Friday\nMessage-ID: <1a@example.org>\n"
    b"Date: Mon, 1 Jan 2024 10:00:00 +0000\n\nSee http://example.org/menu\nFrom noon, then.\n"
)


def words(message):
    return message_records([message]).texts[0].split()


def everything(message):
    batch = message_records([message])
    return batch.digests.tolist(), batch.texts, batch.fields


def single(kind, encoding, body):
    return b"Content-Type: %b\nContent-Transfer-Encoding: %b\n\n%b\n" % (kind, encoding, body)


def multipart(*parts, boundary=b"cut"):
    head = b"Content-Type: multipart/mixed; boundary=%b\n\n" % boundary
    return head + b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts) + b"--%b--\n" % boundary


HTML = (
    b"<html><style>p {color: red}</style><script>var hidden</script><p>Gr&uuml;&szlig;e aus K&#246;ln,</p>"
    b"<div>ch<B>ea</B>p wat<!-- x -->ches<br>for</div><table><td>everyone</table>"
)


@pytest.mark.parametrize(
    "message",
    [
        single(b"text/plain; charset=utf-8", b"8bit", TEXT.encode()),
        single(b'text/plain; charset="ISO-8859-1"', b"quoted-printable", quopri.encodestring(TEXT.encode("latin-1"))),
        single(b"text/plain; charset=utf-16", b"BASE64", base64.encodebytes(TEXT.encode("utf-16-le"))),
        single(b"text/html", b"7bit", HTML),
        single(b"text/plain; charset=bogus", b"8bit", TEXT.encode()),
        single(b"text/plain; charset=us-ascii", b"8bit", TEXT.encode("cp1252")),
        single(b"text/plain", b"base64", b"!*" + base64.encodebytes(TEXT.encode()) + b"-- \nA list's footer"),
        multipart(single(b"text/html", b"base64", base64.encodebytes(HTML)), single(b"image/png", b"base64", b"AAAA")),
        multipart(b"Content-Type: message/rfc822\n\nTo: a@example.org\n\n" + TEXT.encode()),
        b"Content-Type: multipart/mixed; boundary=never\n\n" + TEXT.encode(),
        b"Subject: =?utf-8?b?%b?=\n\n" % base64.b64encode(TEXT.encode()),
        b"Subject: =?iso-8859-1?q?Gr=FC=DFe_aus_K=F6ln,?=\n\ncheap watches for everyone",
        TEXT.encode(),
    ],
)
def test_one_text_has_the_same_words_however_it_is_sent(message):
    assert words(message) == TEXT.split()


@pytest.mark.parametrize(("label", "codec", "text"), [("gb2312", "gbk", "免費奖品"), ("koi8-r", "koi8-r", "привет")])
def test_charsets_are_read_as_mail_programs_read_them(label, codec, text):
    assert words(single(b"text/plain; charset=" + label.encode(), b"8bit", text.encode(codec))) == [text]


def test_fields_hold_the_senders_headers_and_the_links():
    fields = {tag: column[0].split() for tag, column in message_records([LETTER]).fields.items()}

    assert fields["from"] == ["Ann", "<ann@example.org>"]
    assert fields["subject"] == ["Lunch", "on", "Friday"]
    assert fields["header"] == ["date", "from", "message_id", "subject", "to"]
    assert fields["url"] == ["example.org/menu"]


def test_headers_of_one_pattern_have_one_shape():
    same, other = LETTER.replace(b"<1a@", b"<4711xyz@"), LETTER.replace(b"<1a@", b"<1$A@")

    first, second, third = message_records([LETTER, same, other]).fields["shape"]

    assert first == second != third


@pytest.mark.parametrize(
    "copy",
    [
        b"Return-Path: <a@b>\nReceived: from a\n\tby b\nDelivered-To: c\nX-Spam-Flag: YES\nX-Any-Name: 1\n" + LETTER,
        with_headers(LETTER, ["Status: RO", "X-Keywords: Junk", "X-TextNB: Spam, probability=1.0000"], ["X-TextNB"]),
        LETTER.replace(b"\n", b"\r\n"),
        LETTER.replace(b"on\n Friday", b"on Friday"),
        LETTER.replace(b"Subject: ", b"Subject: ***SPAM*** [Spam 7.1] "),
        b"From ann@example.org Mon Jan  1 10:00:00 2024\n" + LETTER.replace(b"\nFrom noon", b"\n>From noon") + b"\n",
        LETTER.rstrip(),
    ],
)
def test_what_filters_and_stores_do_to_a_message_changes_nothing(copy):
    assert everything(copy) == everything(LETTER)


@pytest.mark.parametrize("change", [(b"<1a@", b"<2a@"), (b"noon", b"one"), (b"10:00", b"10:01"), (b"bob", b"eve")])
def test_another_message_has_another_digest(change):
    assert len(set(message_records([LETTER, LETTER.replace(*change)]).digests)) == 2


def test_two_thousand_nested_parts_are_read_as_plain_text():
    message = b"\nneedle"
    for depth in range(2000):
        message = multipart(message, boundary=b"%dx" % depth)

    batch = message_records([b"Subject: deep\n" + message])

    assert batch.texts[0].startswith("deep")
    assert batch.fields["mime"][0].endswith("malformed")


@pytest.mark.parametrize("markup", [b"<div>", b"<p><b x=%d></p>", b"<p><<b>i x=%d></p>", b"<!--", b"<a "])
def test_endless_markup_is_cut_short(markup):
    body = b"".join(markup.replace(b"%d", b"%d" % number) for number in range(100_000))

    assert words(single(b"text/html", b"7bit", b"start <hr>" + body))[0] == "start"


@pytest.mark.parametrize("start", [b"", b"Content-Type: multipart/mixed; boundary=x\n\n--x\n"])
def test_endless_encoded_words_are_not_all_decoded(start):
    subject = b"Subject: " + b"=?utf-8?q?a?=\n " * 600 + b"=?" * 200_000

    found = words(start + subject + b"\n\nneedle\n")

    assert found[-1] == "needle"
    assert start or 400 < len(found[0]) <= 500


def test_encoded_words_on_an_endless_line_stay_plain_text():
    assert words(b"Subject: =?utf-8?b?aGk=?= " + b"?=a" * 2000 + b"\n\n")[:2] == ["=", "?utf-8?b?aGk="]


@pytest.mark.parametrize(
    "declared",
    [
        b"Content-Type: Message/RFC822\n",
        b"Content-Type: =?utf-8?q?message=2Frfc822?=\n",
        b"Content-Type: multipart/digest; boundary=x\n\n--x\n",
        b"Content-Type: message/rfc822\n\nContent-Type: message/rfc822\n",
    ],
)
@pytest.mark.parametrize(("count", "opened"), [(400, True), (600, False)])
def test_an_attached_message_cannot_hide_encoded_words_in_base64(declared, count, opened):
    attached = base64.encodebytes(b"Subject:" + b" =?utf-8?q?a?=\n" * count + b"\nneedle\n")
    ending = b"--x--\n" if b"boundary" in declared else b""

    found = words(b"Subject: outer\n" + declared + b"Content-Transfer-Encoding: base64\n\n" + attached + ending)

    assert found[0] == "outer"
    assert ("needle" in found) == opened


def test_the_html_parser_is_spared_endless_attributes(monkeypatch):
    parsed, parser = [], mail_html.LexborHTMLParser
    monkeypatch.setattr(mail_html, "LexborHTMLParser", lambda html: parsed.append(html) or parser(html))
    attributes = b" ".join(b"a%d" % number for number in range(20_000))

    assert words(b"Content-Type: text/html\n\nbefore<p title='>' " + attributes + b">after") == ["before", "after"]
    assert parsed == ["before<p>after\n"]


PIECES = [
    *(b"\n", b"\r\n", b" ", b"\0", b"\xff", b"=", b"--cut\n", b"--cut--\n", b"aGk", b"<p>", b"From ", b"word"),
    *(b"Subject: =?x?b?", b"Content-Type: multipart/mixed; boundary=cut\n", b"Content-Type: text/html\n"),
    *(b"Content-Transfer-Encoding: base64\n", b"Content-Type: message/rfc822\n", b"Content-Type: ;charset=utf-16\n"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
def test_any_bytes_are_one_message_and_our_header_never_counts(message):
    assert everything(with_headers(message, ["X-TextNB: Ham"], ["X-TextNB"])) == everything(message)
