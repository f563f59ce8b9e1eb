"""Learn what a spamd client tells. Only the local database exists: nothing is ever reported elsewhere."""

from pathlib import Path

from textnb.errors import ModelError, TextNBError
from textnb.mail.filter import MailFilter
from textnb.server.config import Config
from textnb.server.learner import Learner
from textnb.server.lessons import Lesson, Outcome
from textnb.server.log import log_message
from textnb.server.service import Service
from textnb.server.spamd import wire
from textnb.server.spamd.wire import RefusalError, Request
from textnb.server.users import user_model_path


async def told(request: Request, judge: MailFilter, service: Service) -> tuple[bytes, None]:
    """Return the reply, once the lesson is saved, and no verdict."""
    if service.learner is None:
        raise RefusalError(wire.EX_UNAVAILABLE, "learning is off; start the server with --learn")
    if (lesson := _lesson(request, judge, service.config)) is None:
        return request.reply([]), None
    outcome = await _taught(service.learner, lesson)
    if service.metrics:
        service.metrics.count_lesson(*outcome)
    if not any(outcome):
        return request.reply([]), None  # spamc then says that it was "already un/learned".
    if service.config.log_verdicts:
        log_message(f"learned={lesson.labels[0]}" if lesson.labels else "forgot", request.message, request.user)
    return request.reply(["DidSet: local" if lesson.labels else "DidRemove: local"]), None


async def _taught(learner: Learner, lesson: Lesson) -> Outcome:
    try:
        return await learner.teach(lesson)
    except (TextNBError, OSError) as error:
        if lesson.action == "forget" and isinstance(error, ModelError):
            return Outcome(0, 0)  # In this protocol it is no error to forget a message that was never learned.
        raise RefusalError(wire.EX_UNAVAILABLE, str(error)) from None


def _lesson(request: Request, judge: MailFilter, config: Config) -> Lesson | None:
    setting, removing = ("local" in request.headers.get(name, "").lower() for name in ("set", "remove"))
    if setting and removing:
        raise RefusalError(wire.EX_PROTOCOL, "cannot both set and remove local")
    if setting:
        return Lesson(_model_path(request, config), "learn", [request.message], [_label(request, judge, config)])
    return Lesson(_model_path(request, config), "forget", [request.message], None) if removing else None


def _model_path(request: Request, config: Config) -> Path:
    if config.users is None or request.user is None:
        return config.model_path
    if not request.user:  # A script has lost the name, and its lesson must not reach everyone.
        raise RefusalError(wire.EX_PROTOCOL, "the User is empty")
    return user_model_path(config.users, request.user)


def _label(request: Request, judge: MailFilter, config: Config) -> object:
    """Return the model's own name for the class of message that is told."""
    kind = request.headers.get("message-class", "").lower()
    labels = judge.model.labels
    if kind not in ("spam", "ham"):
        raise RefusalError(wire.EX_PROTOCOL, "Message-class must be spam or ham")
    number = judge.spam if kind == "spam" else judge.names.position("ham")
    if number is None and len(labels) == 2 and judge.spam is not None:
        number = 1 - judge.spam
    if number is None and len(labels) > 1:
        raise RefusalError(wire.EX_UNAVAILABLE, f"the model has no label {kind}; see --positive")
    if number is None:
        return config.policy.get("positive", "spam") if kind == "spam" else "ham"
    return labels[number]
