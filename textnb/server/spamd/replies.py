"""A verdict in the terms that SpamAssassin's clients know."""

import math
import re

from textnb import __version__
from textnb.mail.filter import MailFilter, Verdict
from textnb.mail.headers import with_headers, with_verdict
from textnb.mail.records import message_records
from textnb.server.spamd.wire import Request

REQUIRED = 5.0  # SpamAssassin's usual threshold, which mail servers' rules are written around
_END_OF_HEADERS = re.compile(rb"\r\n\r\n|\n\n")  # where spamc resumes its own copy
_REPORTED_CLUES = 8
FIXED_REPLIES = {"PING": b"SPAMD/1.5 0 PONG\r\n", "SKIP": b""}


def judged(request: Request, judge: MailFilter, spam_headers: bool) -> tuple[bytes, Verdict]:
    """Return the reply to any command that asks about a message, and the verdict in it."""
    verdict = judge(request.message)
    score = points(verdict, judge)
    status = [f"Spam: {verdict.kind == 'spam'} ; {score:.1f} / {REQUIRED}"]
    match request.command:
        case "CHECK":
            body = None
        case "SYMBOLS":
            body = _symbol(verdict).encode()
        case "REPORT" | "REPORT_IFSPAM":
            wanted = request.command == "REPORT" or verdict.kind == "spam"
            body = _report(request.message, judge, verdict) if wanted else b""
        case _:
            body = _marked(request.message, judge, verdict, _spam_lines(verdict, score) if spam_headers else [])
            if request.command == "HEADERS" and (end := _END_OF_HEADERS.search(request.message)):
                body = body[: len(body) - (len(request.message) - end.end())]
    return request.reply(status, body), verdict


def _marked(message: bytes, judge: MailFilter, verdict: Verdict, spam_lines: list[str]) -> bytes:
    if spam_lines:
        return with_verdict(message, [*spam_lines, judge.line(verdict)], judge.header)
    return with_headers(message, [judge.line(verdict)], replacing=[judge.header])  # X-Spam-* may be another filter's.


def points(verdict: Verdict, judge: MailFilter) -> float:
    """Return the log odds of spam, shifted so that the spam cutoff is at the required score."""
    if judge.decider is None or judge.spam is None:
        return 0.0
    threshold = judge.decider.policy.threshold
    cutoff = judge.decider.cutoffs[0] if threshold is None else threshold
    score = REQUIRED + _logit(verdict.spam_probability) - _logit(cutoff)
    # Exim goes by the score and spamc by the verdict, so the two must agree even after rounding.
    return max(score, REQUIRED) if verdict.kind == "spam" else min(score, REQUIRED - 0.1)


def _logit(probability: float) -> float:
    return math.log(max(probability, 1e-15) / max(1 - probability, 1e-15))


def _symbol(verdict: Verdict) -> str:
    return f"TEXTNB_{verdict.kind.upper()}"


def _spam_lines(verdict: Verdict, score: float) -> list[str]:
    """Return SpamAssassin's headers. spamass-milter copies only these, and takes any X-Spam-Flag for spam."""
    spam = verdict.kind == "spam"
    return [
        f"X-Spam-Checker-Version: textnb {__version__}",
        *(["X-Spam-Flag: YES", f"X-Spam-Level: {'*' * int(score)}"] if spam else []),
        f"X-Spam-Status: {'Yes' if spam else 'No'}, score={score:.1f} required={REQUIRED} tests={_symbol(verdict)}",
    ]


def _report(message: bytes, judge: MailFilter, verdict: Verdict) -> bytes:
    lines = [str(verdict)]
    if judge.predictor:
        (why,) = judge.predictor.explain(message_records([message], unwrap=False), _REPORTED_CLUES)[1]
        lines += [f"Strongest clues, for (+) and against (-) {why.label}:"] * bool(why.evidence)
        lines += [f"{clue.share:+7.3f}  {clue.term}" for clue in why.evidence]
    # Exim puts the report in a header.
    return "".join(line + "\n" for line in lines).encode("ascii", "backslashreplace")
