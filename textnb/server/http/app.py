"""The HTTP interface, as an ASGI application. Starlette's router and middleware would slow every small request."""

import asyncio
import codecs
import hmac
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from textnb.errors import TextNBError
from textnb.server.config import Config
from textnb.server.http import api as api
from textnb.server.http.answers import Together
from textnb.server.http.requests import lesson, question
from textnb.server.learner import Learner
from textnb.server.resident import Resident, log

_QUICK_BYTES = 32_000  # A larger request goes to a thread, so that it does not hold up the others.


class Application:
    def __init__(self, config: Config, resident: Resident, learner: Learner | None) -> None:
        self._config = config
        self._resident = resident
        self._learner = learner
        # One large request at a time bounds the memory.
        self._together = Together()
        self._bulk = ThreadPoolExecutor(1)
        self._routes: dict[str, Any] = {
            "/classify": (["POST"], self._classify),
            "/learn": (["POST"], self._edit),
            "/forget": (["POST"], self._edit),
            "/health": (["GET", "HEAD"], self._health),
            "/openapi.json": (["GET", "HEAD"], self._openapi),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = _json(await self._handler(scope)(Request(scope, receive)))
        except Exception as error:
            response = _refusal(error, scope["path"])
        await response(scope, receive, send)

    def _handler(self, scope: Scope) -> Any:
        if scope["path"] not in self._routes:
            raise HTTPException(404, f"the paths are {', '.join(self._routes)}")
        methods, handler = self._routes[scope["path"]]
        if scope["method"] not in methods:
            raise HTTPException(405, f"use {methods[0]}", {"Allow": ", ".join(methods)})
        return handler

    async def _classify(self, request: Request) -> api.Results:
        body = await _body(request, self._config.max_bytes)
        if len(body) < _QUICK_BYTES:
            return api.Results(await self._together.results(*question(self._resident.current, request, body)))
        return await asyncio.wrap_future(self._bulk.submit(self._classify_alone, request, body))

    def _classify_alone(self, request: Request, body: bytes) -> api.Results:
        answerer, batch = question(self._resident.current, request, body)
        return api.Results(*answerer(batch))

    async def _edit(self, request: Request) -> api.Change:
        if self._learner is None or self._config.token is None:
            raise HTTPException(403, "learning is off; start the server with --learn and a token")
        _check_token(request, self._config.token)
        body = await _body(request, self._config.max_bytes)
        learned, forgotten = await self._learner.teach(lesson(self._resident.current, request, body))
        return api.Change(learned, forgotten, self._resident.current.model.records)

    async def _health(self, _: Request) -> api.Health:
        model = self._resident.current.model
        return api.Health("stale" if self._resident.trouble else "ok", list(map(str, model.labels)), model.records)

    async def _openapi(self, _: Request) -> dict[str, Any]:
        return api.openapi()


async def _body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    declared = int(request.headers.get("content-length", 0))
    while max(declared, len(body)) <= max_bytes:
        if (event := await request.receive())["type"] != "http.request":
            raise ClientDisconnect
        body += event["body"]
        if not event["more_body"] and len(body) <= max_bytes:
            return bytes(body).removeprefix(codecs.BOM_UTF8)
    raise HTTPException(413, f"the request is over the limit of {max_bytes:,} bytes; see --max-size")


def _check_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not (hmac.compare_digest(given.strip().encode("latin-1"), token.encode()) and scheme.lower() == "bearer"):
        raise HTTPException(401, "send the server's token as Authorization: Bearer", {"WWW-Authenticate": "Bearer"})


def _refusal(error: Exception, path: str) -> Response:
    if isinstance(error, HTTPException):
        return _json(api.Failure(error.detail), error.status_code, error.headers)
    if isinstance(error, msgspec.DecodeError | UnicodeError | RecursionError | ClientDisconnect):
        return _json(api.Failure(f"the request is not as /openapi.json describes: {error}"), 400)
    if isinstance(error, TextNBError):
        return _json(api.Failure(str(error)), 422)
    # What any other error says might quote the request.
    reason = str(error) if isinstance(error, OSError) else f"unexpected {type(error).__name__}"
    log.error("%s failed: %s", path, reason)
    return _json(api.Failure(reason), 500)


def _json(value: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")
