import base64
import binascii
import email.policy
import quopri
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textnb.mail import shown
from textnb.mail.headers import with_headers
from textnb.mail.records import message_records

INPUTS = Path(__file__).parent.parent / "inputs" / "mail"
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
        single(b"text/plain", b"\n\t(a (nested) note) Base64 \t", base64.encodebytes(TEXT.encode())),
        single(b"text/plain", b"base64", b"".join(base64.b64encode(word + b" ") for word in TEXT.encode().split())),
        single(b"text/plain", b"quoted-printable", TEXT.encode().replace(b"cheap", b"ch=65= \t\nap")),
        single(b"text/plain", b"x-uuencode", b"begin 644 a\n%b`\nend" % binascii.b2a_uu(TEXT.encode())),
        single(b"(x) Text / HTML (y);\n charset = (z) 'utf-8'", b"7bit", HTML),
        single(b"text/plain; charset=utf-7", b"7bit", TEXT.encode("utf-7")),
        single(b"text/plain; charset*=us-ascii'en'utf-16le", b"base64", base64.encodebytes(TEXT.encode("utf-16-le"))),
        multipart(b"\n" + TEXT.encode()).replace(b"boundary=cut", b'boundary*0="c"; boundary*1=ut'),
        multipart(b"\n" + TEXT.encode(), boundary=b"a  (b)").replace(b"=a  (b)", b'="a  (b)"'),
        multipart(b"\n" + TEXT.encode()).replace(b"--cut\n", b"preamble\n--cut \t\n") + b"epilogue\n",
        multipart(b"\nfiller", b"Content-Type: text/html\n\n" + HTML, b"Content-Type: text/calendar\n\nBEGIN").replace(
            b"mixed", b"alternative"
        ),
        multipart(b"\nTo: a@example.org\n\n" + TEXT.encode()).replace(b"mixed", b"digest"),
        single(b"text/plain; Format=Flowed; DelSp=Yes", b"8bit", TEXT.encode().replace(b"cheap ", b"ch \neap  \n")),
        single(b"text/enriched", b"8bit", TEXT.encode().replace(b"cheap", b"ch<bold>ea</bold>p")),
        single(b"application/octet-stream; name=offer.HTM", b"base64", base64.encodebytes(HTML)),
        multipart(b"\n" + TEXT.encode(), b"Content-Type: text/html-x\n\nfiller").replace(b"mixed", b"alternative"),
    ],
)
def test_one_text_has_the_same_words_however_it_is_sent(message):
    assert words(message) == TEXT.split()


@pytest.mark.parametrize(
    ("kind", "second", "is_shown"),
    [
        (b"mixed", b"text/plain", True),
        (b"mixed", b"text/css", False),
        (b"related", b"text/plain", False),
        (b"alternative", b"text/plain", True),  # Mail programs differ on which of these two they show.
    ],
)
def test_a_part_after_the_page_is_read_only_if_it_may_be_displayed(kind, second, is_shown):
    parts = multipart(single(b"text/html", b"7bit", b"watches " * 50), single(second, b"7bit", b"more"))

    assert words(parts.replace(b"mixed", kind)) == ["watches"] * 50 + ["more"] * is_shown


def test_a_related_multipart_shows_the_part_that_it_names():
    parts = multipart(b"\nfiller", b"Content-ID: <page>\n\n" + b"watches " * 50)

    assert words(parts.replace(b"mixed", b'related; start="<page>"')) == ["watches"] * 50


def test_an_empty_attachment_does_not_hide_the_next():
    attached = b"Content-Disposition: attachment; filename=a.txt\n\n"

    assert words(multipart(attached, attached + b"needle")) == ["needle"]


@pytest.mark.parametrize(("label", "codec", "text"), [("gb2312", "gbk", "免費奖品"), ("koi8-r", "koi8-r", "привет")])
def test_charsets_are_read_as_mail_programs_read_them(label, codec, text):
    assert words(single(b"text/plain; charset=" + label.encode(), b"8bit", text.encode(codec))) == [text]


def test_fields_hold_the_senders_headers_and_the_links():
    fields = {tag: column[0].split() for tag, column in message_records([LETTER]).fields.items()}

    assert fields["from"] == ["Ann", "<ann@example.org>"]
    assert fields["subject"] == ["Lunch", "on", "Friday"]
    assert fields["header"] == [
        *("from", "to", "subject", "message_id", "date"),
        *("start__from", "from__to", "to__subject", "subject__message_id", "message_id__date", "date__end"),
    ]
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


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "s cheap pills order now") for name in ("boundary_comment", "boundary_prefix_nested", "cte_comment")),
        *((name, "s cheap pills order now") for name in ("cte_trailing_space", "empty_sibling_multipart", "hz")),
        ("mark_wbr", "s cheap pills order now"),
        ("bad_line_in_head", "cheap cheap pills order now"),
        ("ct_comment", "s cheap pills"),
        ("qp_trailing_space", "s cheap pills"),
        ("2047_lang", "cheap x"),
        *(
            (name, "note 明日の会議は午後三時からです。資料を確認してください。")
            for name in ("ja_right", "ja_2022_undeclared", "ja_utf8_declared_2022")
        ),
        *((name, "note Привет, встреча переносится на завтра утром") for name in ("ru_right", "ru_html_meta")),
    ],
)
def test_awkward_mail_is_read_as_mail_programs_read_it(name, expected):
    assert words((INPUTS / f"{name}.eml").read_bytes()) == expected.split()


prose = st.lists(st.sampled_from([*TEXT.split(), "--", "=", "привет", "long" * 30, "\n"]), min_size=1, max_size=30)


@given(prose.map(" ".join), st.sampled_from(["base64", "quoted-printable", "8bit"]), st.booleans())
def test_what_the_standard_library_writes_is_read_back(text, encoding, is_forwarded):
    message = EmailMessage()
    message.set_content(text, cte=encoding)
    message.add_attachment(b"\0\1", "application", "zip", filename="übersicht.zip")
    outer = EmailMessage()
    outer.add_attachment(message)

    batch = message_records([(outer if is_forwarded else message).as_bytes(policy=email.policy.SMTP)])

    assert batch.texts[0].split() == text.split()
    assert batch.fields["body"] == ["application/zip zip"]


@pytest.mark.parametrize(
    "disguised",
    [
        "fr33 m0n3y, 0nl1n3 t0d4y",
        "fr3e mon3y, onl!ne tod@y",
        "\u202eeerf\u202c money, \u202eyadot enilno\u202c",
        "frее mоnеy, оnlinе tοdаy",
        "🅵🆁🅴🅴 🅜🅞🅝🅔🅨, online today",
    ],
)
def test_disguised_words_are_read_as_a_person_reads_them(disguised):
    assert words(f"\n{disguised} 1000".encode() * 2) == ["free", "money,", "online", "today", "1000"] * 2


def test_a_message_is_read_alike_whatever_stands_beside_it_in_a_batch():
    messages = [b"\n" + b"x" * length + b" fr33 m0n3y 0nl1n3" * copies for length in range(9) for copies in (0, 1, 2)]

    assert message_records(messages).texts == [message_records([message]).texts[0] for message in messages]


@pytest.mark.parametrize(
    "text",
    [
        "my mp3s of the U.S.S.R. in h264",
        "été à l'école déjà",
        "сор и рост, а у нас iPhoneы",
        "ann@example.org bob@example.net eve@example.com cost $5! Yes! No!",
        "http://www.example.org/a/long/path/to/some/page.html http://news.example.net/more/of/that",
        "I'm sure it's a well-known fact that we don't re-read e-mail, and that's how I'd like to keep it for the "
        "foreseeable future, whatever anybody else in the department happens to think about the matter",
    ],
)
def test_ordinary_words_are_not_taken_for_disguises(text):
    assert words(f"\n{text}".encode()) == text.split()


@pytest.mark.parametrize(("count", "clue"), [(20, ""), (100, "hidden_text"), (300, "hidden_text")])
def test_hidden_text_is_a_clue_unless_it_is_as_short_as_a_preview(count, clue):
    hidden = b"filler " * count + b"&zwnj;&nbsp;" * 400 + b"<a href='http://filler.example'></a>"

    batch = message_records(
        [single(b"text/html", b"7bit", b"<div style='display:none'>%b</div>" % hidden + b"offer " * 200)]
    )

    assert (batch.texts[0].split(), batch.fields["body"], batch.fields["url"]) == (["offer"] * 200, [clue], [""])
    assert batch.partly_read[0] == (count > 200)


@pytest.mark.parametrize(("note", "is_read"), [(b"See the file.", True), (b"Buy now. " * 50, False)])
def test_an_attached_text_counts_only_if_the_message_says_little_itself(note, is_read):
    message = multipart(b"\n" + note, b"Content-Disposition: attachment; filename=a.txt\n\nneedle")

    assert ("needle" in words(message)) == is_read


def nested(depth):
    message = b"\nneedle"
    for level in range(depth):
        message = multipart(message, boundary=b"%dx" % level)
    return message


@pytest.mark.parametrize(
    "make",
    [
        lambda: nested(2000),
        lambda: multipart(b"\nneedle").replace(b"mixed;", b"mixed;" + b' ;;a="; boundary=b";' * 2000),
        lambda: multipart(*[b"\n"] * 1000, b"\nneedle"),
        lambda: multipart(single(b"image/png", b"base64", b"AAAA\n" * 2_000_000), b"\nneedle"),
        lambda: b"\n" + b"filler " * 100_000 + b"needle",
        lambda: b"Subject: " + b"=?utf-8?q?a?=\n " * 600 + b"=?" * 200_000 + b"\n\nneedle",
        lambda: b"X-Pad: 1\n" * 200_000 + single(b"text/plain", b"base64", b"bmVlZGxl"),
        lambda: single(b"text/html (%b)" % (b"x" * 100_000), b"7bit", b"<!--%b-->needle" % (b"x" * 1_000_000)),
    ],
)
def test_padding_does_not_push_the_text_out_of_sight(make):
    batch = message_records([make()])

    assert (batch.texts[0].split()[-1], batch.partly_read[0]) == ("needle", False)


@pytest.mark.parametrize(
    "make",
    [
        lambda: multipart(*[b"\n"] * 6000, b"\nneedle"),
        lambda: b"\n" + b" " * shown.MAX_TEXT_BYTES + b"needle",
        lambda: multipart(b"\nneedle").replace(b"mixed;", b"mixed;" + b"name=b;" * 2000),
    ],
)
def test_a_message_past_a_limit_says_so(make):
    assert message_records([make()]).partly_read[0]


def test_both_ends_of_a_text_past_the_limit_are_read():
    assert words(b"\nfirst%blast" % (b" " * shown.MAX_TEXT_BYTES)) == ["first", "last"]


@pytest.mark.parametrize(("note", "is_partial"), [(b" ", True), (b"The photo.", False)])
def test_a_message_that_is_only_a_picture_has_not_been_read(note, is_partial):
    message = multipart(b"\n" + note, single(b"image/png", b"base64", b"AAAA"))

    assert message_records([message]).partly_read[0] == is_partial


def report_on(message, flag=b"X-Spam-Flag: YES\n"):
    inner = b"Content-Type: message/rfc822; x-spam-type=original\nContent-Transfer-Encoding: 8bit\n\n" + message
    return flag + b"Subject: [SPAM] Lunch\n" + multipart(b"\nSpam detection software has found this.", inner)


def test_spamassassins_report_stands_for_the_message_in_it():
    assert everything(report_on(LETTER)) == everything(LETTER)


def test_a_report_is_read_whole_if_it_is_not_flagged_or_is_being_filtered():
    assert "detection" in words(report_on(LETTER, flag=b""))
    assert "detection" in message_records([report_on(LETTER)], unwrap=False).texts[0]


PIECES = [
    *(b"\n", b"\r\n", b" ", b"\0", b"\xff", b"=", b"--cut\n", b"--cut--\n", b"aGk", b"<p>", b"From ", b"word"),
    *(b"Subject: =?x?b?", b"Content-Type: multipart/mixed; boundary=cut\n", b"Content-Type: text/html\n"),
    *(b"Content-Transfer-Encoding: base64\n", b"Content-Type: message/rfc822\n", b"Content-Type: ;charset=utf-16\n"),
    *(b"Content-Type: a/b; name*=\xff'x'%ff; n*0=a; n*=b", b"(", b'"', b"Subject: =?\0?q?\xff?=", b"\x1b"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
def test_any_bytes_are_one_message_and_our_header_never_counts(message):
    assert everything(with_headers(message, ["X-TextNB: Ham"], ["X-TextNB"])) == everything(message)
