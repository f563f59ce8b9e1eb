"""Learn what a spamd client tells. Only the local database exists: nothing is ever reported elsewhere."""

from textnb.errors import TextNBError
from textnb.mail.filter import MailFilter
from textnb.mail.records import message_records
from textnb.server.learner import Learner, Lesson
from textnb.server.spamd import wire as wire
from textnb.server.spamd.wire import RefusalError, Request


async def told(request: Request, judge: MailFilter, learner: Learner | None) -> bytes:
    if learner is None:
        raise RefusalError(wire.EX_UNAVAILABLE, "learning is off; start the server with --learn")
    setting, removing = _local(request)
    batch = message_records([request.message])
    if not (setting or (removing and judge.model.state.ledger.has(batch.digests).any())):
        return request.reply([])
    lesson = Lesson("learn", batch, [_label(request, judge)]) if setting else Lesson("forget", batch, None)
    try:
        outcome = await learner.teach(lesson)
    except (TextNBError, OSError) as error:
        raise RefusalError(wire.EX_UNAVAILABLE, str(error)) from None
    return request.reply(["DidSet: local" if setting else "DidRemove: local"] * any(outcome))


def _local(request: Request) -> tuple[bool, bool]:
    setting, removing = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
    if setting and removing:
        raise RefusalError(wire.EX_PROTOCOL, "cannot both set and remove local")
    return setting, removing


def _label(request: Request, judge: MailFilter) -> object:
    """Return the model's own name for the class of message that is told."""
    kind = request.headers.get("message-class")
    labels = judge.model.labels
    if kind not in ("spam", "ham"):
        raise RefusalError(wire.EX_PROTOCOL, "Message-class must be spam or ham")
    number = judge.spam if kind == "spam" else judge.names.position("ham")
    if number is None and len(labels) == 2 and judge.spam is not None:
        number = 1 - judge.spam
    if number is None and len(labels) > 1:
        raise RefusalError(wire.EX_UNAVAILABLE, f"the model has no label {kind}; see --positive")
    return kind if number is None else labels[number]
