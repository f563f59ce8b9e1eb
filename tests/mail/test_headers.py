import email
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textnb.mail.headers import first_value, with_headers, with_verdict

OURS = "X-TextNB: Spam, probability=0.9987"
PIECES = [b"\n", b"\r\n", b"\r", b" ", b"\t", b"\0", b"\xff", b":", b"From ", b"Subject: a", b"To:", b"word"]
messages = st.lists(st.sampled_from(PIECES), max_size=14).map(b"".join)


def stamped(message):
    return with_headers(message, [OURS], ["X-TextNB"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"To: a\nSubject: b\n c\n", b"\nbody\n"),
        (b"From a@example.org Mon Jan  1 00:00:00 2024\nTo: a\n", b"\nFrom here on\n"),
        (b"To: a\n", b"\nnul \0 and no final newline"),
        (b"To: a\n", b""),
        (b"To: a\n", b"Subject: cut\n short"),
        (b"To: a\n", b"not a header\n\nbody\n"),
        (b"", b"no header at all\n"),
        (b"", b"\nbody\n"),
        (b"", b""),
    ],
)
def test_ours_is_the_last_header_and_nothing_else_changes(before, after):
    result = stamped(before + after)

    assert result == before + OURS.encode() + b"\n" + after
    assert email.message_from_bytes(result)["X-TextNB"] == "Spam, probability=0.9987"


@pytest.mark.parametrize("envelope", [b"", b"From a@example.org Mon Jan  1 00:00:00 2024\n"])
def test_ours_ends_as_the_other_headers_do(envelope):
    assert stamped(envelope + b"To: a\r\n\r\nb\r\n") == envelope + b"To: a\r\n" + OURS.encode() + b"\r\n\r\nb\r\n"


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("forged", [b"X-TextNB: Ham", b"x-textnb:Ham", b"X-TEXTNB \t: Ham", b"X-TextNB:\n\tHam,\n 0.0"])
def test_forged_copies_go_but_lookalikes_and_the_body_stay(forged, newline):
    layout = b"%bX-TextNB-Note: kept\n%bjunk\n%b\nX-TextNB: quoted in the body\n"
    dirty, clean = layout % ((forged + b"\n",) * 3), layout % (b"", b"", b"")

    assert stamped(dirty.replace(b"\n", newline)) == stamped(clean.replace(b"\n", newline))
    assert b"X-TextNB: quoted in the body" in stamped(dirty.replace(b"\n", newline))


def test_a_line_that_only_looks_blank_hides_no_forgery():
    assert b"Ham" not in stamped(b"To: a\n\r\nX-TextNB: Ham\n\nbody\n")


@given(messages)
def test_taking_our_line_out_gives_the_message_back(message):
    assert re.subn(rb"(?m)^X-TextNB: [^\n]*\n", b"", stamped(message)) == (message, 1)


@given(messages)
def test_filtering_twice_leaves_one_verdict(rest):
    message = b"Received: by example.org\n" + rest

    assert re.subn(rb"(?m)^X-TextNB: [^\n]*\n", b"", stamped(stamped(message))) == (message, 1)


def test_a_verdict_replaces_every_header_that_could_pass_for_one():
    forged = b"X-Spam-Score: -9\nx-spam-report : fine\n\tand folded\nX-TextNB: Ham\nX-Mine: Ham\n"
    rest = b"\nX-Spam-Flag: in the body\n"

    result = with_verdict(b"To: a\n" + forged + b"X-Spammer: kept\n" + rest, ["X-Mine: Spam"], "X-Mine")

    assert result == b"To: a\nX-Spammer: kept\nX-Mine: Spam\n" + rest


def test_a_headers_first_value_is_found_only_among_the_headers():
    message = b"Message-Id:\r\n <1@a>\r\nMessage-ID: <2@a>\r\n\r\nDate: now\r\n"

    assert (first_value(message, "message-id"), first_value(message, "date")) == (b"<1@a>", b"")
