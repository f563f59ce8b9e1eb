import re
import zlib

import pytest

from textnb.server.spamd.wire import read_request


def test_spamc_gets_ham_back_as_the_filter_writes_it_with_a_status(server, cli, shared_model, letter):
    message = letter("ham").replace(b"\n", b"\r\n") + b"\xff no final newline"

    marked = server.spamc(message, "-x").stdout

    assert re.findall(rb"(?m)^(X-Spam-[\w-]+: \w+).*\r\n", marked) == [
        b"X-Spam-Checker-Version: textnb",
        b"X-Spam-Status: No",
    ]
    assert re.sub(rb"(?m)^X-Spam-.*\n", b"", marked) == cli("filter", "-m", shared_model, input=message).stdout_bytes


def test_spam_gets_spamassassins_headers_in_place_of_forged_ones(server, letter):
    forged = b"X-Spam-Flag: NO\nx-spam-status: No\nX-TextNB: Ham\nX-Spam-Score: -9\nX-Spam-Report: fine\n\treally\n"

    result = server.spamc(forged + letter("spam"), "-E")

    added = re.findall(rb"(?im)^(x-[\w-]+: [a-z*]{3})", result.stdout)
    assert added[1:] == [b"X-Spam-Flag: YES", b"X-Spam-Level: ***", b"X-Spam-Status: Yes", b"X-TextNB: Spa"]
    assert (added[0], b"-9" in result.stdout) == (b"X-Spam-Checker-Version: tex", False)
    assert (re.sub(rb"(?m)^X-.*\n", b"", result.stdout), result.returncode) == (letter("spam"), 1)


@pytest.mark.parametrize("start", [b"", b"\n", b"not a header\n"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_headers_alone_give_the_same_message(server, letter, start, newline):
    message = (start + letter("spam") + b"\nmore\n").replace(b"\n", newline)

    assert server.spamc(message, "-x", "--headers").stdout == server.spamc(message, "-x").stdout != message


@pytest.mark.parametrize(("kind", "symbol"), [("spam", b"SPAM"), ("ham", b"HAM"), ("mixed", b"UNSURE")])
def test_check_symbols_and_report_agree(server, letter, kind, symbol):
    check, report = server.spamc(letter(kind), "-c"), server.spamc(letter(kind), "-R").stdout

    score, required = map(float, check.stdout.split(b"/"))
    assert (score >= required, check.returncode) == (kind == "spam", kind == "spam")
    assert server.spamc(letter(kind), "-y").stdout == b"TEXTNB_" + symbol
    assert report.startswith(check.stdout + symbol.title() + b", probability=")
    assert re.search(rb"\n +[+-]\d\.\d+  \w+", report)
    assert server.spamc(letter(kind), "-r").stdout == (report if kind == "spam" else b"")


def test_ping_and_skip(server):
    assert server.spamc(b"", "-K").stdout == b"SPAMD/1.5 0\n"
    assert server.raw(b"PING SPAMC/1.2\r\n") == b"SPAMD/1.5 0 PONG\r\n"
    assert server.raw(b"SKIP SPAMC/1.5\r\n\r\n") == server.raw(b"") == b""


def test_exim_can_parse_the_report(server, letter):
    message = b"From a@example.org Mon Jan  1 10:00:00 2024\nX-Envelope-To: <b@example.org>\n" + letter("spam")

    reply = server.raw(b"REPORT SPAMC/1.2\r\nUser: nobody\r\nContent-length: %d\r\n\r\n%b" % (len(message), message))

    score, required = re.match(rb"SPAMD/\S+ 0 EX_OK\r\nSpam: \S+ ; (\S+) / (\S+)\r\n\r\nSpam,", reply).groups()
    assert float(score) >= float(required)


def test_a_message_may_be_compressed_or_have_no_length(server, letter):
    plain = server.ask(b"PROCESS", letter("spam"))

    assert plain.endswith(letter("spam").partition(b"\n\n")[2])
    assert server.ask(b"PROCESS", zlib.compress(letter("spam")), b"Compress: zlib\r\n") == plain
    assert server.raw(b"PROCESS SPAMC/1.5\r\nUnknown: ignored\r\n\r\n" + letter("spam")) == plain


def test_a_request_is_read_when_its_last_byte_comes_and_no_sooner():
    sent = b"CHECK SPAMC/1.5\r\nUser: a\r\nContent-length: 12\r\n\r\nTo: b\r\n\r\nhi\n"

    assert {read_request(bytearray(sent[:cut]), False, 99) for cut in range(len(sent))} == {None}
    assert read_request(bytearray(sent), False, 99).message == b"To: b\r\n\r\nhi\n"


PACKED = zlib.compress(bytes(3_000_000))


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (b"confidential words\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nconfidential words\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: confidential\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: 99\r\n\r\nconfidential", 76),
        (b"CHECK SPAMC/1.5\r\nCompress: zlib\r\n\r\nconfidential", 76),
        (b"CHECK SPAMC/1.5\r\nUser: " + b"x" * 200_000, 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: 99999999999\r\n\r\n", 65),
        (b"CHECK SPAMC/1.5\r\n\r\n" + bytes(3_000_000), 65),
        (b"CHECK SPAMC/1.5\r\nCompress: zlib\r\n\r\n" + PACKED, 65),
        (b"TELL SPAMC/1.5\r\nMessage-class: spam\r\nSet: local\r\n\r\nconfidential", 69),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_bad_request_is_refused_in_a_line_and_not_logged(server, sent, code):
    assert re.fullmatch(rb"SPAMD/1\.0 %d [^\r\n]+\r\n" % code, server.raw(sent))
    assert b"PONG" in server.raw(b"PING SPAMC/1.5\r\n\r\n")
    assert "confidential" not in server.log.read_text()


def test_a_message_over_the_limit_is_delivered_unchanged(server, letter):
    message = letter("spam") + b"more\n" * 500_000

    assert server.spamc(message, "-s", "9000000").stdout == message


def test_a_large_message_is_answered_too(server, letter):
    message = letter("spam") + letter("spam").partition(b"\n\n")[2] * 3000

    assert b"X-Spam-Flag: YES" in server.spamc(message, "-x", "-s", "9000000").stdout


@pytest.mark.parametrize(
    ("header", "logged"),
    [
        (b"Message-Id:\n <a.1@example.org> (confidential)", "<a.1@example.org>"),
        (b"Message-ID: bare@example.org", "bare@example.org"),
        (b"Message-ID: confidential \x1b[2J words", "-"),
        (b"To: confidential", "-"),
    ],
)
def test_each_verdict_is_logged_with_the_message_id_and_no_text(server, header, logged):
    message = header + b"\nSubject: confidential\n\nconfidential\n"

    server.ask(b"CHECK", message, b"User: ann \x1b\r\n")
    server.raw(b"PING SPAMC/1.5\r\n\r\n")  # The line follows the reply.

    verdict, probability, *rest = server.log.read_text().splitlines()[-1].split()[2:]
    assert (verdict[:8], probability[:14]) == ("verdict=", "probability=0.")
    assert rest == ["user=ann_\\u001b", f"bytes={len(message)}", f"message-id={logged}"]
    assert "confidential" not in server.log.read_text()
