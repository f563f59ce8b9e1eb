"""A verdict in the terms that SpamAssassin's clients know."""

import math
import re

from textnb.mail.filter import MailFilter, Verdict
from textnb.mail.headers import with_headers
from textnb.mail.records import message_records
from textnb.server.spamd.wire import Request

REQUIRED = 5.0  # SpamAssassin's usual threshold, which mail servers' rules are written around
_SPAM_HEADERS = ("X-Spam-Flag", "X-Spam-Level", "X-Spam-Status")
_END_OF_HEADERS = re.compile(rb"\r\n\r\n|\n\n")  # where spamc resumes its own copy
_REPORTED_CLUES = 8
_FIXED_REPLIES = {"PING": b"SPAMD/1.5 0 PONG\r\n", "SKIP": b""}


def reply_to(request: Request, judge: MailFilter, spam_headers: bool) -> bytes:
    if request.command in _FIXED_REPLIES:
        return _FIXED_REPLIES[request.command]
    verdict = judge(request.message)
    score = points(verdict, judge)
    status = [f"Spam: {verdict.kind == 'spam'} ; {score:.1f} / {REQUIRED}"]
    if request.command == "CHECK":
        return request.reply(status)
    if request.command == "SYMBOLS":
        return request.reply(status, _symbol(verdict).encode())
    if request.command.startswith("REPORT"):
        wanted = request.command == "REPORT" or verdict.kind == "spam"
        return request.reply(status, _report(request.message, judge, verdict) if wanted else b"")
    lines = [*(_spam_lines(verdict, score) if spam_headers and verdict.kind == "spam" else ()), judge.line(verdict)]
    message = with_headers(request.message, lines, replacing=[judge.header, *_SPAM_HEADERS * spam_headers])
    if request.command == "HEADERS" and (end := _END_OF_HEADERS.search(request.message)):
        message = message[: len(message) - (len(request.message) - end.end())]
    return request.reply(status, message)


def points(verdict: Verdict, judge: MailFilter) -> float:
    """Return the log odds of spam, shifted so that the spam cutoff is at the required score."""
    if judge.decider is None or judge.spam is None:
        return 0.0
    threshold = judge.decider.policy.threshold
    cutoff = judge.decider.cutoffs[0] if threshold is None else threshold
    score = REQUIRED + _logit(verdict.spam_probability) - _logit(cutoff)
    # Exim goes by the score and spamc by the verdict, so neither rounding nor caution may part them.
    return max(score, REQUIRED) if verdict.kind == "spam" else min(score, REQUIRED - 0.1)


def _logit(probability: float) -> float:
    return math.log(max(probability, 1e-15) / max(1 - probability, 1e-15))


def _symbol(verdict: Verdict) -> str:
    return f"TEXTNB_{verdict.kind.upper()}"


def _spam_lines(verdict: Verdict, score: float) -> list[str]:
    """Return the headers that rules written for SpamAssassin file spam by."""
    values = "YES", "*" * int(score), f"Yes, score={score:.1f} required={REQUIRED} tests={_symbol(verdict)}"
    return [f"{name}: {value}" for name, value in zip(_SPAM_HEADERS, values, strict=True)]


def _report(message: bytes, judge: MailFilter, verdict: Verdict) -> bytes:
    lines = [str(verdict)]
    if judge.predictor:
        (why,) = judge.predictor.explain(message_records([message]), _REPORTED_CLUES)[1]
        lines += [f"Strongest clues, for (+) and against (-) {why.label}:"] * bool(why.evidence)
        lines += [f"{clue.share:+7.3f}  {clue.term}" for clue in why.evidence]
    # Exim puts the report in a header.
    return "".join(line + "\n" for line in lines).encode("ascii", "backslashreplace")
