"""Serve spamc, Exim and other clients of SpamAssassin's daemon."""

import asyncio
import socket
from contextlib import suppress

from textnb.errors import TextNBError
from textnb.readers.mail_records import records
from textnb.server import spamd_replies
from textnb.server import spamd_wire as wire
from textnb.server.config import Config
from textnb.server.learner import Learner, Lesson
from textnb.server.resident import Resident, log
from textnb.server.sockets import Connection, accepting
from textnb.server.spamd_wire import RefusalError, Request
from textnb.verdict import Judge


class Spamd:
    def __init__(self, config: Config, resident: Resident, learner: Learner | None) -> None:
        self._config, self._resident, self._learner = config, resident, learner
        self._conversations: dict[Connection, asyncio.Task[None]] = {}

    async def serve(self, listener: socket.socket, stop: asyncio.Event, grace: float) -> None:
        with accepting(listener, self._admit):
            await stop.wait()
        if self._conversations:
            await asyncio.wait(self._conversations.values(), timeout=grace)

    def _admit(self, client: Connection) -> None:
        if len(self._conversations) >= self._config.connections:
            with client.socket, suppress(OSError):
                client.socket.send(_refused(RefusalError(wire.EX_TEMPFAIL, "too many clients; see --max-connections")))
            return
        self._conversations[client] = asyncio.create_task(self._converse(client))

    async def _converse(self, client: Connection) -> None:
        with client.socket, suppress(OSError):  # The client has gone, or its time is up.
            try:
                async with asyncio.timeout(self._config.timeout):
                    await client.finish(await self._reply(client))
            finally:
                del self._conversations[client]

    async def _reply(self, client: Connection) -> bytes:
        try:
            request = await wire.read_request(client, self._config.max_bytes)
            if request is None or request.command == "SKIP":
                return b""
            if request.command == "PING":
                return wire.PONG
            if request.command == "TELL":
                return await self._tell(request)
            return spamd_replies.reply(request, self._resident.current.judge, self._config.spam_headers)
        except RefusalError as refusal:
            return _refused(refusal)
        except ConnectionError:
            raise
        except Exception as error:  # What it says might quote the message.
            return _refused(RefusalError(wire.EX_SOFTWARE, f"unexpected {type(error).__name__}"))

    async def _tell(self, request: Request) -> bytes:
        """Only the local database exists: nothing is ever reported elsewhere."""
        if self._learner is None:
            raise RefusalError(wire.EX_UNAVAILABLE, "learning is off; start the server with --learn")
        judge, (setting, removing) = self._resident.current.judge, _local(request)
        if not (setting or removing):
            return request.reply([])
        batch = records([request.message])
        if removing and not judge.model.state.ledger.has(batch.digests).any():  # type: ignore[arg-type]
            return request.reply([])
        lesson = Lesson("learn", batch, [_label(request, judge)]) if setting else Lesson("forget", batch, None)
        try:
            outcome = await self._learner.teach(lesson)
        except (TextNBError, OSError) as error:
            raise RefusalError(wire.EX_UNAVAILABLE, str(error)) from None
        return request.reply(["DidSet: local" if setting else "DidRemove: local"] * any(outcome))


def _refused(refusal: RefusalError) -> bytes:
    log.warning("refused a spamd request: %s", refusal)
    return refusal.reply()


def _local(request: Request) -> tuple[bool, bool]:
    setting, removing = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
    if setting and removing:
        raise RefusalError(wire.EX_PROTOCOL, "cannot both set and remove local")
    return setting, removing


def _label(request: Request, judge: Judge) -> object:
    """Return the model's own name for the class of message that is told."""
    told, labels = request.headers.get("message-class"), judge.model.labels
    if told not in ("spam", "ham"):
        raise RefusalError(wire.EX_PROTOCOL, "Message-class must be spam or ham")
    number = judge.spam if told == "spam" else judge.names.position("ham")
    if number is None and len(labels) == 2 and judge.spam is not None:
        number = 1 - judge.spam
    if number is None and len(labels) > 1:
        raise RefusalError(wire.EX_UNAVAILABLE, f"the model has no label {told}; see --positive")
    return told if number is None else labels[number]
