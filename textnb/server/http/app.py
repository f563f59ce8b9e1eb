"""The HTTP interface, as an ASGI application."""

import hmac
import time
import zlib
from collections.abc import Awaitable, Callable, Iterable, Sequence, Sized
from operator import attrgetter
from typing import Any

import msgspec

from textnb.errors import TextNBError
from textnb.server.bodies import BusyError, TooLargeError
from textnb.server.http import api
from textnb.server.http.answers import Batcher
from textnb.server.http.messages import JSON, HttpError, HttpReply, HttpRequest, Receive, Send, json_reply
from textnb.server.http.openapi import openapi
from textnb.server.http.requests import Query, lesson_of, query_of
from textnb.server.log import log, log_message
from textnb.server.metrics import Metrics
from textnb.server.service import Service

Handler = Callable[[HttpRequest], Awaitable[HttpReply]]
_QUICK_BYTES = 32_000  # A larger request goes to a thread, so that it does not hold up the others.


class Application:
    def __init__(self, service: Service, metrics: Metrics, connections: Sized) -> None:
        self._service = service
        self._config = service.config
        self._metrics = metrics
        self._connections = connections
        self._batcher = Batcher()
        self._routes: dict[str, tuple[list[str], Handler]] = {
            "/classify": (["POST"], self._classify),
            "/learn": (["POST"], self._edit),
            "/forget": (["POST"], self._edit),
            "/health": (["GET", "HEAD"], self._health),
            "/metrics": (["GET", "HEAD"], self._scrape),
            "/openapi.json": (["GET", "HEAD"], self._openapi),
        }

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        request = HttpRequest(scope, receive)
        try:
            reply = await self._handler(request)(request)
            self._service.buffers.hold(request, min(len(reply.body), self._config.max_bytes))
        except Exception as error:
            reply = _refusal(error, request.path)
        try:
            await reply.send(send)
        finally:
            self._service.buffers.release(request)
        self._metrics.predictions.update(_labels_and_statuses(reply.results))
        operation = request.path if request.path in self._routes else "unknown"
        self._metrics.count_request("http", operation, reply.status, time.perf_counter() - started)

    def _handler(self, request: HttpRequest) -> Handler:
        if request.path not in self._routes:
            raise HttpError(404, f"the paths are {', '.join(self._routes)}")
        methods, handler = self._routes[request.path]
        if request.method not in methods:
            raise HttpError(405, f"use {methods[0]}", (b"allow", ", ".join(methods).encode()))
        return handler

    async def _classify(self, request: HttpRequest) -> HttpReply:
        body = await request.body(self._config.max_bytes, self._service.buffers)
        if len(body) >= _QUICK_BYTES:
            query, results = await self._service.in_background(self._answer_alone, request, body)
        elif len(self._connections) == 1:  # No other request can be waiting to join it.
            query, results = self._answer_alone(request, body)
        else:
            query = query_of(self._service.resident.current, request, body)
            results = await self._batcher.results(query.answerer, query.batch)
        if self._config.log_verdicts:
            for message, row in zip(query.messages, results, strict=False):
                log_message(f"verdict={row.label!r} status={row.status} probability={row.probability:.4f}", message)
        return HttpReply(msgspec.json.encode(api.Results(results)), 200, JSON, results)

    def _answer_alone(self, request: HttpRequest, body: bytes) -> tuple[Query, list[api.Result]]:
        query = query_of(self._service.resident.current, request, body)
        return query, query.answerer(query.batch)[0]

    async def _edit(self, request: HttpRequest) -> HttpReply:
        resident = self._service.resident
        if self._service.learner is None or self._config.token is None:
            raise HttpError(403, "learning is off; start the server with --learn and a token")
        _check_token(request, self._config.token)
        body = await request.body(self._config.max_bytes, self._service.buffers)
        lesson = lesson_of(resident.current.model, self._config.model_path, request, body)
        outcome = await self._service.learner.teach(lesson)
        self._metrics.count_lesson(*outcome)
        return json_reply(api.Change(outcome.learned, outcome.forgotten, resident.current.model.records))

    async def _health(self, _: HttpRequest) -> HttpReply:
        served = self._service.resident.current
        labels = list(map(str, served.model.labels))
        stale = self._service.resident.trouble
        return json_reply(api.Health("stale" if stale else "ok", labels, served.model.records, served.fingerprint))

    async def _scrape(self, request: HttpRequest) -> HttpReply:
        body, content_type = self._metrics.exposition(request.headers.get(b"accept", b"").decode("latin-1"))
        return HttpReply(body, 200, ((b"content-type", content_type.encode()),))

    async def _openapi(self, _: HttpRequest) -> HttpReply:
        return json_reply(openapi())


def _labels_and_statuses(results: Sequence[api.Result]) -> Iterable[Any]:
    if results and isinstance(results[0].label, list):
        return [(label, result.status) for result in results for label in result.label or [""]]
    return map(attrgetter("label", "status"), results)


def _check_token(request: HttpRequest, token: str) -> None:
    scheme, _, given = request.headers.get(b"authorization", b"").partition(b" ")
    if not (hmac.compare_digest(given.strip(), token.encode()) and scheme.lower() == b"bearer"):
        raise HttpError(401, "send the server's token as Authorization: Bearer", (b"www-authenticate", b"Bearer"))


def _refusal(error: Exception, path: str) -> HttpReply:
    match error:
        case HttpError():
            return json_reply(api.ErrorReply(str(error)), error.status, error.headers)
        case TooLargeError():
            return json_reply(api.ErrorReply(str(error)), 413)
        case BusyError():
            return json_reply(api.ErrorReply(str(error)), 503, ((b"retry-after", b"1"),))
        case zlib.error():
            return json_reply(api.ErrorReply(f"the body is not as its Content-Encoding says: {error}"), 400)
        case msgspec.DecodeError() | UnicodeError() | RecursionError():
            return json_reply(api.ErrorReply(f"the request is not as /openapi.json describes: {error}"), 400)
        case TextNBError():
            return json_reply(api.ErrorReply(str(error)), 422)
    # The text of any other error might quote the request.
    reason = str(error) if isinstance(error, OSError) else f"unexpected {type(error).__name__}"
    log.error("%s failed: %s", path, reason)
    return json_reply(api.ErrorReply(reason), 500)
